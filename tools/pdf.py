"""Print the built site into one PDF, with contents, page numbers and working links.

Chromium prints one page of the site at a time. A link into the book is printed as a
made-up web address, and is pointed at its sheet once all the sheets are together.
"""

import html
import io
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag

from playwright.sync_api import sync_playwright
from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, FloatObject, NameObject, NullObject

from tools.browser import find_browser
from tools.contents import ROOT, TOC, parts

SITE = ROOT / "_build" / "html"
INSIDE = "https://book.invalid/"
MARK = "https://mark.invalid/"
HEADROOM = 12  # points left in view above a link's target
# Folded solutions are printed, and folded plotting code is not. Each element with an id
# gets an unseen link as a mark, since Chromium misplaces named destinations.
PREPARE = """async ([site, inside, mark]) => {
    await window.pageReady;
    for (const d of document.querySelectorAll(".tag_hide-cell details")) d.open = true;
    for (const a of document.querySelectorAll("a[href]"))
        a.href = a.href.replace(site, inside);
    const style = "position: absolute; width: 2px; height: 2px";
    for (const target of document.querySelectorAll("article [id]"))
        target.prepend(element("a", { href: mark + target.id, style }));
    return document.title.split(" — ")[0];
}"""
CONTENTS = """<style>
    body { font: 16px/1.45 sans-serif } h3 { margin: 1em 0 0.2em }
    a { display: flex; gap: 0.5em; color: inherit; text-decoration: none }
    a i { flex: 1; margin-bottom: 0.4em; border-bottom: 1px dotted }
</style>"""
NUMBER = """<div style="width: 100%; text-align: center; font: 9pt sans-serif">
    <span class="pageNumber"></span></div>"""


class Printed(NamedTuple):
    title: str
    pdf: PdfReader


def print_tab(tab: Any, **options: Any) -> PdfReader:
    margin = dict.fromkeys(["top", "right", "bottom", "left"], "18mm")
    pdf = tab.pdf(format="A4", margin=margin, scale=0.85, **options)
    return PdfReader(io.BytesIO(pdf))


def print_page(tab: Any, name: str) -> Printed:
    tab.goto((SITE / f"{name}.html").as_uri())
    title = tab.evaluate(PREPARE, [f"{SITE.as_uri()}/", INSIDE, MARK])
    return Printed(title, print_tab(tab))


def first_sheets(printed: dict[str, Printed], offset: int) -> dict[str, int]:
    firsts = {}
    for name, page in printed.items():
        firsts[name], offset = offset, offset + len(page.pdf.pages)
    return firsts


def print_contents(
    tab: Any, book: dict[str, list[str]], printed: dict[str, Printed], length: int = 1
) -> PdfReader:
    """The contents, whose page numbers depend on their own length."""
    firsts = first_sheets(printed, length)
    title = html.escape(next(iter(printed.values())).title)
    lines = [CONTENTS, f"<title>{title}</title><h1>{title}</h1><h2>Contents</h2>"]
    for caption, names in book.items():
        lines.append(f"<h3>{html.escape(caption)}</h3>")
        lines += [
            f'<a href="{INSIDE}{name}.html">{html.escape(printed[name].title)}'
            f"<i></i>{firsts[name] + 1}</a>"
            for name in names
        ]
    lines.append("<p>Folded code, mostly for plots, is only in the notebooks.</p>")
    tab.goto("about:blank")
    tab.set_content("".join(lines))
    pdf = print_tab(tab)
    fits = len(pdf.pages) == length
    return pdf if fits else print_contents(tab, book, printed, len(pdf.pages))


def number_sheets(tab: Any, writer: PdfWriter) -> None:
    tab.set_content('<p style="break-before: page">&nbsp;</p>' * len(writer.pages))
    numbers = print_tab(
        tab, display_header_footer=True, header_template="<p>", footer_template=NUMBER
    )
    for sheet, number in zip(writer.pages, numbers.pages, strict=True):
        sheet.merge_page(number)
        sheet.compress_content_streams()


def take_links(sheet: Any, prefix: str) -> Iterator[tuple[Any, str]]:
    """Remove the links whose address has this prefix. Yield each, and the rest."""
    for reference in list(sheet.annotations or []):
        address = reference.get_object().get("/A", {}).get("/URI", "")
        if address.startswith(prefix):
            sheet.annotations.remove(reference)
            yield reference, unquote(address.removeprefix(prefix))


def place(sheet: Any, top: float) -> ArrayObject:
    view = [NameObject("/XYZ"), NullObject(), FloatObject(top), NullObject()]
    return ArrayObject([sheet.indirect_reference, *view])


def connect_links(writer: PdfWriter, sheets: dict[str, list[Any]]) -> None:
    """Point each link at its mark. Drop those to files that only the site has."""
    places = {}
    for name, own in sheets.items():
        places[f"{name}.html", ""] = place(own[0], own[0].mediabox.top)
        for sheet in own:
            for mark, anchor in take_links(sheet, MARK):
                top = mark.get_object()["/Rect"][3] + HEADROOM
                places[f"{name}.html", anchor] = place(sheet, top)
    for sheet in writer.pages:
        for link, address in take_links(sheet, INSIDE):
            file, anchor = urldefrag(address)
            if target := places.get((file, anchor)) or places.get((file, "")):
                del link.get_object()["/A"]
                link.get_object()[NameObject("/Dest")] = target
                sheet.annotations.append(link)  # type: ignore[union-attr]


def make_book(tab: Any, book: dict[str, list[str]]) -> PdfWriter:
    """Print these parts, each a list of pages, with a browser's tab."""
    tab.emulate_media(media="print")
    printed = {name: print_page(tab, name) for part in book.values() for name in part}
    contents = print_contents(tab, book, printed)
    writer = PdfWriter()
    writer.add_metadata({"/Title": next(iter(printed.values())).title})
    for sheet in contents.pages:
        writer.add_page(sheet)
    sheets = {}
    for name, (title, pdf) in printed.items():
        sheets[name] = [writer.add_page(sheet) for sheet in pdf.pages]
        writer.add_outline_item(title=title, page_number=sheets[name][0])
    connect_links(writer, sheets)
    number_sheets(tab, writer)
    writer.compress_identical_objects()
    return writer


def main(file: str) -> None:
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser()).new_page()
        book = make_book(tab, {"Overview": [TOC["root"]], **parts()})
    book.write(file)
    print(f"Wrote {file} ({len(book.pages)} pages).")


if __name__ == "__main__":
    main(sys.argv[1])
