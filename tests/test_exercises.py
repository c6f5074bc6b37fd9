"""Each code exercise has a starter and a self-check, which its solution passes and junk fails."""

import ast
import builtins
import contextlib
import functools
import inspect
import io
import re
import symtable
import warnings
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pytest
from exercise_answers import NEEDS, RIGHT, SLIPS
from IPython.core.inputtransformer2 import TransformerManager

from genbound_lib import selfcheck
from tools import chapters

CODE_EXERCISE = re.compile(r"\*\*Exercise (\d+\.\d+)[^*]*\*\* \*[^*]*\bcode\b", re.I)


@dataclass
class Exercise:
    number: str
    before: list
    starter: dict
    check: dict
    after: list


def exercises():
    for chapter in chapters.find():
        cells = chapter.read()["cells"]
        for i, cell in enumerate(cells):
            if label := CODE_EXERCISE.match(cell["source"]):
                yield Exercise(label[1], cells[:i], cells[i + 1], cells[i + 2], cells[i + 3 :])


def code(cells):
    return [cell for cell in cells if cell["cell_type"] == "code"]


def printed(cells):
    return "".join(chapters.printed(cell["outputs"]) for cell in code(cells))


def scope(cell):
    return symtable.symtable(TransformerManager().transform_cell(cell["source"]), "cell", "exec")


def bound(cells):
    symbols = (symbol for cell in code(cells) for symbol in scope(cell).get_symbols())
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def read(table):
    names = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global()}
    return names.union(*map(read, table.get_children())) - set(dir(builtins))


def imports(exercise):
    """The chapter's first cell after the set-up, which takes no time."""
    return code(exercise.before)[1]


def needs_no_run(exercise):
    return read(scope(exercise.check)) <= bound([imports(exercise), exercise.check])


EVERY = list(exercises())
each = pytest.mark.parametrize("exercise", EVERY, ids=lambda one: one.number)


def test_they_are_found():
    assert {"2.4", "2.5", "21.5"} <= {one.number for one in EVERY}
    assert sum(map(needs_no_run, EVERY)) > len(EVERY) / 2


@each
def test_its_check_waits_for_the_starter_and_passes_the_solution(exercise):
    assert "starter" in chapters.tags(exercise.starter)
    assert "self-check" in chapters.tags(exercise.check)
    assert all(line.startswith("· ") for line in printed([exercise.starter]).splitlines())
    blank = rf"· Exercise {exercise.number}: \w+ is not answered yet\n"
    assert re.fullmatch(blank, printed([exercise.check]))
    assert f"✓ Exercise {exercise.number} passes" in printed(exercise.after)


@each
def test_it_leaves_the_chapters_names_and_random_generator_alone(exercise):
    assert not bound([exercise.starter, exercise.check]) & bound(exercise.before)
    assert "rng" not in read(scope(exercise.check))


@pytest.mark.parametrize("junk", [0.5, 1000, None])
@pytest.mark.parametrize("exercise", [*filter(needs_no_run, EVERY)], ids=lambda one: one.number)
def test_its_check_rejects_junk(exercise, junk, capsys, monkeypatch):
    monkeypatch.setattr("genbound_lib.figures.style", lambda: None)
    names = {}
    exec(imports(exercise)["source"], names)
    exec(exercise.check["source"], names)
    check = names[re.search(r'exercise\("[\d.]+", (\w+)', exercise.check["source"])[1]]
    names |= dict.fromkeys(inspect.signature(check).parameters, lambda *_, **__: junk)
    capsys.readouterr()
    selfcheck.exercise(exercise.number, check)
    said = capsys.readouterr().out
    assert said.startswith(f"✗ Exercise {exercise.number}") and "NameError" not in said


NUMBERED = {one.number: one for one in EVERY}


def solution(exercise):
    """Its first cell of code, down to the last of the starter's names that it defines."""
    label = f"**Solution {exercise.number}.**"
    start = next(i for i, cell in enumerate(exercise.after) if cell["source"].startswith(label))
    source, answers = code(exercise.after[start:])[0]["source"], bound([exercise.starter])
    end = max(
        node.end_lineno
        for node in ast.parse(source).body
        if answers & bound([{"cell_type": "code", "source": ast.unparse(node)}])
    )
    return "\n".join(source.splitlines()[:end])


@functools.cache
def prepared(number):
    """The chapter's names that this self-check needs, without running the chapter."""
    exercise, names = NUMBERED[number], {}
    wanted, stand_ins = NEEDS.get(number, ([], ""))
    cells = [cell for cell in code(exercise.before) if bound([cell]) & set(wanted)]
    with mock.patch("genbound_lib.figures.style"), warnings.catch_warnings():
        for cell in [imports(exercise), *cells]:
            exec(cell["source"], names)
        exec(stand_ins, names)
    return names


def verdict(number, answer):
    names = dict(prepared(number))
    with warnings.catch_warnings(action="ignore"):
        exec(answer, names)
        with contextlib.redirect_stdout(io.StringIO()) as said:
            exec(NUMBERED[number].check["source"], names)
    return said.getvalue()


@pytest.mark.parametrize(
    ("number", "right", "wrong", "advice"), [(n, *slip) for n in SLIPS for slip in SLIPS[n]]
)
def test_a_slip_fails_and_gets_advice(number, right, wrong, advice):
    source = solution(NUMBERED[number])
    assert source.count(right) == 1
    said = verdict(number, source.replace(right, wrong))
    assert said.startswith(f"✗ Exercise {number}") and advice in said


@pytest.mark.parametrize("number", RIGHT)
def test_the_solution_and_other_right_answers_get_the_stored_tick(number):
    exercise = NUMBERED[number]
    for other in ["", *RIGHT[number]]:
        said = verdict(number, f"{solution(exercise)}\n{other}")
        assert said.startswith("✓") and said in printed(exercise.after), other


def test_stumps_can_give_as_many_labelings_as_the_self_check_says():
    cases = re.search(r"possible in (\[.*\]):", NUMBERED["2.4"].check["source"])[1]
    rng = np.random.default_rng(0)

    def points(n, p):
        """Each coordinate has its own least and greatest point, or two would share a labeling."""
        x = rng.random((n, p))
        if n >= 2 * p:
            x[: 2 * p] += np.r_[np.eye(p), -np.eye(p)]
        return x

    def labelings(x):
        below = [column < cut for column in x.T for cut in column]
        return len({labels.tobytes() for side in below for labels in (side, ~side)})

    for n, p, possible in ast.literal_eval(cases):
        assert any(labelings(points(n, p)) == possible for _ in range(100))
