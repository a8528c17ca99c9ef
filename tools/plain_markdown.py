"""A Sphinx extension: boxes, numbers and references for chapters in plain Markdown.

JupyterLab, VS Code and GitHub do not read MyST. So a chapter names its theorems,
equations and figures in ordinary text (CONTRIBUTING.md has the forms), and is
translated here, in memory, as Sphinx reads it.
"""

import re
import unicodedata
from typing import Any

import nbformat
from sphinx.util import logging

from tools import api, citations

PREFIXES = {
    "Theorem": "thm",
    "Proposition": "prop",
    "Lemma": "lem",
    "Corollary": "cor",
    "Definition": "def",
    "Remark": "rem",
    "Figure": "fig",
}
FOLDED = {
    "hide-cell": "the solution",
    "quoted-numbers": "the checks on this page",
    "ranges": "the ranges",
}
BOXES = "|".join(kind for kind in PREFIXES if kind != "Figure")
NAME = r"(?P<name>[\w -]+)"
STATEMENT = re.compile(
    rf"^\*\*(?P<kind>{BOXES}) \({NAME}(?:: (?P<credit>[^*]+))?\)\.\*\*\s*(?P<body>.*?)"
    rf"\s*(?=^\*\*(?:(?:{BOXES}) \(|Proof\.)|^#+ |\Z)",
    re.M | re.S,
)
PROOF = re.compile(r"^\*\*Proof\.\*\*\s*([^∎]*∎)", re.M)
CAPTION = re.compile(rf"\A\*\*Figure \({NAME}\)\.\*\*\s*(?P<text>.*?)(\n\n|\Z)", re.S)
EQUATION = re.compile(rf"\s*\\tag\{{{NAME}\}}\s*\$\$")
LINK = r"\[(?P<text>[^\[\]]+)\]"
REFERENCE = re.compile(
    rf"{LINK}\((?P<page>[\w./-]*)#(?P<label>(?:eq|{'|'.join(PREFIXES.values())})-[\w-]+)\)"
)
CITATION = rf"\[[^\[\]]+\]\(({'|'.join(map(re.escape, citations.keys()))})\)"
PICTURE = re.compile(r"^!\[(.*)\]\((.*)\)\n\n\*\*Figure\.\*\* ((?:.+\n)+)", re.M)
# The site undoes what `tools/reader_aids.py` does for JupyterLab. It drops anchors
# and cells tagged AID, and joins each cell tagged CONTINUES to the text before it.
ANCHOR = re.compile(r'<a id="[^"]*"></a>\n\n')
AID, CONTINUES = "not-on-site", "continues"
LEFT_OVER = re.compile(rf"^\*\*({BOXES}|Proof|Figure)\b.*|\\tag\b.*", re.M)


def label(kind: str, name: str) -> str:
    """``thm-l1`` for the theorem named "ℓ₁"."""
    slug = unicodedata.normalize("NFKC", name).replace(" ", "-")
    return f"eq-{slug}" if kind == "Equation" else f"{PREFIXES[kind]}-{slug.lower()}"


def statement(match: re.Match[str]) -> str:
    credit = " ".join((match["credit"] or "").split())
    return (
        f":::{{prf:{match['kind'].lower()}}} {credit}\n"
        f":label: {label(match['kind'], match['name'])}\n\n{match['body']}\n\n:::\n\n"
    )


def reference(match: re.Match[str]) -> str:
    """A name such as "Lemma (net)" gives way to the number. Other wording stays."""
    text, target = " ".join(match["text"].split()), match["label"]
    named = re.fullmatch(rf"({'|'.join(PREFIXES)}) \({NAME}\)", text)
    if target.startswith("eq-"):
        wording = "" if re.fullmatch(rf"\({NAME}\)", text) else f"{text} "
        return f"{wording}{{eq}}`{target}`"
    if target.startswith("fig-"):
        return f"{{numref}}`{target}`" if named else f"[{text}](#{target})"
    return f"{{prf:ref}}`{target}`" if named else f"{{prf:ref}}`{text} <{target}>`"


def plain(text: str) -> str:
    """Text without the aids for JupyterLab."""
    return ANCHOR.sub("", text).replace(".ipynb#cell-id=", ".ipynb#")


def remove_aids(notebook: Any) -> None:
    cells: list[Any] = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            cell.source = plain(cell.source)
        if CONTINUES in tags and cells and cells[-1].cell_type == "markdown":
            cells[-1].source += f"\n\n{cell.source}"
        elif AID not in tags:
            cells.append(cell)
    notebook.cells = cells


def translate_links(text: str) -> str:
    def cite(role: str, links: str) -> str:
        keys = (citations.keys()[address] for address in re.findall(CITATION, links))
        return f"{{cite:{role}}}`{','.join(keys)}`"

    text = re.sub(rf"\({CITATION}(;\s+{CITATION})*\)", lambda m: cite("p", m[0]), text)
    return REFERENCE.sub(reference, re.sub(CITATION, lambda m: cite("t", m[0]), text))


def translate_page(text: str) -> str:
    """A Markdown page, as MyST."""
    figure = r":::{figure} \2\n:figclass: unnumbered\n:alt: \1\n\n\3:::\n"
    return translate_links(PICTURE.sub(figure, api.as_autodoc(plain(text))))


def translate(text: str) -> str:
    """One Markdown cell, as MyST."""
    text = PROOF.sub(r":::{prf:proof}\n\n\1\n\n:::\n", STATEMENT.sub(statement, text))
    text = EQUATION.sub(lambda tag: f"\n$$ ({label('Equation', tag['name'])})", text)
    return translate_links(text)


def folded_content(cell: Any) -> str:
    """What a folded cell holds, for the button that opens it."""
    for tag in FOLDED.keys() & cell.metadata.get("tags", []):
        return FOLDED[tag]
    if "image" in cell.metadata.get("mystnb", {}):
        return "the plotting code"
    return "the imports" if cell.source.startswith(("import ", "from ")) else "the code"


def translate_notebook(notebook: Any) -> list[str]:
    """Translate in place. Returns the lines that look like a form but follow none."""
    left_over = []
    remove_aids(notebook)
    for before, cell in zip([None, *notebook.cells], notebook.cells, strict=False):
        if cell.cell_type == "code":
            cell.metadata.setdefault("mystnb", {}).update(
                code_prompt_show=f"Show {folded_content(cell)}",
                code_prompt_hide=f"Hide {folded_content(cell)}",
            )
            continue
        if before and before.cell_type == "code" and (m := CAPTION.match(cell.source)):
            before.metadata["mystnb"]["figure"] = {
                "name": label("Figure", m["name"]),
                "caption": translate_links(m["text"]),
            }
            cell.source = cell.source[m.end() :]
        cell.source = translate(cell.source)
        left_over += [match[0] for match in LEFT_OVER.finditer(cell.source)]
    return left_over


def read_source(app: Any, name: str, source: list[str]) -> None:
    if not str(app.env.doc2path(name)).endswith(".ipynb"):
        source[0] = translate_page(source[0])
        return
    notebook = nbformat.reads(source[0], as_version=4)
    for line in translate_notebook(notebook):
        logging.getLogger(__name__).warning(
            f"Not in a form that CONTRIBUTING.md lists: {line}", location=name
        )
    source[0] = nbformat.writes(notebook)


def setup(app: Any) -> dict[str, bool]:
    app.connect("source-read", read_source)
    return {"parallel_read_safe": True}
