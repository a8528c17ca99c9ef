"""What a page needs only outside the site, where JupyterLab or GitHub shows its source.

`refresh` adds these aids, and the site's build takes them out again.
"""

import re
from itertools import zip_longest
from typing import Any

from myst_parser.mdit_to_docutils.base import default_slugify
from nbformat.v4 import new_markdown_cell

from tools.contents import ROOT
from tools.plain_markdown import (
    AID,
    CAPTION,
    CONTINUES,
    EQUATION,
    STATEMENT,
    label,
    plain,
    remove_aids,
)

# The first branch swallows fenced code, in which `##` starts a comment.
HEADING = re.compile(r"^```(?s:.*?)^```|^(?:## |### (?!Exercise \d))(.*)", re.M)
# A link to a place in a chapter, if the place's name is allowed as a cell's id.
PLACE = re.compile(r"(\]\([\w./-]+\.ipynb)#([A-Za-z0-9_-]{1,64})\)")
DISPLAY = re.compile(r"^\$\$\n.*?\n\$\$", re.M | re.S)
SLIDER = "*In JupyterLab, move the pointer over the picture below to get its slider.*"
END = """## End of the run

The cell below says when a run has finished. If it is silent, scroll up to the error."""


def with_anchors(text: str) -> str:
    """Mark the targets of links. JupyterLab's own ids for headings keep capitals."""

    def anchored(name: str, match: re.Match[str]) -> str:
        return f'<a id="{name}"></a>\n\n{match[0]}'

    def equation(match: re.Match[str]) -> str:
        tag = EQUATION.search(match[0])
        return anchored(label("Equation", tag["name"]), match) if tag else match[0]

    def heading(match: re.Match[str]) -> str:
        return anchored(default_slugify(match[1]), match) if match[1] else match[0]

    text = DISPLAY.sub(equation, plain(text))
    text = STATEMENT.sub(lambda m: anchored(label(m["kind"], m["name"]), m), text)
    text = HEADING.sub(heading, text)
    # In a notebook that it has only just opened, JupyterLab finds cells but no anchors.
    return PLACE.sub(r"\1#cell-id=\2)", text)


def targets(chapter: str) -> set[str]:
    """The places in this chapter that other pages link to."""
    pages = [*ROOT.glob("book/*/*.ipynb"), *ROOT.glob("book/**/*.md")]
    text = plain("".join(page.read_text(encoding="utf-8") for page in pages))
    names = (f"({chapter}.ipynb", f"/{chapter}.ipynb")
    return {place for link, place in PLACE.findall(text) if link.endswith(names)}


def cut(cell: Any, places: set[str]) -> list[Any]:
    """Start a new cell at each of these places, with the place as its id."""
    cells: list[Any] = []
    for piece in filter(None, re.split(r'(?=<a id=")', cell.source)):
        place = piece.split('"')[1] if piece.startswith("<a id=") else None
        if not cells:
            cell.id, cell.source = place if place in places else cell.id, piece
            cells.append(cell)
        elif place in places:
            cells[-1].source = cells[-1].source.rstrip("\n")
            cells.append(
                new_markdown_cell(piece, id=place, metadata={"tags": [CONTINUES]})
            )
        else:
            cells[-1].source += piece
    return cells


def add_aids(notebook: Any, places: set[str]) -> None:
    """Give a chapter its anchors and its notes for JupyterLab, in place."""
    remove_aids(notebook)
    cells = []

    def note(cell: Any, text: str, **metadata: Any) -> None:
        metadata["tags"] = [AID]
        cells.append(new_markdown_cell(text, id=f"{cell.id}-aid", metadata=metadata))

    for cell, after in zip_longest(notebook.cells, notebook.cells[1:]):
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            cell.source = with_anchors(cell.source)
            cells += cut(cell, places)
            continue
        if "hide-cell" in tags:  # Running a cell unfolds it, but not its heading.
            note(cell, "#### Solution", **{"jp-MarkdownHeadingCollapsed": True})
        elif "quoted-numbers" in tags:  # Run All ends here, even after an error.
            note(cell, END)
        elif "show_interactive(" in cell.source:
            note(cell, SLIDER)
        if after and (caption := CAPTION.match(after.source)):
            name = label("Figure", caption["name"])  # Links land above the picture.
            note(cell, f'<a id="{name}"></a>')
            cells[-1].id = name
        cells.append(cell)
    notebook.cells = cells
