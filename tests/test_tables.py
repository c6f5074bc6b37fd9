import itertools

import numpy as np
import pytest
import torch

from genbound_lib import bounds, tables


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.int64(12000), "12,000"),
        (-0.25, "−0.250"),
        (-1e-9, "0.000"),
        (torch.tensor(0.5), "0.500"),
        (bounds.hoeffding(0.1, 1000, delta=0.05), "0.139"),
        (np.True_, "yes"),
        ("two\nlines", "two lines"),
        (np.str_("007"), "007"),
        (None, ""),
    ],
)
def test_a_value_is_written_for_reading(value, text, capsys):
    tables.show([{"value": value}])
    assert capsys.readouterr().out.splitlines()[2].strip("| ") == text


def test_numbers_are_set_to_the_right_even_beside_a_word(capsys):
    rows = [["8 units", "∞", 5, "yes"], ["9 units", 1, "none", "no"], ["SGD", None, 7, 3]]
    tables.show(dict(zip("abcd", row, strict=True)) for row in rows)
    rules = capsys.readouterr().out.splitlines()[1].strip("| ").split(" | ")
    assert [rule.endswith(":") for rule in rules] == [False, True, True, False]


def test_a_notebook_gets_html_in_which_text_stays_text(monkeypatch):
    shown = []
    monkeypatch.setattr(tables, "get_ipython", object)
    monkeypatch.setattr(tables, "display", lambda data, raw: shown.append(data["text/html"]))
    tables.show([{"<b>": "<script>"}, {"n": 3}])
    assert "<b>" not in shown[0] and "&lt;script&gt;" in shown[0] and shown[0].count("<td") == 4


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"n": [1, 2]}, "list of dictionaries"),
        ([[1, 2]], "list of dictionaries"),
        (3, "list of dictionaries"),
        ([], "empty"),
        (itertools.repeat({"n": 1}), "at most 1,000"),
    ],
)
def test_bad_rows_are_refused(rows, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tables.show(rows)
