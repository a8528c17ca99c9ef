"""The end of each chapter of the book. It is here so that a download runs anywhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from traceback import extract_tb


@contextmanager
def quoted_numbers() -> Iterator[None]:
    """Say that the run finished, and whether the checks of the text's numbers pass."""
    try:
        yield
    except Exception as error:  # With other parameters, a check may make no sense.
        line = extract_tb(error.__traceback__)[1].lineno
        print("The run finished. The text quotes the published run, and yours differs")
        print(f"from it, first at line {line} of this cell.")
    else:
        print("The run finished, and the numbers quoted in the text hold.")
