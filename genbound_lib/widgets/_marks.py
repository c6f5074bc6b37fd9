"""What an Explorer's function returns: a plot made of marks, which are data and nothing else."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _numbers, _palette, sweeps
from .._checks import Floats
from ._tracebacks import shortened

_MAX_VALUES = 20_000
_MAX_PIXELS = 512 * 512


class _Mark:
    """``arrays`` are kept apart from ``options`` so that frames can share them."""

    def __init__(
        self, arrays: dict[str, Floats], label: str | None, color: str | None, **options: Any
    ) -> None:
        if color is not None:
            _checks.choice("color", color, _palette.COLOURS)
        if len({len(values) for values in arrays.values()}) > 1:
            lengths = ", ".join(f"{name} has {len(values)}" for name, values in arrays.items())
            raise ValueError(f"{type(self).__name__} needs values of one length, but {lengths}")
        self._arrays = arrays
        self._options = {
            "label": _optional_text(label),
            "color": color,
            **options,
        }


class Line(_Mark):
    """A curve through the points (x, y).

    Args:
        x: The points' horizontal positions.
        y: Their heights, as numbers or as ``Bound`` objects. To break the curve on purpose, put NaN
            in both ``x`` and ``y``.
        label: Its name in the legend and beside its values. Without one it is not in the legend.
        color: One of "C0" to "C5". Marks that have none take them in turn.
        dashed: Whether to draw it dashed.
    """

    @shortened
    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        label: str | None = None,
        color: str | None = None,
        dashed: bool = False,
    ) -> None:
        dashed = _checks.flag("dashed", dashed)
        super().__init__(_vectors(x=x, y=y), label, color, kind="line", dashed=dashed)


class Band(_Mark):
    """The region between two curves.

    Args:
        x: The horizontal positions at which the curves are given.
        low: The lower curve's height at each.
        high: The upper curve's height at each.
        label: Its name in the legend and beside its values. Without one it is not in the legend.
        color: One of "C0" to "C5". Marks that have none take them in turn.
    """

    @shortened
    def __init__(
        self,
        x: ArrayLike,
        low: ArrayLike,
        high: ArrayLike,
        *,
        label: str | None = None,
        color: str | None = None,
    ) -> None:
        super().__init__(_vectors(x=x, low=low, high=high), label, color, kind="band")


@shortened
def banded(
    x: ArrayLike, curves: ArrayLike, *, color: str, label: str | None = None, dashed: bool = False
) -> tuple[Band, Line]:
    """Two marks for the curves of several seeds: their range and their median.

    Args:
        x: The horizontal positions at which the curves are given.
        curves: A row for each seed and a column for each ``x``, of numbers or ``Bound`` objects.
        color: One of "C0" to "C5", for both marks.
        label: The median's name in the legend.
        dashed: Whether to draw the median dashed.
    """
    low, middle, high = sweeps.band(curves)
    return Band(x, low, high, color=color), Line(x, middle, label=label, color=color, dashed=dashed)


class Points(_Mark):
    """Dots at (x, y).

    Args:
        x: The dots' horizontal positions, or that of one dot.
        y: Their heights, as numbers or as ``Bound`` objects.
        label: Its name in the legend and beside its values. Without one it is not in the legend.
        color: One of "C0" to "C5". Marks that have none take them in turn.
        size: How many pixels across each dot is.
    """

    @shortened
    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        *,
        label: str | None = None,
        color: str | None = None,
        size: float = 7,
    ) -> None:
        size = _checks.positive("size", size)
        super().__init__(_vectors(x=x, y=y), label, color, kind="points", size=size)


class Bars(_Mark):
    """Bars that rise from zero.

    Args:
        x: The bars' centres, or their names.
        height: Their heights, as numbers or as ``Bound`` objects.
        label: Its name in the legend and beside its values. Without one it is not in the legend.
        color: One of "C0" to "C5". Marks that have none take them in turn.
        width: Each bar's width, in the units of x. By default the closest two nearly touch.
    """

    @shortened
    def __init__(
        self,
        x: ArrayLike | Sequence[str],
        height: ArrayLike,
        *,
        label: str | None = None,
        color: str | None = None,
        width: float | None = None,
    ) -> None:
        names = None
        if isinstance(x, list | tuple | np.ndarray) and np.asarray(x, dtype=object).ndim == 1:
            items = list(x)
            if items and all(isinstance(item, str) for item in items):
                names, x = [_numbers.with_powers(item) for item in items], np.arange(len(items))
        arrays = _vectors(x=x, height=height)
        if width is None:
            steps = np.diff(np.unique(arrays["x"][np.isfinite(arrays["x"])]))
            width = 0.85 * (steps.min() if len(steps) else 1)
        width = _checks.positive("width", width)
        super().__init__(arrays, label, color, kind="bars", width=width, names=names)


class Rule(_Mark):
    """A vertical or horizontal line across the whole plot.

    Args:
        x: Where a vertical line stands. Give either this or ``y``.
        y: The height of a horizontal line, as a number or a ``Bound``.
        label: Its name in the legend and beside its values. Without one it is not in the legend.
        color: One of "C0" to "C5", or None to take the next in turn. The default is grey.
        dashed: Whether to draw it dashed.
    """

    @shortened
    def __init__(
        self,
        *,
        x: float | None = None,
        y: float | None = None,
        label: str | None = None,
        color: str | None = "C5",
        dashed: bool = True,
    ) -> None:
        if (x is None) == (y is None):
            raise ValueError("Rule needs either x or y, and not both")
        axis, at = ("x", x) if y is None else ("y", y)
        arrays = {axis: np.array([_checks.number(axis, at)])}
        super().__init__(arrays, label, color, kind="rule", dashed=_checks.flag("dashed", dashed))


class Image(_Mark):
    """A table of pixels. An image has a ``Plot`` to itself, without axes.

    Args:
        pixels: Of shape (rows, columns) for grey or (rows, columns, 3) for RGB, first row on top.
        limits: The values drawn as black and as white; by default, the least and the greatest.
    """

    @shortened
    def __init__(self, pixels: ArrayLike, *, limits: tuple[float, float] | None = None) -> None:
        values = _checks.numeric("pixels", pixels)
        if values.ndim < 2 or values.shape[2:] not in ((), (3,)):
            raise ValueError(
                f"pixels must have shape (rows, columns) or (rows, columns, 3), not {values.shape}"
            )
        rows, columns = values.shape[:2]
        if not 0 < rows * columns <= _MAX_PIXELS:
            raise ValueError(f"pixels must hold 1 to {_MAX_PIXELS:,} pixels, not {values.shape}")
        table = _checks.matrix("pixels", values.reshape(rows, -1), "(rows, columns)")
        low, high = _ranges("limits", limits, 1) or (table.min(), table.max())
        levels = np.round(255 * np.clip((table - low) / ((high - low) or 1), 0, 1))
        options = {"rows": rows, "columns": columns}
        super().__init__({"pixels": levels.ravel()}, None, None, kind="image", **options)


class Plot:
    """Marks on one pair of axes.

    Limits that are not given fit the marks. Give them, so that the axes hold still while a
    control moves.

    Args:
        *marks: The lines, bands, points, bars and rules to draw, back to front; or one image.
        xlabel: The name of the horizontal axis, in plain text and not TeX.
        ylabel: The name of the vertical axis.
        xlim: The horizontal axis's ends, as (low, high).
        ylim: The vertical axis's ends, as (low, high).
        xscale: "linear" or "log", for the horizontal axis.
        yscale: "linear" or "log", for the vertical axis.
        equal: Whether to widen one pair of limits so that a unit is as long on both axes, and
            circles and right angles look true. It needs both limits, and linear scales.
        title: A heading above the plot.
        note: A sentence under it.
    """

    @shortened
    def __init__(
        self,
        *marks: _Mark,
        xlabel: str | None = None,
        ylabel: str | None = None,
        xlim: tuple[float, float] | None = None,
        ylim: tuple[float, float] | None = None,
        xscale: str = "linear",
        yscale: str = "linear",
        equal: bool = False,
        title: str | None = None,
        note: str | None = None,
    ) -> None:
        if not marks:
            raise ValueError("Plot needs at least one mark, such as Line(x, y)")
        for mark in marks:
            if not isinstance(mark, _Mark):
                raise TypeError(
                    "Plot's marks must be Line, Band, Points, Bars, Rule or Image, not "
                    f"{type(mark).__name__}; pass a list of marks as Plot(*marks)"
                )
            if isinstance(mark, Image) and len(marks) > 1:
                raise ValueError("an Image must be the only mark of its Plot")
        if _checks.flag("equal", equal) and not (
            xlim is not None and ylim is not None and xscale == yscale == "linear"
        ):
            raise ValueError("equal needs xlim and ylim, on linear scales")
        self._marks = marks
        self._options = {
            "x": _axis("x", xlabel, xlim, xscale),
            "y": _axis("y", ylabel, ylim, yscale),
            "equal": bool(equal),
            "title": _optional_text(title),
            "note": _optional_text(note),
        }


def _axis(name: str, label: str | None, limits: Any, scale: str) -> dict[str, Any]:
    _checks.choice(f"{name}scale", scale, ("linear", "log"))
    ends = _ranges(f"{name}lim", limits, 1)
    if ends and scale == "log" and ends[0] <= 0:
        raise ValueError(f"{name}lim must be positive on a log scale, not {limits}")
    return {"label": _optional_text(label), "limits": ends, "log": scale == "log"}


def _ranges(name: str, value: Any, count: int) -> list[float] | None:
    """``count`` pairs (low, high), one after another."""
    if value is None:
        return None
    ends = _checks.numeric(name, value).astype(np.float64)
    if ends.shape != (2 * count,) or not np.isfinite(ends).all() or (ends[::2] >= ends[1::2]).any():
        raise ValueError(f"{name} must be {2 * count} finite numbers, low before high, not {value}")
    return ends.tolist()


def _optional_text(value: Any) -> str | None:
    return None if value is None else _numbers.with_minus_signs(_numbers.with_powers(str(value)))


def _vectors(**arrays: Any) -> dict[str, Floats]:
    result = {}
    for name, value in arrays.items():
        values = np.atleast_1d(_checks.numeric(name, value))
        if values.ndim != 1:
            raise ValueError(f"{name} must be one-dimensional, not of shape {values.shape}")
        if len(values) > _MAX_VALUES:
            raise ValueError(f"{name} has {len(values):,} values; a mark draws {_MAX_VALUES:,}")
        result[name] = values.astype(np.float64)
    return result


class Frames:
    """Plots as JSON. Each distinct array is rounded to what a screen can show, and stored once."""

    def __init__(self) -> None:
        self.arrays: list[list[float | None]] = []
        self.values = 0
        self._known: dict[bytes, int] = {}

    def encode(self, result: Any) -> list[dict[str, Any]]:
        plots = result if isinstance(result, list | tuple) else [result]
        if not plots or not all(isinstance(plot, Plot) for plot in plots):
            raise TypeError(
                "an Explorer's function must return a Plot or a list of Plots, "
                f"not {type(result).__name__}"
            )
        return [plot._options | {"marks": list(map(self._mark, plot._marks))} for plot in plots]

    def _mark(self, mark: _Mark) -> dict[str, Any]:
        options = {name: value for name, value in mark._options.items() if value}
        return options | {"data": {name: self._index(v) for name, v in mark._arrays.items()}}

    def _index(self, values: Floats) -> int:
        key = values.tobytes()
        if key not in self._known:
            self._known[key] = len(self.arrays)
            self.arrays.append(_rounded(values))
            self.values += len(values)
        return self._known[key]


def _rounded(values: Floats) -> list[float | None]:
    """Four significant digits, and more where the values are close together for their size.

    A count is kept whole, since the reader can point at it.
    """
    finite, digits = values[np.isfinite(values)], 17
    if len(finite) and (half_spread := finite.max() / 2 - finite.min() / 2):
        digits = min(17, 4 + max(0, math.ceil(math.log10(np.abs(finite).max() / half_spread / 4))))
    rounded = (
        value if value.is_integer() and abs(value) < 1e9 else float(f"{value:.{digits}g}")
        for value in values.tolist()
    )
    return [
        (int(v) if v.is_integer() and abs(v) < 1e9 else v) if math.isfinite(v) else None
        for v in rounded
    ]
