"""Steer lasso problems to the Gram kernel, and watch what reaches the dual one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from uoslib.solver import coder, standard_form


def forced_gram() -> Any:
    """Inside this context, small problems go to the Gram kernel too."""
    return mock.patch.object(coder, "MANY_FEATURES", 0)


@contextmanager
def handed_back() -> Iterator[list[int]]:
    """Yield a list that gets the number of points in each call of the dual kernel."""
    counts, solve = [], standard_form.solve_in_chunks

    def count(points: Any, *rest: Any) -> Any:
        counts.append(len(points))
        return solve(points, *rest)

    with mock.patch.object(standard_form, "solve_in_chunks", count):
        yield counts
