"""What the instructor types in the table, and what a regrade does with it."""

import json

import pytest
from making import answered, edit, grade, rows_of, zipped

from genbound_lib._cli.teach import batch, students
from genbound_lib._cli.teach.marking import Marks

A, B = "onea_101_5001_quiz.ipynb", "twob_LATE_102_5002_quiz.ipynb"
MOODLE = "Zoë 李_7_assignsubmission_file/quiz.ipynb"


@pytest.fixture
def course(marked_quiz, student, tmp_path, monkeypatch):
    """Only the table is under test, so a notebook's points are read from its text."""

    def mark(submission, *_):
        course.meanwhile()
        if not submission.name.endswith(".ipynb"):
            return Marks(["not a notebook: hand in the .ipynb file"])
        points = {"double": 2.5, "read": 6 * (b"number = 45" in submission.read())}
        return Marks([], points, {"double": [], "read": []})

    class Course:
        table, folder = tmp_path / "g.csv", tmp_path / "g-feedback"

        def meanwhile(self):
            pass

        def notebook(self, number=45, reason="Because."):
            prompt = b"_Type your answer here, replacing this text._"
            return answered(student, second=f"number = {number}").replace(prompt, reason.encode())

        def grade(self, files, folder=marked_quiz):
            (tmp_path / "in.zip").write_bytes(zipped(files.items()))
            return grade(folder, tmp_path / "in.zip", self.table, "--unconfined", "--jobs", "1")

        def cells(self, file, *columns):
            return tuple(rows_of(self.table)[file][column] for column in columns)

    monkeypatch.setattr(batch, "mark", mark)
    course = Course()
    return course


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (A, ("onea", "101", False)),
        (B, ("twob", "102", True)),
        ("two--b_late_102_5002_a_1_2_b.ipynb", ("two--b", "102", True)),
        ("slate_102_5002_LATE_1_2_quiz.ipynb", ("slate", "102", False)),
        ("team12_102_5002_quiz.ipynb", ("team12", "102", False)),
        ("zoe\u0308_102_5002_quiz.ipynb", ("zoe\u0308", "102", False)),
        ("LATE_anon_x3Y9z_5002_quiz.ipynb", ("", "anon_x3Y9z", True)),
        ("anon_12345_5002_quiz.ipynb", ("", "anon_12345", False)),
        ("onea_LATE_101_text.html", ("onea", "101", True)),
        (f"set_1_2027_all/{A}", ("onea", "101", False)),
        ("onea_101_5001_work.zip/hw_1_2_a.ipynb", ("onea", "101", False)),
        ("onea_101_5001_Two B_8_assignsubmission_file_a.ipynb", ("onea", "101", False)),
        (MOODLE, ("Zoë 李", "7", None)),
        (f"One A_7_assignsubmission_file_{B}", ("One A", "7", None)),
        ("One A_7_assignsubmission_file_B_8_assignsubmission_file_a", ("One A", "7", None)),
        ("Default group_assignsubmission_file/a.ipynb", ("Default group", "", None)),
        ("set-1.ipynb", None),
    ],
)
def test_whose_file_it_is(file, expected):
    found = students.student_of(file)
    assert (found and (found.name, found.id, found.late)) == expected


def test_the_table_names_the_student(course):
    formula = "=A1 B_8_assignsubmission_file/a.ipynb"
    assert course.grade(dict.fromkeys([A, B, MOODLE, formula, "x.ipynb"], course.notebook())) == 0
    assert [course.cells(file, "student", "id", "late") for file in rows_of(course.table)] == [
        ("'=A1 B", "8", ""),
        ("onea", "101", "no"),
        ("twob", "102", "yes"),
        ("", "", ""),
        ("Zoë 李", "7", ""),
    ]


@pytest.mark.parametrize(
    ("delimiter", "encoding", "mark", "total"),
    [
        (",", "utf-8-sig", "7.5", "8.5"),
        (";", "utf-8-sig", "7,5", "8,5"),
        (";", "cp1252", "7,5", "8,5"),
        ("\t", "utf-16", "7.5", "8.5"),
    ],
)
def test_what_was_typed_and_saved_survives(course, delimiter, encoding, mark, total):
    files = dict.fromkeys([A, MOODLE], course.notebook())
    assert course.grade(files) == 0
    typed = {
        "why": mark,
        "adjustment": "-1",
        "remark": ' Good, "but", see;\nthis, too',
        "no.": "007",
    }
    own = {"student": "Five E", "status": "by hand", "why": "3"}
    edit(course.table, {MOODLE: typed, A: {"late": "excused"}, "paper": own}, delimiter, encoding)
    saved = course.table.read_bytes()
    for _ in range(2):
        assert course.grade(files | {B: course.notebook()}) == 0
        rows = rows_of(course.table, delimiter)
        assert list(rows) == ["paper", A, MOODLE, B]
        assert rows[MOODLE].items() >= (typed | {"student": "Zoë 李", "total": total}).items()
        assert rows["paper"].items() >= own.items() and rows[A]["late"] == "excused"
    assert [path.read_bytes() for path in (course.folder / "saved").iterdir()] == [saved]
    assert not (course.folder / "replaced").exists()


@pytest.mark.parametrize(("old", "new"), [(A, "onea_LATE_101_5009_q.ipynb"), (MOODLE, MOODLE)])
@pytest.mark.parametrize(("reason", "mark"), [("Because.", "7"), ("Since.", "recheck 7")])
def test_a_mark_counts_only_for_the_answer_that_it_was_given_to(
    course, capsys, old, new, reason, mark
):
    assert course.grade({old: course.notebook(1)}) == 0
    edit(course.table, {old: {"why": "7", "adjustment": "-1", "remark": "neat"}})
    theirs = course.table.read_bytes()
    for _ in range(2):
        assert course.grade({new: course.notebook(45, reason)}) == 0
        found = course.cells(new, "total", "why", "adjustment", "remark")
        assert found == ("8.5", mark, "recheck -1", "neat")
        assert ("Recheck why" in capsys.readouterr().out) == (mark != "7")
        course.table.write_bytes(theirs)  # a marker sends back the copy that they had
    assert course.grade({new: course.notebook(45, reason)}) == 0
    edit(course.table, {new: {"why": "9"}})
    assert course.grade({new: course.notebook(45, reason)}) == 0
    assert course.cells(new, "why") == ("9",)


def test_marks_pass_on_whatever_the_students_other_rows_hold(course):
    """An attachment, a draft and the new file itself may each have a cell typed in."""
    proof, draft, new = (f"onea_101_{n}" for n in ("5002_a.pdf", "5003_b.ipynb", "5009_c.ipynb"))
    files = {A: course.notebook(1), proof: b"%PDF", draft: course.notebook(2)}
    later = {new: course.notebook()}
    for first in (files, files | later):
        course.table.unlink(missing_ok=True)
        assert course.grade(first) == 0
        typed = {A: {"why": "7", "adjustment": "-1"}, draft: {"id": "skip", "why": "2"}}
        edit(course.table, {name: {"marker": name} | typed.get(name, {}) for name in first})
        assert course.grade(later) == 0 and list(rows_of(course.table)) == [new]
        assert course.cells(new, "why", "adjustment", "id") == ("7", "recheck -1", "101")
    assert course.cells(new, "marker") == (new,)


def test_each_of_a_students_renamed_files_keeps_its_own_marks(course):
    old = {B: course.notebook(1), B.replace("5002", "5003"): course.notebook(2)}
    new = {name.replace("LATE_", ""): content for name, content in old.items()}
    assert course.grade(old) == 0
    edit(course.table, {B: {"why": "7"}})
    assert course.grade(new) == 0
    assert [course.cells(name, "why") for name in new] == [("7",), ("",)]


@pytest.mark.parametrize(
    ("old", "new"), [(B, B.replace("LATE_", "")), (MOODLE, f"submissions/{MOODLE}")]
)
def test_a_skipped_file_stays_skipped_under_a_new_name(course, old, new):
    assert course.grade({old: course.notebook()}) == 0
    edit(course.table, {old: {"why": "7", "id": "skip"}})
    assert course.grade({new: course.notebook()}) == 0
    assert course.cells(new, "why", "id") == ("7", "skip")


def test_a_skipped_twin_does_not_pass_its_skip_to_the_file_that_counts(course):
    twin = MOODLE.replace("quiz", "quiz (1)")
    assert course.grade(dict.fromkeys([MOODLE, twin], course.notebook())) == 0
    edit(course.table, {twin: {"id": "skip"}})
    assert course.grade({MOODLE: course.notebook()}) == 0 and course.cells(MOODLE, "id") == ("7",)


def test_a_skipped_resubmission_does_not_take_the_grades_place(course, capsys):
    new = "onea_LATE_101_5009_q.ipynb"
    assert course.grade({A: course.notebook(1), new: course.notebook()}) == 0
    edit(course.table, {A: {"why": "7"}, new: {"id": "skip"}})
    saved = course.table.read_bytes()
    assert course.grade({new: course.notebook()}) == 1 and course.table.read_bytes() == saved
    assert f"says to skip {new}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new"), [("李a_101_5001_q.ipynb", "李a_101_5009_q.ipynb"), (MOODLE, MOODLE)]
)
def test_a_resubmission_finds_a_row_whose_name_lost_its_letters(course, old, new):
    assert course.grade({old: course.notebook(1)}) == 0
    edit(course.table, {old: {"why": "7"}}, encoding="cp1252")
    assert course.grade({new: course.notebook()}) == 0 and list(rows_of(course.table)) == [new]
    assert course.cells(new, "total", "why") == ("8.5", "7")


def test_a_mark_on_an_attachment_is_for_that_version_of_it(course):
    proof = MOODLE.replace("quiz.ipynb", "proof.pdf")
    assert course.grade({proof: b"%PDF 1"}) == 0
    edit(course.table, {proof: {"why": "7"}})
    assert course.grade({proof: b"%PDF 2"}) == 0 and course.cells(proof, "why") == ("recheck 7",)


def test_an_interrupted_regrade_still_doubts_the_mark(course, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    new = {"onea_101_5009_q.ipynb": course.notebook(reason="Since.")}
    assert course.grade({A: course.notebook()}) == 0
    edit(course.table, {A: {"why": "7"}})
    with monkeypatch.context() as patch:
        patch.setattr(course, "meanwhile", interrupt)
        assert course.grade(new) == 130
    assert course.grade(new) == 0 and course.cells(*new, "why") == ("recheck 7",)


@pytest.mark.parametrize(
    ("old", "new", "late"),
    [
        (B, B.replace("LATE_", ""), "no"),
        ("LATE_anon_x3Y9z_5002_quiz.ipynb", B, "yes"),
        ("Participant_7_assignsubmission_file/quiz.ipynb", MOODLE, ""),
    ],
)
def test_a_file_with_a_new_name_keeps_its_marks(course, old, new, late):
    assert course.grade({old: course.notebook()}) == 0
    edit(course.table, {old: {"why": "7", "double": "4"}})
    assert course.grade({new: course.notebook()}) == 0
    assert list(rows_of(course.table)) == [new]
    assert course.cells(new, "why", "double", "late") == ("7", "4", late)
    assert course.cells(new, "id") == (students.student_of(new).id,)


def test_points_changed_by_hand_stand_until_the_file_changes(course, capsys):
    files = {A: course.notebook(1), B: course.notebook(1)}
    assert course.grade(files) == 0
    mangled = {"double": "02. Mai", "read": "", "total": "45779"}  # 2.5, taken for a date
    edit(course.table, {A: {"read": "3", "total": "5.5"}, B: mangled})
    assert course.grade(files) == 0 and "keeps your 3 for read" in capsys.readouterr().out
    assert course.cells(A, "read", "total") == ("3", "5.5")
    assert course.cells(B, "double", "read", "total") == ("2.5", "0", "2.5")
    assert course.grade(files | {A: course.notebook(2)}) == 0
    [kept] = (course.folder / "replaced").glob("onea*")
    assert course.cells(A, "read") == ("0",) and rows_of(kept)[A]["read"] == "3"


def test_a_table_that_is_saved_during_the_run_is_read_again(course):
    assert course.grade({A: course.notebook()}) == 0
    course.meanwhile = lambda: edit(course.table, {A: {"why": "7"}})
    assert course.grade({A: course.notebook(), B: course.notebook(1)}) == 0
    assert course.cells(A, "why") == ("7",) and course.cells(B, "total") == ("2.5",)


@pytest.mark.parametrize("question", ["why", "read"])
def test_a_mark_on_an_ungraded_file_is_not_dropped(course, capsys, question):
    assert course.grade({A: course.notebook(), "proof.pdf": b"%PDF"}) == 0
    edit(course.table, {"proof.pdf": {question: "5"}})
    saved = course.table.read_bytes()
    assert course.grade({A: course.notebook()}) == 1 and course.table.read_bytes() == saved
    assert "such as proof.pdf" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"no,,,", b"no,7,5,,", "row 2 has 12 cells"),
        (b"no,,,", b'no,"7,,', "row 2 has a stray double quote"),
        (b"adjustment", b"why", "2 columns are called 'why'"),
        (b"quiz #", b"exam #", "has grades for exam"),
        (B.encode(), A.encode(), f"two rows for {A}"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_left_as_it_is(course, capsys, old, new, message):
    files = dict.fromkeys([A, B], course.notebook())
    assert course.grade(files) == 0
    course.table.write_bytes(saved := course.table.read_bytes().replace(old, new))
    assert course.grade(files) == 1 and course.table.read_bytes() == saved
    assert message in capsys.readouterr().err


def test_a_question_may_have_the_name_of_one_of_our_columns(course, marked_quiz, tmp_path):
    spec = json.loads((marked_quiz / "assignment.json").read_bytes())
    spec["questions"][-1]["name"], spec["files"] = "late", []
    (tmp_path / "assignment.json").write_text(json.dumps(spec))
    assert course.grade({B: course.notebook()}, tmp_path) == 0
    assert course.cells(B, "late", "_late") == ("", "yes")
