"""The book's look, and the few figures that more than one page needs.

Each function imports what it draws with, so the rest of uoslib needs none of that.
"""

import base64
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from ._utils.checks import as_rows

if TYPE_CHECKING:  # Importing it would load scikit-learn.
    from .practice.diagnosis import Diagnosis

FLAT = 1e-9  # A polygon this thin is drawn as a line, since Qhull may refuse it.
INCHES_PER_LETTER = 0.08  # in a tick's label
DECIMALS = 3  # of a live figure's coordinates: too few for round-off to reach nbval
PALETTE = MappingProxyType(
    {
        "own": "#0072B2",  # a point's own subspace, and class 1
        "foreign": "#E69F00",  # the other subspaces, and class 2
        "failure": "#D55E00",
        "paper": "#000000",  # the paper's bound and construction
        "spread": "#CC79A7",  # atoms that cover a subspace evenly
        "adapted": "#009E73",  # atoms fitted to the neighbours or to the data
        "random": "#56B4E9",  # sampled atoms
        "neutral": "#7F7F7F",  # baselines and guides
    }
)


def use_book_style() -> None:
    """Give matplotlib the book's fonts and frames. The colours are in ``PALETTE``."""
    import matplotlib.pyplot as plt

    plt.rc("figure", figsize=(6, 3.3), dpi=110)
    plt.rc("figure.constrained_layout", use=True)
    plt.rc("font", size=11)
    plt.rc("axes", titlesize=11, prop_cycle=plt.cycler(color=list(PALETTE.values())))
    plt.rc("axes.spines", top=False, right=False)
    plt.rc("legend", frameon=False, fontsize=10)
    plt.rc("lines", markersize=5)
    plt.rc("image", cmap="Greys")


def plot_polytope(
    atoms: ArrayLike,
    *,
    color: str = PALETTE["own"],
    label: str | None = None,
    ax: Any = None,
) -> Any:
    """Draw conv(±atoms), the points of ℓ₁ cost at most 1, for atoms in a plane.

    Returns the axes.
    """
    import matplotlib.pyplot as plt

    atoms = as_rows(atoms, "atoms")
    if atoms.shape[1] != 2:
        raise ValueError(
            f"atoms has {atoms.shape[1]} coordinates, but a drawing needs 2. "
            "Pass atoms @ subspace.basis.T."
        )
    ax = plt.gca() if ax is None else ax
    corners = np.vstack([atoms, -atoms])
    flat = np.linalg.matrix_rank(atoms, rtol=FLAT) < 2
    outline = corners if flat else corners[ConvexHull(corners).vertices]
    width = 3 if flat else 1.5
    ax.fill(*outline.T, fc=(color, 0.15), ec=color, lw=width, label=label)
    ax.plot(*corners.T, "o", color=color, ms=4)
    ax.update_datalim([[-1.1, -1.1], [1.1, 1.1]])  # Keep the unit circle in view.
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _tick_names(names: Iterable[object], keep: int = 8) -> list[str]:
    """Names on one short line each, numbered if that makes any of them alike."""
    lines = (" ".join(str(name).split()) for name in names)
    short = [s if len(s) <= 2 * keep + 1 else f"{s[:keep]}…{s[-keep:]}" for s in lines]
    if len(set(short)) == len(short):
        return short
    return [f"{name} [{position}]" for position, name in enumerate(short)]


def plot_diagnosis(diagnosis: "Diagnosis", *, ax: Any = None) -> Any:
    """Draw the spectra, the angles and the leakage that `diagnose` measured.

    ``ax`` is a sequence of three axes, which are returned. Long names lose their
    middle; if some then look alike, all get their position in the report's tables.
    """
    import matplotlib.pyplot as plt

    axes = ax
    if axes is None:  # The names get room of their own, and take none from the panels.
        room = max(map(len, _tick_names(diagnosis.angles.index))) * INCHES_PER_LETTER
        figure = plt.figure(figsize=(6 + 2 * room, 4.8 + room), layout="constrained")
        grid = figure.subplot_mosaic("AA;BC", height_ratios=[2, 3])
        axes = np.array([grid[name] for name in "ABC"])
    table = diagnosis.table
    spectra = diagnosis.spectra.iloc[: max(10, 2 * table["dim"].max())]
    axes[0].plot(spectra.index, spectra, color=PALETTE["own"], lw=1, alpha=0.6)
    axes[0].plot(table["dim"], table["energy"], "o", color=PALETTE["own"])
    axes[0].set(title="Energy within each subspace", xlabel="dimension")
    axes[0].locator_params("x", integer=True)
    leaks = diagnosis.leakage.mask(np.eye(len(diagnosis.leakage), dtype=bool))
    panels = [
        (diagnosis.angles, "Smallest angle (degrees)", "Greys_r"),
        (100 * leaks, "Mass that leaks (%)", "Oranges"),
    ]
    for panel, (matrix, title, colours) in zip(axes[1:], panels, strict=True):
        panel.figure.colorbar(panel.imshow(matrix, cmap=colours, vmin=0), shrink=0.8)
        ticks = np.arange(0, len(matrix), 1 + len(matrix) // 13)
        names = np.take(_tick_names(matrix.index), ticks)
        text = {"parse_math": False, "usetex": False, "size": "small"}
        turn = 90 if max(map(len, names)) > 2 else 0
        panel.set_xticks(ticks, names, rotation=turn, **text)
        panel.set_yticks(ticks, names, **text)
        panel.set_title(title)
    axes[2].set(xlabel="class of the atoms", ylabel="class of the point")
    return axes


def _with_slider(
    figure: Any, frames: Mapping[str, Sequence[Any]], name: str, start: int
) -> Any:
    import plotly.graph_objects as go

    if len({len(traces) for traces in frames.values()}) != 1:
        raise ValueError("frames must each hold the same number of traces.")
    if start not in range(len(frames)):
        raise ValueError(f"start must be from 0 to {len(frames) - 1}, not {start!r}.")
    packed = [go.Frame(data=traces, name=label) for label, traces in frames.items()]
    for trace in (trace for frame in packed for trace in frame.data):
        for axis in "xyz":
            values = np.asarray(getattr(trace, axis, None))
            if values.dtype.kind == "f":  # Adding zero clears negative zeros.
                trace[axis] = None  # Plotly skips an assignment that looks the same.
                trace[axis] = np.float32(values.round(DECIMALS) + 0.0)
    instant = {"duration": 0}
    jump = {"mode": "immediate", "frame": instant, "transition": instant}
    steps = [
        {"label": f.name, "method": "animate", "args": [[f.name], jump]} for f in packed
    ]
    slider = {"steps": steps, "active": start, "x": 0.05, "len": 0.9}
    layout = go.Layout(
        height=440,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        hovermode=False,
        xaxis={"fixedrange": True, "automargin": True},
        yaxis={"fixedrange": True, "automargin": True},
        sliders=[slider | {"currentvalue": {"prefix": f"{name}: "}, "pad": {"t": 35}}],
    ).update(figure.layout.to_plotly_json())
    return go.Figure([*packed[start].data, *figure.data], layout, packed)


def show_interactive(
    figure: Any,
    *,
    still: Any,
    alt: str,
    frames: Mapping[str, Sequence[Any]] | None = None,
    slider: str = "step",
    start: int = 0,
) -> None:
    """Display a plotly figure, with a matplotlib ``still`` for print and for GitHub.

    JupyterLab and the book's site show the plot.

    Parameters
    ----------
    figure : plotly figure
        The layout, and any traces that never move. Round their numbers first:
        nbval compares them exactly.
    still : matplotlib figure
    alt : str
        What the figure shows, in words.
    frames : dict of lists of traces, optional
        What each step of a slider shows, by its label. Coordinates are rounded to
        three decimals, and NaN leaves a gap.
    slider : str
        The name of what the slider changes.
    start : int
        The position of the step shown first.
    """
    import matplotlib.pyplot as plt
    from IPython.display import display

    if frames is not None:
        figure = _with_slider(figure, frames, slider, start)
    buffer = io.BytesIO()
    still.savefig(buffer, format="png")
    plt.close(still)
    png = base64.b64encode(buffer.getvalue()).decode()
    spec = json.loads(figure.update_layout(template="none").to_json())
    # With "responsive", JupyterLab loses the figure at the first move of a slider.
    spec["config"] = {"displayModeBar": False, "scrollZoom": False}
    bundle = {
        "application/vnd.plotly.v1+json": spec,
        "image/png": png,
        "text/plain": alt,
    }
    display(bundle, raw=True)
