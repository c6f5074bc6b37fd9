"""The table of grades, which ``grade`` and the instructor both write in, and ``merge`` reads."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import sheets, students
from .errors import TeachError
from .sheets import Row, Sheet
from .spec import Question, Spec

RECHECK, SKIP = "recheck", "skip"
ROUNDING = 0.0051  # a spreadsheet saves what it shows, which may be two decimals
_ABOUT, _LAST = ("student", "id", "late"), ("adjustment", "fingerprint")


@dataclass(frozen=True)
class Fingerprint:
    """What a row was graded and marked on. It is a cell of the row, so any copy of it has one.

    All but the first are digests: of the file, of the grader's points, and of each written answer.
    """

    assignment: str
    file: str = ""
    points: str = ""
    answers: tuple[str, ...] = ()

    @classmethod
    def of(cls, spec: Spec, content: bytes, answers: Sequence[bytes]) -> "Fingerprint":
        return cls(spec.name, digest(content), "", tuple(map(digest, answers)))

    @classmethod
    def read(cls, cell: str) -> "Fingerprint | None":
        if not (found := re.fullmatch(r"(.+) #(\w*)-(\w*)((?:-\w+)*)", cell)):
            return None
        return cls(found[1], found[2], found[3], tuple(found[4].split("-")[1:]))

    def __str__(self) -> str:
        return f"{self.assignment} #{'-'.join([self.file, self.points, *self.answers])}"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:6]


class Table:
    """A cell is reached by its question, or by the name of one of our other columns.

    The columns that a sheet lacks are added. Those that it has stay where they are.
    """

    def __init__(self, sheet: Sheet, spec: Spec, path: Path) -> None:
        self.sheet, self.spec, self.path = sheet, spec, path
        self._places: dict[str, int] = {}
        taken = {question.name.lower() for question in spec.questions}
        graded: list[str | Question] = ["file", "status", *spec.automatic, "total"]
        columns: list[str | Question] = [*graded, *_ABOUT, *spec.written, *_LAST]
        for column in columns:
            if isinstance(column, Question):
                name = column.name
            else:  # a question may have taken the name
                name = f"_{column}" if column in taken & {*_ABOUT, *_LAST} else column
            place = sheet.column(name)
            if place is None or place in self._places.values():
                place = len(sheet.header)
                sheet.header.append(name)
                for row in sheet.rows:
                    row.append("")
            self._places[_key(column)] = place

    @classmethod
    def new(cls, spec: Spec) -> "Table":
        return cls(Sheet([], []), spec, Path())

    @classmethod
    def read(cls, path: Path, spec: Spec) -> "Table":
        needed = ["file", *(question.name for question in spec.automatic), "total"]
        sheet = sheets.read(path, {"status", *needed})
        if missing := [name for name in needed if sheet.column(name) is None]:
            raise TeachError(
                f"{path} is not a table of grades for {spec.name}: it has no column {missing[0]!r}"
            )
        sheet.marked = sheet.marked or None
        table = cls(sheet, spec, path)
        for seen in map(table.fingerprint, sheet.rows):
            if seen and seen.assignment != spec.name:
                raise TeachError(f"{path} has grades for {seen.assignment}, not {spec.name}")
        return table

    def get(self, row: Row, column: str | Question) -> str:
        return sheets.plain(row[self._places[_key(column)]])

    def set(self, row: Row, column: str | Question, text: str) -> None:
        row[self._places[_key(column)]] = sheets.as_text(text)

    def fingerprint(self, row: Row) -> Fingerprint | None:
        return Fingerprint.read(self.get(row, "fingerprint"))

    def ids(self, row: Row) -> list[str]:
        """Those that the instructor typed, and not the one that came from the file's name."""
        cell, student = self.get(row, "id"), students.student_of(self.get(row, "file"))
        if self.is_skipped(row) or (student and _is_formatted(cell, student.id)):
            return []
        return re.findall(r"[^\s,;]+", cell)

    def is_skipped(self, row: Row) -> bool:
        return self.get(row, "id").lower() == SKIP

    def has_points(self, row: Row) -> bool:
        columns: list[str | Question] = [*self.spec.automatic, "total"]
        return any(self.get(row, column) for column in columns)

    def typed(self, row: Row) -> dict[int, str]:
        """By place: the written marks, the adjustment, ids, and the instructor's own columns."""
        ours = {"file", "status", "total", "fingerprint", *_ABOUT, *map(_key, self.spec.automatic)}
        if self.ids(row):
            ours.remove("id")
        places = {self._places[key] for key in ours}
        return {at: cell for at, cell in enumerate(row) if at not in places and cell.strip()}


def _is_formatted(cell: str, number: str) -> bool:
    """Whether a spreadsheet could show this id so: as it is, or as 7,008.00 or 7.008E+03."""
    whole = re.sub(r"[.,]0+$", "", cell)
    digits = {re.sub(r"[\s.,'’]", "", one) for one in (cell, whole)}
    return number in digits or bool(re.fullmatch(r"\d[.,]?\d*E\+\d+", cell, re.I))


def _key(column: str | Question) -> str:
    return column if isinstance(column, str) else f"question {column.name}"


def feedback_folder(table: Path) -> Path:
    return table.with_name(f"{table.stem}-feedback")


def label(spec: Spec) -> str:
    return f"{spec.name}, seed {spec.seed}"


def check_owner(table: Path, spec: Spec, advice: str) -> None:
    """Every set has the same columns, so they do not tell whose table it is."""
    owner = feedback_folder(table) / ".results" / "assignment"
    if owner.exists() and (other := owner.read_text("utf-8")) not in (label(spec), ""):
        raise TeachError(f"{table} belongs to {other}, not to {label(spec)}; {advice}")
