"""The translation of a chapter's plain Markdown into what the site shows."""

import re

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tools.citations import address, keys
from tools.plain_markdown import translate, translate_notebook
from tools.reader_aids import add_aids, with_anchors

A, B = (next(u for u, k in keys().items() if k == n) for n in ("lee2005", "fawzi2013"))


def lines(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


def test_a_statement_runs_to_its_proof_and_a_proof_to_its_square():
    cell = (
        "Before.\n\n**Theorem (ℓ₁ nets: known (in part)).** One.\n\nTwo.\n\n"
        "**Proof.** Three.\n\nFour. ∎\n\nAfter."
    )
    assert lines(translate(cell)) == [
        *["Before.", ":::{prf:theorem} known (in part)", ":label: thm-l1-nets"],
        *["One.", "Two.", ":::", ":::{prf:proof}", "Three.", "Four. ∎", ":::"],
        "After.",
    ]


@pytest.mark.parametrize("after", ["", "## Next", "**Lemma (b).** Two."])
def test_a_statement_without_a_proof_ends_at_the_next_part(after):
    box = lines(translate(f"**Definition (a).** One.\n\n{after}"))[:4]
    assert box == [":::{prf:definition}", ":label: def-a", "One.", ":::"]


@pytest.mark.parametrize(
    ("plain", "myst"),
    [
        ("$$\nx = 1 \\tag{N}\n$$", "$$\nx = 1\n$$ (eq-N)"),
        ("By [(N)](../paper/a.ipynb#eq-N),", "By {eq}`eq-N`,"),
        ("the [two bounds](#eq-N)", "the two bounds {eq}`eq-N`"),
        ("[Lemma\n(net)](#lem-net)", "{prf:ref}`lem-net`"),
        ("[Theorem 2](a.ipynb#thm-l1)", "{prf:ref}`Theorem 2 <thm-l1>`"),
        ("[Figure (eta)](#fig-eta)", "{numref}`fig-eta`"),
        ("[the slider](a.ipynb#fig-eta)", "[the slider](#fig-eta)"),
        (f"[A (2001)]({A}) shows", "{cite:t}`lee2005` shows"),
        (f"([A, 2001]({A});\n[B, 2002]({B}))", "{cite:p}`lee2005,fawzi2013`"),
        (f"(see [A (2001)]({A}))", "(see {cite:t}`lee2005`)"),
    ],
)
def test_names_become_references(plain, myst):
    assert translate(plain) == myst


def test_ordinary_markdown_is_left_alone():
    text = "**Question.** Is $[0, 1]$ in [it](a.ipynb#the-hull)?\n\n$$\nx\n$$"
    assert translate(text) == text


def test_a_caption_moves_into_its_figure():
    plot = new_code_cell("plot()", metadata={"mystnb": {"image": {"alt": "Dots"}}})
    prose = new_markdown_cell("**Figure (two dots).** Both\nof them.\n\nThey agree.")
    notebook = new_notebook(cells=[plot, prose])
    assert translate_notebook(notebook) == []
    options = notebook.cells[0].metadata.mystnb
    assert options["figure"] == {"name": "fig-two-dots", "caption": "Both\nof them."}
    assert options["code_prompt_show"] == "Show the plotting code"
    assert notebook.cells[1].source == "They agree."


@pytest.mark.parametrize(
    "slip",
    [
        "**Theorem** (known). No name.",
        "**Proof.** No square.",
        "**Figure (a).** No plot above.",
        "$$\n\\tag{a} x = 1\n$$",
    ],
)
def test_a_slip_is_reported(slip):
    assert len(translate_notebook(new_notebook(cells=[new_markdown_cell(slip)]))) == 1


def test_the_aids_for_jupyterlab_leave_no_trace_on_the_site():
    def chapter():
        cells = [
            new_markdown_cell(
                "## Two Words\n\n**Lemma (a).** So\n\n$$\nx \\tag{N}\n$$"
            ),
            new_code_cell("show_interactive()"),
            new_markdown_cell("**Figure (b).** Dots."),
            new_code_cell("answer()", metadata={"tags": ["hide-cell"]}),
        ]
        return new_notebook(cells=cells)

    plain, aided = chapter(), chapter()
    add_aids(aided, {"eq-N"})

    source = "".join(cell.source for cell in aided.cells)
    assert re.findall(r'id="(.*?)"', source) == ["two-words", "lem-a", "eq-N", "fig-b"]
    assert len(aided.cells) == 8 and aided.cells[1].id == "eq-N"
    assert aided.cells[3].id == "fig-b" and aided.cells[4].cell_type == "code"
    assert translate_notebook(aided) == translate_notebook(plain) == []
    assert [c.source for c in aided.cells] == [c.source for c in plain.cells]


def test_a_code_cell_inserted_at_a_cut_keeps_its_code_alone():
    notebook = new_notebook(cells=[new_markdown_cell("One.\n\n## Two")])
    add_aids(notebook, {"two"})
    notebook.cells.insert(1, new_code_cell("print(1)"))

    add_aids(notebook, {"two"})

    assert [cell.cell_type for cell in notebook.cells] == [
        "markdown",
        "code",
        "markdown",
    ]
    assert (
        notebook.cells[1].source == "print(1)" and "## Two" in notebook.cells[2].source
    )


@pytest.mark.parametrize(
    "text",
    [
        "[far](https://example.org/a.ipynb#intro)",
        "[no cell may have this id](a.ipynb#when-κ-is-small)",
        f"[nor this](a.ipynb#{'x' * 65})",
        "```python\n## a comment\n```",
    ],
)
def test_the_aids_leave_alone_what_they_cannot_serve(text):
    assert with_anchors(text) == text


def test_a_work_without_an_address_is_named():
    with pytest.raises(ValueError, match="lost2001 .* url, eprint or doi"):
        address("lost2001", {"title": "Lost"})
