"""A Sphinx extension: run the notebooks on every core, and fail if one of them does.

If the environment sets BOOK_STORED, none is run, and every page says so.
"""

import os
from pathlib import Path
from typing import Any

import nbformat
from sphinx.errors import SphinxError
from sphinx.util import logging

from tools.execute import start

jobs: dict[Path, Any] = {}
failed: list[str] = []


def use_stored_outputs(app: Any, config: Any) -> None:
    if os.environ.get("BOOK_STORED"):
        config.nb_execution_mode = "off"
        config.html_theme_options["announcement"] = (
            "These pages show stored outputs. They were not rerun for this build."
        )


def start_notebooks(app: Any, env: Any, names: list[str]) -> None:
    if env.mystnb_config.execution_mode == "force":
        paths = {name: Path(env.doc2path(name)) for name in names}
        jobs.update(start(path for path in paths.values() if path.suffix == ".ipynb"))
        # Sphinx reads the other pages while it waits, and then each notebook in turn.
        turns = {path: turn for turn, path in enumerate(jobs)}
        names.sort(key=lambda name: turns.get(paths[name], -1))


def read_result(app: Any, name: str, source: list[str]) -> None:
    """Hand Sphinx the notebook that has just run, in place of the stored one."""
    if job := jobs.pop(Path(app.env.doc2path(name)), None):
        try:
            notebook, seconds = job.result()
            logging.getLogger(__name__).info(f"{name} ran in {seconds:.0f} s")
        except Exception as error:  # from a cell, or from a kernel that did not start
            logging.getLogger(__name__).info(f"{name} failed: {error}")
            failed.append(f"{name} ({type(error).__name__})")
            notebook = nbformat.reads(source[0], as_version=4)
        notebook.metadata["mystnb"] = {"execution_mode": "off"}
        source[0] = nbformat.writes(notebook)


def stop_if_failed(app: Any, env: Any) -> None:
    """Stop before any page is written, or stored outputs would pass for fresh ones."""
    if failed:
        raise SphinxError(f"These chapters failed, as shown above: {', '.join(failed)}")


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", use_stored_outputs)
    app.connect("env-before-read-docs", start_notebooks)
    app.connect("source-read", read_result, priority=100)  # before any translation
    app.connect("env-updated", stop_if_failed)
    return {"parallel_read_safe": False}
