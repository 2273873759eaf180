"""R's panels, colours and legends in matplotlib."""

import re
from colorsys import hsv_to_rgb

import numpy as np

from pyuima.port.base.statistics import acf
from pyuima.port.base.vectors import RValue, flatten

PALETTE = ("black", "tab:red", "tab:green", "tab:blue", "tab:cyan", "tab:purple", "goldenrod", "gray")
DASHES: dict[int | None, RValue] = {1: "solid", 2: "dashed", 3: "dotted", 4: "dashdot", 5: "dashed", 6: "dashdot"}

#: The places of a figure as arguments of `plt.subplot`, in the order in which plots fill them; and those still free.
_places: list[tuple[RValue, ...]] = [(1, 1, 1)]
_free: list[tuple[RValue, ...]] = []
#: Each open file, with the figures that were there before it.
_devices: list[tuple[str, set[int]]] = []


def par(shape: RValue, by_rows: bool = True) -> None:
    """`par(mfrow=shape)` or `par(mfcol=shape)`: later plots share figures of this many rows and columns."""
    rows, columns = map(int, shape)
    layout(np.arange(1, rows * columns + 1).reshape(rows, columns, order="C" if by_rows else "F"))


def layout(numbers: RValue) -> None:
    """`layout`: the k-th plot covers the cells of the matrix that hold k."""
    cells = [np.flatnonzero(np.equal(numbers, k)) + 1 for k in range(1, int(np.max(numbers)) + 1)]
    _places[:] = [(*np.shape(numbers), (int(covered[0]), int(covered[-1]))) for covered in cells]
    _free.clear()


def next_panel() -> RValue:
    """The axes for the next plot, in a new figure if the last one is full."""
    import matplotlib.pyplot as plt

    if not _free:
        plt.figure(layout="constrained")
        _free.extend(_places)
    return plt.subplot(*_free.pop(0))


def open_device(path: str) -> None:
    """`png` or `pdf`: the figures that follow go to a file when `close_device` is called."""
    import matplotlib.pyplot as plt

    _devices.append((path, set(plt.get_fignums())))
    par([1, 1])


def close_device() -> None:
    """`dev.off`. A PDF gets a page for each figure, and any other file the last figure."""
    import matplotlib.pyplot as plt
    from matplotlib.backends.backend_pdf import PdfPages

    par([1, 1])
    if not _devices:
        return
    path, earlier = _devices.pop()
    figures = [plt.figure(number) for number in plt.get_fignums() if number not in earlier]
    if path.lower().endswith(".pdf"):
        with PdfPages(path) as pages:
            for figure in figures:
                pages.savefig(figure)
    elif figures:
        figures[-1].savefig(path)
    for figure in figures:
        plt.close(figure)


def colour(col: RValue) -> str:
    """The first of R's colours in `col`: a number in its palette, or a name, whose shade number is dropped."""
    first = flatten(col)[0]
    if not isinstance(first, str) or first.isdigit():
        return PALETTE[(int(first) - 1) % len(PALETTE)]
    if grey := re.fullmatch(r"gr[ae]y(\d+)", first):
        return str(int(grey[1]) / 100)
    return str(first) if first.startswith("#") else first.replace(" ", "").rstrip("1234")


def rgb(*channels: float) -> str:
    return "#" + "".join(f"{int(255 * channel + 0.5):02X}" for channel in channels)


def rainbow(n: int) -> RValue:
    return np.array([rgb(*hsv_to_rgb(k / n, 1, 1)) for k in range(n)])


def legend(labels: RValue, loc: str = "best", col: RValue = 1, lty: RValue = 1) -> None:
    """A legend that lists its own colours and dashes, as R's does."""
    import matplotlib.pyplot as plt
    from matplotlib.lines import Line2D

    labels = flatten(labels)
    styles = zip(np.resize(col, len(labels)), np.resize(lty, len(labels)), strict=True)
    handles = [Line2D([], [], color=colour(c), linestyle=DASHES.get(dash, "solid")) for c, dash in styles]
    plt.legend(handles, list(labels), loc=loc)


def scatter(x: RValue, y: RValue, col: RValue = 1) -> None:
    """Points, with R's colours repeated along them."""
    import matplotlib.pyplot as plt

    plt.scatter(x, y, s=9, c=[colour(c) for c in np.resize(col, len(x))])


def spikes(x: RValue, y: RValue, col: RValue = 1) -> None:
    """A plot of type "h"."""
    import matplotlib.pyplot as plt

    plt.vlines(x, 0, y, colors=[colour(c) for c in np.resize(col, len(x))])


def rug(x: RValue) -> None:
    import matplotlib.pyplot as plt

    plt.plot(x, np.full(len(x), 0.02), "k|", transform=plt.gca().get_xaxis_transform())


def correlogram(x: RValue, lag_max: float | None = None) -> None:
    """The plot of `acf`, with the 95% band of white noise."""
    import matplotlib.pyplot as plt

    heights = acf(x, lag_max)
    spikes(np.arange(len(heights)), heights)
    plt.axhspan(-1.96 / len(x) ** 0.5, 1.96 / len(x) ** 0.5, alpha=0.2)


def density(x: RValue) -> tuple[RValue, RValue]:
    """The points of a Gaussian kernel density estimate, with Silverman's rule of thumb for the bandwidth."""
    from scipy.stats import gaussian_kde, iqr

    deviation = np.std(x, ddof=1)
    width = 0.9 * (min(deviation, iqr(x) / 1.34) or deviation) * len(x) ** -0.2
    grid = np.linspace(min(x) - 3 * width, max(x) + 3 * width, 512)
    return grid, gaussian_kde(x, width / deviation)(grid)


def numbered(values: RValue) -> tuple[RValue, RValue]:
    """Values with their positions from 1, against which R plots them."""
    return np.arange(1, len(values) + 1), values
