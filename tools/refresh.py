"""Rerun notebooks and store their outputs, without anything that varies by machine."""

import argparse
import base64
import signal
import sys
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

import nbformat

from tools import api
from tools.execute import start
from tools.reader_aids import add_aids, targets, with_anchors

BOOK = Path(__file__).resolve().parents[1] / "book"
CHAPTERS = {path.stem: path for path in sorted(BOOK.glob("*/*.ipynb"))}
PAGES = [BOOK / "index.md", *sorted(BOOK.glob("reference/*.md"))]
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
# The site folds a cell by its tag, and JupyterLab and VS Code by this metadata.
FOLDS = {
    "hide-input": {"source_hidden": True},
    "hide-cell": {"source_hidden": True, "outputs_hidden": True},
}


def find(name: str) -> Path:
    """The notebook with this path, or the chapter with this name."""
    path = Path(name)
    if path.suffix == ".ipynb" and path.is_file():
        return path.resolve()
    if path.stem not in CHAPTERS:
        sys.exit(f"There is no chapter {name!r}. Choose from: {', '.join(CHAPTERS)}.")
    return CHAPTERS[path.stem]


def store(notebook: Any, path: Path) -> None:
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        for tag in FOLDS.keys() & tags:
            cell.metadata["jupyter"] = FOLDS[tag]
        if "headline" in tags:  # for the README and the front page
            image = base64.b64decode(cell.outputs[0].data["image/png"])
            (BOOK / "_static" / "headline.png").write_bytes(image)
    add_aids(notebook, targets(path.stem))
    nbformat.write(notebook, path)


def refreshed(page: Path) -> str:
    """A Markdown page, with today's anchors and API entries."""
    return api.as_markdown(with_anchors(page.read_text(encoding="utf-8")))


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="run.py refresh", description=__doc__)
    parser.add_argument("chapters", nargs="*", help="names or paths; all, by default")
    names = parser.parse_args(arguments).chapters or CHAPTERS
    paths = {job: path for path, job in start(dict.fromkeys(map(find, names))).items()}
    failed = []
    for page in PAGES:
        if (text := refreshed(page)) != page.read_text(encoding="utf-8"):
            page.write_text(text, encoding="utf-8")
    for job in as_completed(paths):
        try:
            notebook, seconds = job.result()
        except Exception as error:  # from a cell, or from a kernel that did not start
            print(f"{paths[job].name}: {error}", file=sys.stderr)
            failed.append(paths[job].name)
        else:
            store(notebook, paths[job])
            print(f"{seconds:5.1f} s  {paths[job].name}", flush=True)
    if failed:
        sys.exit(f"A cell failed, so nothing was stored for {', '.join(failed)}.")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # End at once, with no traceback.
    main(sys.argv[1:])
