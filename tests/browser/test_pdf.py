"""Three pages of the site, printed as the whole book is."""

import io

import pytest
from pypdf import PdfReader

from tools.pdf import make_book

PAGES = ["book/paper/theorem2", "book/beyond/polynomial", "book/reference/notation"]


@pytest.fixture(scope="module")
def pdf(browser, address):
    file = io.BytesIO()
    make_book(browser.new_page(), {"A part": PAGES}).write(file)
    return PdfReader(file)


@pytest.fixture(scope="module")
def texts(pdf):
    return [" ".join(sheet.extract_text().split()) for sheet in pdf.pages]


def links(sheet):
    return [reference.get_object() for reference in sheet.annotations or []]


def sheet_of(pdf, link):
    return pdf.get_page_number(link["/Dest"][0].get_object())


def test_sheets_are_numbered(texts):
    assert all(text.endswith(str(n)) for n, text in enumerate(texts, start=1))


def test_the_contents_give_and_link_each_chapters_first_sheet(pdf, texts):
    assert len(pdf.outline) == len(PAGES)
    for entry, link in zip(pdf.outline, links(pdf.pages[0]), strict=True):
        first = sheet_of(pdf, link)
        assert texts[first].replace(" ", "").startswith(entry.title.replace(" ", ""))
        assert f"{entry.title} {first + 1}" in texts[0]


def test_a_link_into_another_chapter_lands_on_its_lemma(pdf, texts):
    lemma = next(n for n, text in enumerate(texts) if "Lemma 1)" in text)
    start, end = (pdf.get_destination_page_number(e) for e in pdf.outline[1:])
    later = [link for sheet in pdf.pages[start:end] for link in links(sheet)]
    places = [(sheet_of(pdf, a), a["/Dest"][3]) for a in later if "/Dest" in a]
    heights = []

    def note(text, page_matrix, text_matrix, *font):
        if "Lemma 1)" in text:
            heights.append(text_matrix[5] * page_matrix[3] + page_matrix[5])

    pdf.pages[lemma].extract_text(visitor_text=note)
    assert any(sheet == lemma and 0 < top - heights[0] < 50 for sheet, top in places)


def test_no_link_leads_to_this_machine_or_to_nowhere(pdf):
    for link in (link for sheet in pdf.pages for link in links(sheet)):
        if "/Dest" not in link:
            assert link["/A"]["/URI"].startswith("http")
            assert ".invalid" not in link["/A"]["/URI"]


def test_solutions_are_printed(desktop, texts):
    printed = "".join(texts).replace(" ", "")
    page = desktop(f"{PAGES[0]}.html")
    solutions = page.locator(".tag_hide-cell .cell_output pre").all_text_contents()
    assert solutions
    for solution in solutions:
        assert "".join(solution.splitlines()[-1].split())[:40] in printed
