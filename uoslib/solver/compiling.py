"""How the kernels are compiled, and cached between processes."""

import os
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from .._utils.running import screen

_ENTRIES: list[Any] = []


def compiled(
    *, entry: bool = False, inline: bool = False, counted: bool = False
) -> Callable[..., Any]:
    """Compile a function, letting its sums be reordered so that they vectorise.

    Only an ``entry`` can be called from Python. Its cache notices changes to its own
    file alone, so each kernel is one file.
    """
    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract", "nsz"},
        # Counting references to array views would cost more than a small solve does.
        "_nrt": counted,
        "forceinline": inline,
        "no_cpython_wrapper": not entry,
        "no_cfunc_wrapper": True,
    }

    def cached(function: Callable[..., Any]) -> Any:
        try:
            _ENTRIES.append(numba.njit(cache=True, **options)(function))
        except RuntimeError:  # No folder is writable, so each process compiles anew.
            _ENTRIES.append(numba.njit(**options)(function))
        return _ENTRIES[-1]

    return cached if entry else numba.njit(**options)


class _Notice(event.Listener):
    """Explain the wait for a compilation, which no bar can measure."""

    def on_start(self, compilation: Any) -> None:
        ours = compilation.data["dispatcher"] in _ENTRIES
        if ours and screen() and not os.environ.get("TQDM_DISABLE"):
            print("uoslib is compiling a solver, once.", file=screen(), flush=True)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
