"""Change each solution of a problem set a little, and list the changes that its tests let pass."""

import argparse
import contextlib
import functools
import io
import re
import runpy
import signal
import time
import warnings
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from genbound_lib import _answers, selfcheck
from genbound_lib._cli.teach import master, sets
from genbound_lib._cli.teach.spec import Case

from ._mutants import Mutant, mutants
from .chapters import ROOT

SEEDS = (0, 1, 2)
_AMPLE = 60  # seconds
# The mutants that return a constant, alone or at either end of a tuple.
CONSTANT = r"→ return ([01]$|\([01], |\(.*, [01]\)$)"
Names = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """``passes`` says, for each seed, whether the mutant passed every test of its question."""

    name: str
    passes: list[bool]


class _TooSlow(BaseException):
    """Not an ``Exception``, so that neither a mutant nor ``judge`` catches it."""


def masters() -> dict[int, Path]:
    return sets.numbered(ROOT / "coursework")


@functools.cache
def wrong_answers() -> dict[int, Names]:
    """For each set, the names in its module: SLIPS, HAND_OFFS and EQUIVALENT."""
    files = (ROOT / "tests" / "coursework" / "wrong_answers").glob("set_*.py")
    paths = {int(path.stem.removeprefix("set_")): path for path in files}
    return {number: runpy.run_path(str(paths[number])) for number in sorted(paths)}


def trials(made: master.Master, *, hidden: bool = True, only: str = "") -> list[Trial]:
    """Put each mutant whose name matches ``only`` to the hidden tests, or to the public ones."""
    cells = [cell["source"] for cell in made.solution["cells"] if cell["cell_type"] == "code"]
    terms = [_run(cells[2:], {made.spec.seed_variable: seed}) for seed in SEEDS]
    listed = _listed_as_right(int(made.spec.name.removeprefix("set-")))
    found = []
    for question in made.spec.automatic:
        check = next(i for i, c in enumerate(cells) if f'selfcheck.run("{question.name}"' in c)
        source = cells[check - 1]
        tests = [_defined(case) for case in question.cases if case.hidden == hidden]
        every = mutants(source, set(_solution_lines(source)))
        chosen = [mutant for mutant in every if re.search(only, mutant.name)]
        prefix = f"{question.name}: "
        right = {name.removeprefix(prefix) for name in listed if name.startswith(prefix)}
        for trial in try_mutants(source, chosen, tests, terms, right):
            found.append(Trial(f"{question.name}: {trial.name}", trial.passes))
    return found


def try_mutants(
    source: str,
    chosen: Iterable[Mutant],
    tests: list[Callable[..., object]],
    terms: list[Names],
    right: Container[str] = (),
) -> Iterator[Trial]:
    """Run each in each of the namespaces ``terms``, for a few times as long as ``source`` takes.

    Those that are named as ``right`` get as long as they need, so that none fails by the clock.
    """
    for names in terms:  # the last is timed, since the first pays for the imports
        start = time.process_time()
        if not _passes(source, tests, names, _AMPLE):
            raise ValueError(f"this solution fails its own tests:\n{source}")
    seconds = 0.1 + 5 * (time.process_time() - start)
    for mutant in chosen:
        limit = _AMPLE if mutant.name in right else seconds
        yield Trial(mutant.name, [_passes(mutant.source, tests, names, limit) for names in terms])


def faults(number: int, tried: list[Trial]) -> list[str]:
    """Mutants that pass under any seed and are not listed as right, and listed ones that do not."""
    listed = _listed_as_right(number)
    right = {trial.name for trial in tried if all(trial.passes)}
    return [
        f"passes under {sum(trial.passes)} of {len(SEEDS)} seeds: {trial.name}"
        for trial in tried
        if any(trial.passes) and trial.name not in listed
    ] + [f"is listed as right, but fails or is gone: {one}" for one in listed if one not in right]


def _listed_as_right(number: int) -> list[str]:
    reasons = wrong_answers().get(number, {}).get("EQUIVALENT", {})
    return [name for names in reasons.values() for name in names]


def _solution_lines(source: str) -> Iterator[int]:
    inside = False
    for number, line in enumerate(source.splitlines(), 1):
        inside = "# BEGIN SOLUTION" in line or (inside and "# END SOLUTION" not in line)
        if inside or "# SOLUTION" in line:
            yield number


def _defined(case: Case) -> Callable[..., object]:
    names: Names = {}
    exec(case.source, {}, names)
    [test] = names.values()
    return test


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        yield


def _run(cells: list[str], names: Names) -> Names:
    """As the grader runs them: with no self-checks and no experiments."""
    names = names | {"selfcheck": selfcheck}
    with _quiet(), mock.patch.object(selfcheck, "_grading", {}):
        for cell in cells:
            exec(cell, names)
    return names


def _passes(source: str, tests: list[Callable[..., object]], names: Names, seconds: float) -> bool:
    """The limit is on processor time, so a busy machine changes nothing."""

    def stop(*_: object) -> None:
        raise _TooSlow

    names, before = dict(names), signal.signal(signal.SIGPROF, stop)
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            with _quiet():
                exec(source, names)
                return all(_answers.judge(test, names).kind == "passed" for test in tests)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except (Exception, _TooSlow):
        return False
    finally:
        signal.signal(signal.SIGPROF, before)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.mutations", description=__doc__)
    parser.add_argument("sets", nargs="*", type=int, metavar="N", help="default: every set")
    parser.add_argument("--public", action="store_true", help="try the self-checks instead")
    options, paths, failed = parser.parse_args(), masters(), False
    if unknown := set(options.sets) - paths.keys():
        parser.error(f"there is no set {min(unknown)}")
    for number in options.sets or paths:
        made, start = master.read(paths[number], 0, ""), time.process_time()
        tried = trials(made, hidden=not options.public)
        found, seconds = faults(number, tried), time.process_time() - start
        print(f"Set {number}: {len(tried)} mutants in {seconds:.0f} s, {len(found)} to look at")
        print("".join(f"  {line}\n" for line in found), end="", flush=True)
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
