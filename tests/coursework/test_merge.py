"""``genbound merge``, on gradebooks laid out as Canvas's and Moodle's exporters write them."""

import csv
import io

import pandas as pd
import pytest

from genbound_lib._cli import main

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Notes,Quiz 10 (70),Quiz (71),Quiz Current Score
,,,,,,,Manual Posting,
    Points Possible,,,,,,5.00,20.00,(read only)
"One, A",101,00123,a@example.edu,S 01,"two
lines, and, commas",1.50,,30.00
"Twö, B",102,101,b@example.edu,S 01,=1+1,EX,,
"Twö, B",103,00125,c@example.edu,S 02,,N/A,,
"Student, Test",109,,f00d,S 01,,,,
"""
WORKSHEET = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 7,A O'One,a@example.edu,Submitted for grading - 2 hours late - ,Team 1,,20.00,Yes,-,-,
Participant 8,B Twö,b@example.edu,Submitted for grading,Team 1,,20.00,Yes,-,-,
Participant 9,B Twö,c@example.edu,No submission,Team 2,,20.00,Yes,-,-,
"""
MOODLE = """\
First name,Last name,ID number,Email address,Assignment: Quiz (Real),Assignment: Quiz (Percentage),\
Course total (Real),Last downloaded from this course
A,O'One,008,a@example.edu,-,-,-,1800000000
B,Twö,7,b@example.edu,-,-,-,1800000000
B,Twö,009,c@example.edu,-,-,-,1800000000
"""
A, B = "onea_101_5001_quiz.ipynb", "twöb_LATE_103_5002_quiz.ipynb"
ROW = {"file": A, "status": "ok", "double": "4", "read": "6", "total": "10", "why": "7.5"}


def moodle(name):
    return {"file": f"{name}_assignsubmission_file/quiz.ipynb"}


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text), delimiter=delimiter))


@pytest.fixture
def merge(marked_quiz, tmp_path, capsys):
    """Returns the grades that changed, by email address, and what was said. Nothing else may."""

    def run(export, rows, *options, delimiter=","):
        table, book, out = (tmp_path / name for name in ("g.csv", "b.csv", "quiz-import.csv"))
        pd.DataFrame([ROW | row for row in rows]).to_csv(table, index=False, sep=delimiter)
        book.write_text(export, "utf-8")
        out.unlink(missing_ok=True)
        inputs = table.read_bytes(), book.read_bytes()
        status = main(["merge", str(marked_quiz), str(table), str(book), *options])
        assert (table.read_bytes(), book.read_bytes()) == inputs and out.exists() == (status == 0)
        before, changed = cells(export), {}
        for old, new in zip(
            before, cells(out.read_text("utf-8")) if not status else before, strict=True
        ):
            for name, was, now in zip(before[0], old, new, strict=True):
                if was != now:
                    assert name in ("Quiz (71)", "Grade", "Assignment: Quiz (Real)")
                    changed[next(cell[0] for cell in old if "@" in cell)] = now
        return changed, "".join(capsys.readouterr())

    return run


def test_canvas_goes_by_id_and_names_everyone_else(merge):
    rows = [{}, {"file": B, "why": "0", "adjustment": "-2"}, {"file": "gone_104_5003_quiz.ipynb"}]
    grades, said = merge(CANVAS, [*rows, {"file": "mine.ipynb"}])
    assert grades == {"a": "17.50", "c": "8.00"}
    assert "gone_104_5003_quiz.ipynb: nobody" in said and "mine.ipynb: its name does not" in said
    assert "with no file (1):\n  Twö, B (102)" in said and "Test" not in said
    assert "adjustment (1):\n  Twö, B (103)" in said and "but check" not in said


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"why": ""}, "why is not marked"),
        ({"why": "recheck 7"}, "why was marked on an earlier version"),
        ({"why": "11"}, "must be from 0 to 10"),
        ({"why": "-1"}, "must be from 0 to 10"),
        *(({"why": cell}, "not a number") for cell in ("7/10", "nan", "07.05.2027", "7k", "70%")),
        ({"adjustment": "late"}, "not a number"),
        ({"adjustment": "3"}, "the adjustment makes it 20.5"),
        ({"read": "3"}, "add up to 7"),
        ({"read": ""}, "read is not marked"),
        ({"status": "corrupt", "double": "", "read": "", "total": ""}, "is not graded (corrupt)"),
        ({"status": "pending: these points are from an earlier run"}, "is not graded (pending"),
    ],
)
def test_only_a_whole_grade_is_entered(merge, row, reason):
    grades, said = merge(CANVAS, [row, {"file": B}])
    assert grades == {"c": "17.50"} and "Not entered (1):\n  One, A (101): " in said
    assert reason in said


def test_marks_as_a_spreadsheet_saves_them(merge):
    rows = [{"why": " 7,5 ", "id": "1,01E+02", "total": "17,5"}, {"file": B, "why": "7.250"}]
    assert merge(CANVAS, rows, delimiter=";")[0] == {"a": "17.50", "c": "17.25"}


@pytest.mark.parametrize("cell", ["7008.00", "7008,00", "7,008", "7.008,00", "7\xa0008"])
def test_an_id_that_was_formatted_as_a_number_is_not_taken_for_other_ids(merge, cell):
    export = WORKSHEET.replace("Participant 9", "Participant 7008")
    assert merge(export, [moodle("B Twö_7008") | {"id": cell}])[0] == {"c": "17.50"}


def test_an_export_that_has_been_through_a_spreadsheet(merge):
    export = CANVAS.replace('",101,', '",101.0,').replace("Points Possible", "Points\xa0possible")
    assert merge(export, [{}])[0] == {"a": "17.50"}
    export = WORKSHEET.replace("20.00", "", 1) + "Mean" + "," * 10
    grades, said = merge(export, [moodle("B Twö_8")])
    assert grades == {"b": "17.50"} and "with no file (2)" in said


def test_two_files_of_one_student(merge):
    blank = dict.fromkeys(["double", "read", "total", "why"], "")
    proof = {"file": "onea_101_5003_proof.pdf", "status": "not a notebook: …"} | blank
    second = {"file": "onea_101_5004_quiz-1.ipynb", "why": "1"}
    assert merge(CANVAS, [proof, {}])[0] == {"a": "17.50"}
    for other in (second, second | blank | {"status": "corrupt"}, proof | {"why": "1"}):
        grades, said = merge(CANVAS, [{}, other])
        assert grades == {} and "2 files" in said and "nothing was written" in said
    assert merge(CANVAS, [{"id": "Skip"}, second])[0] == {"a": "11.00"}


def test_a_student_whose_files_are_all_skipped_is_not_said_to_have_none(merge):
    grades, said = merge(CANVAS, [{"id": "skip"}, {"file": B}, {"file": "x.ipynb", "id": "skip"}])
    assert grades == {"c": "17.50"} and "One, A (101): the table says to skip all" in said
    assert "with no file (1)" in said and "x.ipynb" not in said


def test_typed_ids_groups_and_anonymity_in_canvas(merge):
    assert merge(CANVAS, [{"file": "mine.ipynb", "id": "125"}])[0] == {"c": "17.50"}
    assert merge(CANVAS, [{"file": "mine.ipynb", "student": "A One"}])[0] == {"a": "17.50"}
    assert "could be One, A (101) or" in merge(CANVAS, [{"file": "mine.ipynb", "id": "101"}])[1]
    assert "is anonymous" in merge(CANVAS, [{"file": "anon_x3Y9z_5001_quiz.ipynb"}])[1]
    team = {"file": "team1_103_5001_quiz.ipynb"}
    grades, said = merge(CANVAS, [team])
    assert grades == {"c": "17.50"} and "For a group" in said
    assert set(merge(CANVAS, [team | {"id": "103, A@example.edu"}])[0]) == {"a", "c"}


@pytest.mark.parametrize(
    ("there", "without", "replacing", "reason"),
    [
        ("0.00", None, "17.50", "has 0.00 already"),
        ("17.5", None, None, "1 already there"),
        ("EX", None, None, "is excused"),
        ("N/A", None, None, "Canvas has N/A"),
    ],
)
def test_a_grade_that_is_already_there(merge, there, without, replacing, reason):
    export = CANVAS.replace("1.50,,", f"1.50,{there},")
    grades, said = merge(export, [{}])
    assert grades.get("a") == without and reason in said
    assert merge(export, [{}], "--replace")[0].get("a") == replacing


def test_another_maximum_is_scaled_to_only_on_request(merge):
    export = CANVAS.replace("20.00", "50.00")
    for options in ([], ["--out-of", "20"], ["--automatic-only"]):
        grades, said = merge(export, [{}], *options)
        assert grades == {} and "pass --out-of 50" in said
    assert merge(export, [{}], "--out-of", "50")[0] == {"a": "43.75"}
    assert "pass --automatic-only" in merge(CANVAS, [{"why": ""}])[1]
    assert "--automatic-only" not in merge(CANVAS, [{"why": "", "file": "mine.ipynb"}])[1]
    assert merge(export, [{"why": ""}], "--out-of", "50", "--automatic-only")[0] == {"a": "50.00"}


def test_choosing_the_column(merge):
    assert merge(CANVAS, [{}], "--column", "Quiz (71)")[0] == {"a": "17.50"}
    assert "'Quiz 10 (70)' is out of 5" in merge(CANVAS, [{}], "--column", "quiz 10")[1]
    for name in ("Quiz 1", "Quiz Current Score", "ID"):
        assert "one of 'Quiz 10 (70)', 'Quiz (71)'\n" in merge(CANVAS, [{}], "--column", name)[1]
    assert "2 columns" in merge(CANVAS.replace("Quiz (71)", "Quiz 1 (71)"), [{}])[1]


def test_moodles_worksheet_goes_by_participant(merge):
    grades, said = merge(WORKSHEET, [moodle("A OOne_7"), moodle("B Twö_9") | {"why": "1"}])
    assert grades == {"a": "17.50", "c": "11.00"} and "A O'One (7): 2 hours late" in said
    assert merge(WORKSHEET, [moodle("Participant_8")])[0] == {"b": "17.50"}
    assert merge(WORKSHEET, [moodle("Team 1_9")])[0] == {"a": "17.50", "b": "17.50"}
    assert merge(WORKSHEET, [moodle("Team 1-B Twö_8")])[0] == {"b": "17.50"}
    for export, row, reason in [
        (WORKSHEET, moodle("Team 3_9"), "but its name is not"),
        (WORKSHEET, moodle("B Tw?_8"), "lost letters when the table was saved"),
        (WORKSHEET.replace("Team 2", "Team #1"), moodle("Team 1_9"), "could be Team #1 or Team 1"),
        (WORKSHEET, moodle("A OOne_70"), "is this that assignment's worksheet?"),
        (WORKSHEET, {"file": "onea_7_5001_quiz.ipynb"}, "named as Canvas does"),
        (WORKSHEET.replace("Yes", "No"), moodle("A OOne_7"), "cannot be changed"),
        (WORKSHEET.replace("Maximum Grade", "Scale"), moodle("A OOne_7"), "on a scale"),
        (WORKSHEET.replace("Identifier", "Kennung"), moodle("A OOne_7"), "language to English"),
    ]:
        grades, said = merge(export, [row])
        assert grades == {} and reason in said


def test_moodles_gradebook_goes_by_name_and_never_by_the_files_number(merge):
    rows = [moodle("A OOne_7") | {"id": "7"}, moodle("B Twö_9")]
    assert "does not say what" in merge(MOODLE, rows)[1]
    grades, said = merge(MOODLE, rows, "--out-of", "20")
    assert grades == {"a": "17.50"} and "could be B Twö (7) or B Twö (009)" in said
    rows[1]["id"] = "c@example.edu"
    assert merge(MOODLE, rows, "--out-of", "20")[0] == {"a": "17.50", "c": "17.50"}
    grades, said = merge(MOODLE, [moodle("A OOne_7"), moodle("A OOne_6")], "--out-of", "20")
    assert grades == {} and "two students have this name" in said


def test_the_export_keeps_its_form_and_no_file_is_overwritten(marked_quiz, tmp_path, capsys):
    start = "\ufeffLastName;FirstName;ID;Section;Quiz (71)\r\n    Points Possible;;;;20,00\r\n"
    table, book, out = tmp_path / "g.xlsx", tmp_path / "b.csv", tmp_path / "out.csv"
    book.write_bytes(f"{start}One;A;101;01;\r\n".encode())
    pd.DataFrame([ROW | {"why": 7.5, "id": 101}]).to_excel(table, index=False, startrow=2)
    arguments = ["merge", str(marked_quiz), str(table), str(book), "--out"]
    assert main([*arguments, str(out)]) == 0
    assert out.read_bytes() == f"{start}One;A;101;01;17,50\r\n".encode()
    for path in (table, book, out):
        before = path.read_bytes()
        assert main([*arguments, str(path)]) == 1 and path.read_bytes() == before
        assert "never overwritten" in capsys.readouterr().err


def test_an_empty_export_is_called_empty(merge):
    assert "b.csv cannot be read: it is empty" in merge("", [{}])[1]


def test_the_table_of_another_set_is_refused(merge):
    assert "has grades for exam" in merge(CANVAS, [{"fingerprint": "exam #a-b-c"}])[1]
