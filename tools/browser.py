"""Find an installed Chromium or Chrome. Run as a script, fail if there is none."""

import os
import shutil
import sys

NAMES = ("chromium", "google-chrome", "chromium-browser", "chrome")
NO_BROWSER = "No Chromium was found: put it on PATH, or set CHROMIUM to its path."


def find_browser() -> str | None:
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else NAMES
    return next(filter(None, map(shutil.which, names)), None)


if __name__ == "__main__" and not find_browser():
    sys.exit(NO_BROWSER)
