"""A Sphinx extension: live figures and a search that need no kernel and no server."""

import json
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.errors import SphinxError

PLOTLY = "application/vnd.plotly.v1+json"


def finish_page(app: Any, name: str, template: str, context: Any, tree: Any) -> None:
    """Drop the unused Thebe scripts, which throw, and embed the page's plots."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body')}".lower()
    ]
    if name == "search":  # Its excerpts hold formulas.
        app.add_js_file(app.config.mathjax_path, defer="defer")
        app.add_js_file("search.js", defer="defer")
    executed = Path(app.env.mystnb_config.output_folder) / f"{name}.ipynb"
    if not executed.exists():
        return
    for cell in json.loads(executed.read_text(encoding="utf-8"))["cells"]:
        for output in cell.get("outputs", []):
            if spec := output.get("data", {}).get(PLOTLY):
                if "figure" not in cell["metadata"]["mystnb"]:
                    raise SphinxError(
                        f"A live figure in {name} has no caption. Open the next cell "
                        "with '**Figure (name).**'"
                    )
                figure = cell["metadata"]["mystnb"]["figure"]["name"]
                data = json.dumps(spec).replace("</", "<\\/")
                context["body"] += (
                    f'<script type="application/json" data-figure="{figure}">'
                    f"{data}</script>"
                )


def copy_plotly(app: Any, error: Exception | None) -> None:
    if error is None:
        source = files("plotly") / "package_data" / "plotly.min.js"
        shutil.copy(str(source), Path(app.outdir) / "_static")


def keep_text(app: Any, name: str, template: str, context: Any, tree: Any) -> None:
    """Store each page as a script: a search opened from a file cannot fetch it."""
    if tree is not None:
        script = Path(app.outdir, f"{name}.html.js")
        script.parent.mkdir(parents=True, exist_ok=True)
        html = json.dumps(f'<div role="main">{context["body"]}</div>')
        script.write_text(f"document.currentScript.deliver({html});")


def setup(app: Any) -> dict[str, bool]:
    app.connect("html-page-context", keep_text, priority=800)
    app.connect("html-page-context", finish_page, priority=900)
    app.connect("build-finished", copy_plotly)
    return {"parallel_read_safe": True}
