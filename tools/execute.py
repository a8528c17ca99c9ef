"""Execute notebooks side by side, one kernel to a core."""

import os
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
from joblib import cpu_count
from nbclient import NotebookClient

MAX_KERNELS = 4  # Each takes up to a gigabyte, and more would wait for the slowest.
CELL_TIMEOUT = 600  # seconds


def execute(path: Path, cores: int) -> tuple[Any, float]:
    """The notebook with fresh outputs, and the seconds that it took."""
    start = time.perf_counter()
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook,
        timeout=CELL_TIMEOUT,
        record_timing=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
    )
    # Idle BLAS threads spin, which slows the other kernels. Bars would be stored as
    # output, and any other backend leaves the figures out.
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
    env["LOKY_MAX_CPU_COUNT"] = str(cores)  # What n_jobs=-1 means in the notebook.
    env.pop("MPLBACKEND", None)
    client.execute(cwd=path.parent, env=env)
    for cell in notebook.cells:
        if "quoted-numbers" in cell.metadata.get("tags", []):
            text = "".join(output.get("text", "") for output in cell.outputs)
            if "quoted in the text hold" not in text:
                raise ValueError(f"A number in the text is out of date. {text}")
    return notebook, time.perf_counter() - start


def start(paths: Iterable[Path]) -> dict[Path, Future[tuple[Any, float]]]:
    """Set the notebooks running, and return at once."""
    # Part 1 has the quickest chapters. Left until last, they keep every core busy.
    order = sorted(paths, key=lambda path: path.parent.name == "paper")
    kernels = max(1, min(cpu_count(), MAX_KERNELS, len(order)))
    pool, share = ThreadPoolExecutor(kernels), cpu_count() // kernels
    jobs = {path: pool.submit(execute, path, share) for path in order}
    pool.shutdown(wait=False)
    return jobs
