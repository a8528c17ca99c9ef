"""The web address of each work in the bibliography. Chapters cite by that address."""

from functools import cache
from pathlib import Path
from typing import Any

from pybtex.database import parse_file

BIBLIOGRAPHY = Path(__file__).resolve().parents[1] / "book" / "refs.bib"


def address(key: str, fields: Any) -> str:
    """An open copy if we know one, or else the DOI."""
    if "url" in fields:
        return str(fields["url"])
    if "eprint" in fields:
        return f"https://arxiv.org/abs/{fields['eprint']}"
    if "doi" in fields:
        return f"https://doi.org/{fields['doi']}"
    raise ValueError(f"Give {key} in refs.bib a url, eprint or doi to cite it by.")


@cache
def keys() -> dict[str, str]:
    """Each work's key, by its address."""
    entries = parse_file(BIBLIOGRAPHY).entries
    return {address(key, entry.fields): key for key, entry in entries.items()}
