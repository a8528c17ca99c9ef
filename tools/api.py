"""The entries of the API page, in two forms: plain Markdown, and Sphinx's autodoc.

The page lists names in a comment. Its source holds the Markdown, which JupyterLab and
GitHub can show. The site's build puts autodoc in its place.
"""

import inspect
import re
from typing import Any

import uoslib

BLOCK = re.compile(r"<!-- api: (?P<names>[\w ]+) -->\n.*?<!-- end -->", re.S)
SECTION = re.compile(r"^(\w+)\n-{3,}\n", re.M)


def inline(text: str) -> str:
    """Turn reStructuredText's inline markup into Markdown."""
    return re.sub(r":math:`([^`]+)`", r"$\1$", text).replace("``", "`")


def section(title: str, body: str) -> str:
    if title == "Examples":
        prose, code = body.split(">>>", 1)
        return f"*Example.* {inline(prose)}".strip() + f"\n\n```pycon\n>>>{code}\n```"
    items = re.split(r"\n(?=\S)", body)
    heads_and_texts = (item.partition("\n")[::2] for item in items)
    lines = (
        f"- `{h}` {inline(' '.join(t.split()))}".strip() for h, t in heads_and_texts
    )
    return f"*{title}*\n\n" + "\n".join(lines)


def entry(name: str, member: Any, marks: str) -> str:
    summary, *parts = (
        part.strip() for part in SECTION.split(inspect.getdoc(member) or "")
    )
    lines = [f"{marks} {name}"]
    if callable(member):
        options = inspect.signature(member).parameters.values()
        plain = [o.replace(annotation=o.empty) for o in options if o.name != "self"]
        lines.append(f"`{name.split('.')[-1]}{inspect.Signature(plain)}`")
    lines += [inline(summary), *map(section, parts[::2], parts[1::2])]
    for method in vars(member) if inspect.isclass(member) else ():
        if not method.startswith(("_", "set_")) and (
            inspect.isroutine(part := getattr(member, method))
        ):
            lines.append(entry(f"{name}.{method}", part, marks + "#"))
    return "\n\n".join(lines)


def as_markdown(page: str) -> str:
    def block(match: re.Match[str]) -> str:
        entries = (entry(n, getattr(uoslib, n), "###") for n in match["names"].split())
        return "\n\n".join(
            [f"<!-- api: {match['names']} -->", *entries, "<!-- end -->"]
        )

    return BLOCK.sub(block, page)


def as_autodoc(page: str) -> str:
    def block(match: re.Match[str]) -> str:
        names = match["names"].split()
        lines = ["```{eval-rst}", ".. currentmodule:: uoslib", ""]
        lines += [
            ".. autosummary::",
            "   :nosignatures:",
            "",
            *(f"   {n}" for n in names),
        ]
        for name in names:
            kind = "class" if inspect.isclass(getattr(uoslib, name)) else "function"
            lines += ["", f".. auto{kind}:: {name}"]
            if kind == "class":
                lines += ["   :members:", "   :exclude-members: set_score_request"]
        return "\n".join([*lines, "```"])

    return BLOCK.sub(block, page)
