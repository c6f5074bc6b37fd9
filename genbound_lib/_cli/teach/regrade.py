"""Entering a run's results in a table, without losing what the instructor has typed there."""

import dataclasses
from collections.abc import Mapping

from . import sheets, students
from .errors import TeachError
from .marking import Marks
from .sheets import Row
from .spec import Question
from .table import RECHECK, ROUNDING, SKIP, Fingerprint, Table, digest


class Regrade:
    """Gives each file a row, or refuses if a grade would be dropped.

    ``replaced`` collects each row that gives way, after the old and the new name of its file.
    """

    def __init__(self, table: Table, files: Mapping[str, Fingerprint]) -> None:
        self.table, self._files = table, files
        self.replaced: list[tuple[str, str, Row]] = []
        self.news: list[str] = []
        self._rows: dict[str, Row] = {}
        self._entered: set[str] = set()
        self._automatic: dict[str, Question | str] = {q.name: q for q in table.spec.automatic}
        self._automatic["total"] = "total"
        self._decimal = self._decimal_mark()

        gone = self._find_rows()
        for row in sorted(gone, key=table.is_skipped):  # the marks that count go first
            self._hand_over(row)
        table.sheet.rows = [row for row in table.sheet.rows if not any(row is one for one in gone)]
        for name in files:
            if name not in self._rows:
                self._add(name, len(table.sheet.rows))

    def _decimal_mark(self) -> str:
        """As the table has it. Semicolons go with decimal commas."""
        table = self.table
        columns: list[Question | str] = [*table.spec.questions, "total", "adjustment"]
        cells = [table.get(row, one) for row in table.sheet.rows for one in columns]
        shown = set(map(sheets.decimal_mark, cells))
        if table.sheet.delimiter != "," and "," in shown:
            return ","
        return "," if table.sheet.delimiter == ";" and "." not in shown else "."

    def _find_rows(self) -> list[Row]:
        """Returns the rows whose files are gone. One that grading never wrote is left alone."""
        table, gone = self.table, []
        names = {sheets.plain(name): name for name in self._files}
        fingerprinted = any(map(table.fingerprint, table.sheet.rows))
        for row in table.sheet.rows:
            file, status = table.get(row, "file"), table.get(row, "status")
            # Grading leaves a fingerprint, or "pending". In a table with none, any status tells.
            graded = status.startswith("pending") if fingerprinted else bool(status)
            if names.get(file) in self._rows:
                raise TeachError(f"{table.path} has two rows for {file}; delete one")
            if file in names:
                self._rows[names[file]] = row
            elif file and (graded or table.fingerprint(row)):
                gone.append(row)
        return [row for row in gone if not self._mend(row)]

    def _mend(self, row: Row) -> bool:
        """Saved in a narrower encoding, a name loses its letters. The fingerprint tells whose."""
        table, seen = self.table, self.table.fingerprint(row)
        for name, now in self._files.items():
            if name in self._rows or not seen or seen.file != now.file:
                continue
            if sheets.is_garbled(table.get(row, "file"), name):
                self._rows[name] = row
                if students.student_of(name):
                    table.set(row, "student", "")
                return True
        return False

    def _hand_over(self, row: Row) -> None:
        """What was typed in a row goes on to the row of the file that has taken its place."""
        table, old = self.table, self.table.get(row, "file")
        if not (table.typed(row) or table.has_points(row) or table.is_skipped(row)):
            return
        seen = table.fingerprint(row) or Fingerprint(table.spec.name)  # which agrees with no file
        heirs = self._heirs(row, seen)
        self.replaced.append((old, "; ".join(heirs) or "nothing", row))
        place = next(at for at, one in enumerate(table.sheet.rows) if one is row)
        for name in heirs:
            is_new, now = name not in self._rows, self._files[name]
            heir = self._add(name, place) if is_new else self._rows[name]
            if is_new and seen.file == now.file and table.is_skipped(row):
                table.set(heir, "id", SKIP)
            own = table.typed(heir)
            passed = [cell if at not in own else "" for at, cell in enumerate(row)]
            self._question_marks(name, passed, seen, now)
            for at in table.typed(row).keys() - own.keys():
                heir[at] = passed[at]
            if seen.file == now.file and not table.has_points(heir):
                # It has only a new name, so any points that were changed by hand still stand.
                for column in (*self._automatic.values(), "fingerprint"):
                    table.set(heir, column, table.get(row, column))
            elif not table.fingerprint(heir):
                table.set(heir, "fingerprint", str(now))

    def _heirs(self, row: Row, seen: Fingerprint) -> list[str]:
        """The same file under a new name, or else its owner's new notebooks, or else any file."""
        table, old = self.table, self.table.get(row, "file")
        later = [new for new in self._files if students.replaces(new, old)]
        skipped = [name for name, one in self._rows.items() if table.is_skipped(one)]
        heirs = [name for name in later if name not in skipped]
        if heirs or table.is_skipped(row):
            renamed = [name for name in heirs if self._files[name].file == seen.file]
            return renamed or [name for name in heirs if name.lower().endswith(".ipynb")] or heirs
        if later:
            raise TeachError(
                f"{old} is not among these files, and {table.path} says to {SKIP} {later[0]}, "
                f"which would replace it. Put the earlier file back, or delete the word {SKIP}"
            )
        raise TeachError(
            f"{table.path} has grades for files that are not among these, such as {old}. "
            "Grade the whole class together, delete that row, or choose another --out"
        )

    def _add(self, name: str, place: int) -> Row:
        self._rows[name] = row = [""] * len(self.table.sheet.header)
        self.table.sheet.rows.insert(place, row)
        return row

    def enter(self, marks: Mapping[str, Marks]) -> None:
        """A row keeps its points until their successors exist."""
        table = self.table
        for name, row in self._rows.items():
            if name in self._entered:
                continue
            self._identify(name, row)
            if name in marks:
                self._enter(name, row, marks[name])
                self._entered.add(name)
            elif table.has_points(row):
                table.set(row, "status", "pending: these points are from an earlier run")
            else:
                table.set(row, "status", "pending: not graded yet")

    def _identify(self, name: str, row: Row) -> None:
        self.table.set(row, "file", name)
        if student := students.student_of(name):
            late = {True: "yes", False: "no", None: ""}[student.late]
            for column, text in (("student", student.name), ("id", student.id), ("late", late)):
                if not self.table.get(row, column):
                    self.table.set(row, column, text)

    def _enter(self, name: str, row: Row, marks: Marks) -> None:
        table, before, seen = self.table, row.copy(), self.table.fingerprint(row)
        points = marks.points | {"total": marks.total} if marks.points else {}
        now = dataclasses.replace(self._files[name], points=digest(_spelled(points).encode()))
        as_it_was = seen is not None and (seen.file, seen.points) == (now.file, now.points)
        changed = False
        for key, column in self._automatic.items():
            cell, given = table.get(row, column), points.get(key)
            found = sheets.number(cell)
            most = column.points if isinstance(column, Question) else table.spec.points
            same = found is not None and given is not None and abs(found - given) < ROUNDING
            if as_it_was and found is not None and not same and 0 <= found <= most:
                instead = "none" if given is None else f"{given:g}"
                self.news.append(f"{name} keeps your {cell} for {key}; the grader gives {instead}")
                continue
            changed |= bool(cell) and not same
            table.set(
                row, column, "" if given is None else f"{given:g}".replace(".", self._decimal)
            )
        if changed:
            self.replaced.append((name, name, before))
        if seen or changed:
            self._question_marks(name, row, seen or Fingerprint(now.assignment), now)
        elif any(table.get(row, question) for question in table.spec.written):
            self.news.append("Written marks with no fingerprint were taken to be for these files")
        table.set(row, "status", marks.status)
        table.set(row, "fingerprint", str(now))

    def _question_marks(self, name: str, row: Row, seen: Fingerprint, now: Fingerprint) -> None:
        """A mark that was given to another answer stays in its cell, but no longer counts."""
        if seen.file == now.file:
            return
        table, doubtful = self.table, dict[str, Question | str]()
        before = dict(enumerate(seen.answers))
        for at, question in enumerate(table.spec.written):
            if before.get(at) != now.answers[at]:
                doubtful[question.name] = question
        doubtful["adjustment"] = "adjustment"
        for key, column in doubtful.items():
            if (cell := table.get(row, column)) and not cell.startswith(RECHECK):
                table.set(row, column, f"{RECHECK} {cell}")
                self.news.append(f"Recheck {key} of {name}: its {cell} was for an earlier version")


def _spelled(points: Mapping[str, float]) -> str:
    return " ".join(f"{value:g}" for value in points.values())
