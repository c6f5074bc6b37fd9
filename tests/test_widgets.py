import json
import math
import re
import sys
import traceback
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from genbound_lib import Band, Bars, Control, Explorer, Image, Line, Plot, Points, Rule, bounds
from genbound_lib.widgets import ShatterBoard, _mount, banded


def slope(a, b=2):
    return Plot(Line([0, 1], [b, a + b]))


def page_state(widget):
    html = widget._repr_mimebundle_()[0]["text/html"]
    return json.loads(re.search(r'-state">(.*?)</script>', html)[1])


def heights(frame, plots=None):
    return frame["arrays"][(plots or frame["plots"])[0]["marks"][0]["data"]["y"]]


@pytest.fixture
def static(monkeypatch):
    monkeypatch.setenv("GENBOUND_STATIC", "1")


def test_with_a_kernel_the_function_runs_on_demand():
    calls = []
    explorer = Explorer(lambda a: calls.append(a) or slope(a), a=np.arange(5, 9), alt="A line")
    explorer._position = [2]
    assert calls == [5, 7] and type(calls[0]) is int
    assert heights(explorer._frame) == [2, 9]
    assert {"application/vnd.jupyter.widget-view+json", "text/html", "text/plain"} == set(
        explorer._repr_mimebundle_()[0]
    )


def test_a_static_page_holds_every_frame_in_order(static):
    grid = page_state(Explorer(slope, a=[1, 2], b=[10, 20, 30], alt="A line"))["_grid"]
    expected = [[b, a + b] for a in (1, 2) for b in (10, 20, 30)]
    assert [heights(grid, plots) for plots in grid["plots"]] == expected
    assert grid["arrays"].count([0, 1]) == 1


def test_banded_marks_hold_the_range_and_the_median():
    marks = banded([0, 1], [[1, 10], [2, 30], [6, 20]], color="C1")
    frame = Explorer(lambda a: Plot(*marks), a=[0], alt="A")._frame
    assert frame["arrays"] == [[0, 1], [1, 10], [6, 30], [2, 20]]


def test_where_a_control_starts():
    assert Explorer(slope, a=[3, 4], b=[1, 2, 3], alt="A")._position == [0, 1]
    named = Control({"low": 1, "high": 9}, start="high")
    assert heights(Explorer(slope, a=named, alt="A")._frame) == [2, 11]


def test_a_failure_at_a_later_position_is_shown_live_and_raised_in_a_build(monkeypatch):
    explorer = Explorer(lambda a: slope(1 / a), a=[1, 0], alt="A")
    explorer._position = [1]
    assert "ZeroDivisionError" in explorer._frame["error"]
    monkeypatch.setenv("GENBOUND_STATIC", "1")
    with pytest.raises(ZeroDivisionError, match="controls were at a=0"):
        Explorer(lambda a: slope(1 / a), a=[1, 0], alt="A")


def test_an_oversized_grid_is_refused_before_any_frame_is_drawn(static):
    with pytest.raises(ValueError, match=r"10,000 combinations \(100 of a × 100 of b\)"):
        Explorer(lambda a, b: pytest.fail("it ran"), a=range(100), b=range(100), alt="A")


def test_oversized_frames_are_refused(static):
    x = np.arange(20_000.0)
    with pytest.raises(ValueError, match="too many for a static page"):
        Explorer(lambda a: Plot(Line(x, x + a)), a=range(1000), alt="A")


def test_numbers_are_rounded_to_what_a_screen_shows():
    def sent(values):
        return heights(Explorer(lambda a: Plot(Points(values, values)), a=[0], alt="A")._frame)

    assert sent(torch.tensor([0, math.pi, math.nan, math.inf])) == [0, 3.142, None, None]
    assert sent([1e6 + 0.25, 1e6 + 0.5]) == [1e6 + 0.25, 1e6 + 0.5]
    assert sent([-1e308, 1e308]) == [-1e308, 1e308]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Explorer(slope, a=[1], alt=""), "alt"),
        (lambda: Explorer(slope, alt="A"), "at least one control"),
        (lambda: Explorer(slope, b=[1], alt="A"), "missing a required argument: 'a'"),
        (lambda: Explorer(slope, c=[1], alt="A"), "unexpected keyword argument 'c'"),
        (lambda: Explorer(slope, a=[], alt="A"), "control 'a'"),
        (lambda: Explorer(slope, a=range(10**12), alt="A"), "control 'a'.*1,000"),
        (lambda: Explorer(slope, a="abc", alt="A"), "control 'a'"),
        (lambda: Explorer(lambda a: None, a=[1], alt="A"), "must return a Plot"),
        (lambda: Control([1, 2], start=3), "start"),
        (lambda: Line([1, 2], [1]), "x has 2, y has 1"),
        (lambda: Line([1], [1], color="url(x)"), "color"),
        (lambda: Band([[1]], [1], [1]), "x must be one-dimensional"),
        (lambda: Bars([1], [1], width=0), "width"),
        (lambda: Rule(x=1, y=1), "either x or y"),
        (lambda: Image([1, 2]), "pixels"),
        (lambda: Plot(Rule(x=1), Image([[1, 2]])), "only mark"),
        (lambda: Plot([Rule(x=1)]), r"Plot\(\*marks\)"),
        (lambda: Plot(Rule(x=1), xlim=(1, 1)), "xlim"),
        (lambda: Plot(Rule(x=1), ylim=(0, 1), yscale="log"), "ylim"),
        (lambda: Plot(Rule(x=1), equal=True), "equal needs xlim and ylim"),
        (lambda: ShatterBoard([[0.5, 1]]), "points must be whole"),
        (lambda: ShatterBoard([[1, 1], [1, 1]]), "points must be distinct"),
        (lambda: ShatterBoard([[i, 0] for i in range(9)]), "n ≤ 8"),
        (lambda: ShatterBoard([[1, 1]], [1, 1]), "labels has 2"),
        (lambda: ShatterBoard([[1, 1]], [0]), "labels"),
        (lambda: ShatterBoard(family="intervals"), "family"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_list_of_bounds_plots():
    found = [bounds.hoeffding(0.1, n, delta=0.05) for n in (10, 1000)]
    values = pytest.approx([bound.value for bound in found], rel=1e-3)
    for ys in (found, np.array(found)):
        marks = Line([1, 2], ys), Points([1, 2], ys), Band([1, 2], [0, 0], ys), Bars([1, 2], ys)
        for mark in (*marks, *banded([1, 2], [ys] * 3, color="C2")):
            assert (
                values in Explorer(lambda a, mark=mark: Plot(mark), a=[0], alt="A")._frame["arrays"]
            )
    plot = Plot(Rule(y=found[0]), ylim=(0, found[0]))
    assert heights(Explorer(lambda a: plot, a=[0], alt="A")._frame) == [found[0].value]


def dividing(a):
    return slope(1 / a)


def mismatched(a):
    return Plot(Line([1, 2], [1] * (a + 1)))


def singular(a):
    return slope(np.linalg.inv([[a]]).item())


@pytest.mark.parametrize(
    ("function", "line"),
    [
        (dividing, "return slope(1 / a)"),
        (mismatched, "return Plot(Line([1, 2], [1] * (a + 1)))"),
        (singular, "return slope(np.linalg.inv([[a]]).item())"),
    ],
)
def test_an_error_shows_the_readers_own_line(function, line):
    with pytest.raises((ZeroDivisionError, ValueError)) as caught:
        Explorer(function, a=[0], alt="A")
    assert [entry.line for entry in traceback.extract_tb(caught.tb)] == [
        'Explorer(function, a=[0], alt="A")',
        line,
    ]
    explorer = Explorer(function, a=[1, 0], alt="A")
    explorer._position = [1]
    place = f"In {function.__name__}, line {function.__code__.co_firstlineno + 1}:"
    assert explorer._frame["source"] == f"{place}\n{line}"
    explorer._position = [0]
    assert "error" not in explorer._frame


@pytest.mark.parametrize(
    "call",
    [
        lambda: Line([1], [[1], [1, 2]]),
        lambda: Points([1], [1], colour="C1"),
        lambda: banded([1], [[math.nan]], color="C1"),
        lambda: Plot(Rule(x=1), xscale="lin"),
        lambda: ShatterBoard(family="intervals"),
    ],
)
def test_a_bad_argument_shows_none_of_the_librarys_lines(call):
    with pytest.raises((TypeError, ValueError)) as caught:
        call()
    printed = "".join(traceback.format_exception(caught.value))
    assert set(re.findall(r'File "(.*)"', printed)) == {__file__}


def test_how_a_control_writes_its_values():
    def described(values):
        return Explorer(lambda a: slope(1), a=values, alt="A")._controls[0]

    numbers = described([1e-5, -2.5e-7, 0.001, -0.5, 12_345.6, 10**6, 6e23, math.inf])
    assert " ".join(numbers["options"]) == "10⁻⁵ −2.5×10⁻⁷ 0.001 −0.5 12,346 1,000,000 6×10²³ ∞"
    assert described([1.00001, 1.00002, 1 / 3])["values"] == ["1.00001", "1.00002", "0.333333"]
    assert described([dividing, np.tanh])["values"] == ["dividing", "tanh"]


def test_a_negative_number_in_a_note_has_a_minus_sign():
    note = Plot(Rule(x=1), note="The 0-1 loss has the slope -1.00 at (-2, 3).")._options["note"]
    assert note == "The 0-1 loss has the slope −1.00 at (−2, 3)."


@pytest.mark.parametrize("text", ["run 1e5", "a1e-05", "3e-05f", "v1.2e-05.1", "the 1e-5 rule"])
def test_text_that_python_did_not_format_is_left_alone(text):
    assert Plot(Rule(x=1), note=text)._options["note"] == text


@pytest.fixture
def outputs(monkeypatch):
    shown = []
    for name in ("display", "update_display"):
        monkeypatch.setattr(_mount, name, lambda data, **options: shown.append((data, options)))
    return shown


def test_a_notebook_gets_a_saved_copy_that_follows_the_reader(outputs):
    explorer = Explorer(slope, a=[1, 2], alt="A line")
    explorer._ipython_display_()
    explorer._position = [1]
    explorer._handle_custom_msg({"portrait": '"><script>'}, [])
    (live, _), (first, shown), (latest, updated) = outputs
    assert set(live) == {"application/vnd.jupyter.widget-view+json", "text/plain"}
    assert shown["display_id"] == updated["display_id"]
    assert '"_position":[0]' in first["text/html"] and '"_position":[1]' in latest["text/html"]
    assert '"><script>' not in latest["text/html"]


def test_colab_gets_one_output(outputs, monkeypatch):
    explorer = Explorer(slope, a=[1, 2], alt="A line")
    colab = SimpleNamespace(
        enable_custom_widget_manager=lambda: None, _widgets=SimpleNamespace(_installed_url="m.js")
    )
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(output=colab))
    monkeypatch.setitem(sys.modules, "google.colab.output", colab)
    explorer._ipython_display_()
    [(data, options)] = outputs
    assert len(data) == 3 and "m.js" in str(options["metadata"])


def test_close_values_of_a_control_read_differently():
    explorer = Explorer(lambda a: Plot(Rule(x=a)), a=[1.00001, 1.00002], alt="A rule")
    assert explorer._controls[0]["options"] == ["1.00001", "1.00002"]
