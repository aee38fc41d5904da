"""Grade files and feedback zips."""

import csv
import io
import zipfile

import pytest
from lms_downloads import (
    ALPHA,
    BETA,
    CLASS,
    DELTA,
    SYSTEMS,
    TWIN,
    brightspace,
    brightspace_roster,
    canvas,
    canvas_roster,
    moodle,
    moodle_gradebook,
    moodle_roster,
    work,
)
from tiny_course import configure, grade, hand_in, mark

from nbassay.errors import Refusal
from nbassay.intake.lms.collect import collect
from nbassay.intake.lms.ledger import Ledger
from nbassay.reports.export import export
from nbassay.reports.export_sheets import as_text


def marked_class(course, desk, system="canvas", roster=None, files=None):
    """Alpha earns 8.5 of 10 and Beta 10; Delta hands in nothing."""
    name, usual = SYSTEMS[system]
    files = files or {name(ALPHA): work("a"), name(BETA): work("b")}
    students = collect(course, "hw", desk.zip(files), desk.csv(roster or usual())).changed
    for student, essay in zip(students, (2.5, 4), strict=False):
        grade(course, student)
        mark(course, student, "essay", essay)


def lines(result):
    return result.grades.read_text("utf-8-sig").splitlines()


def records(result):
    return list(csv.DictReader(io.StringIO(result.grades.read_text("utf-8-sig"))))


def pages(result):
    with zipfile.ZipFile(result.feedback) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_brightspace(tiny, desk):
    marked_class(tiny, desk, "brightspace")
    result = export(tiny, "hw", "brightspace")
    assert lines(result) == [
        "OrgDefinedId,Username,HW Points Grade <Numeric MaxPoints:10 Weight:5>,"
        "End-of-Line Indicator",
        "#000731,#simalpha,8.5,#",
        "#004402,#simbeta,10,#",
        "#118800,#simdelta,,#",
    ]
    assert (result.grades, result.notes) == (tiny.root / "exports/hw-brightspace.csv", [])


def test_canvas(tiny, desk):
    marked_class(tiny, desk)
    course = configure(tiny, 'c.Course.excused = {"hw": ["simdelta"]}')
    assert lines(export(course, "hw", "canvas")) == [
        "Student,ID,SIS User ID,SIS Login ID,Section,HW (9001)",
        "    Points Possible,,,,,10.00",
        '"Álpha, Simulée",6101,000731,simalpha,Monday,8.5',
        '"Beta-Gamma, Simulated",6102,004402,simbeta,Monday,10',
        '"van Delta, Simulated",6103,118800,simdelta,Monday,EX',
    ]


def test_canvas_with_decimal_commas(tiny, desk):
    roster = (
        "LastName;FirstName;ID;Section;hw (7)\n    Points Possible;;;;10,00\nÁlpha;Sim;6101;M;\n"
    )
    marked_class(tiny, desk, roster=roster, files={canvas(ALPHA): work()})
    assert lines(export(tiny, "hw", "canvas")) == [*roster.splitlines()[:2], "Álpha;Sim;6101;M;8,5"]


def test_moodles_worksheet_is_filled_in(tiny, desk):
    marked_class(tiny, desk, "moodle", moodle_roster().replace("Submitted,,", "Submitted,1.00,"))
    given = csv.DictReader(io.StringIO(moodle_roster().removeprefix("\ufeff")))
    expected = [row | {"Grade": g} for row, g in zip(given, ["8.5", "10", ""], strict=True)]
    assert records(export(tiny, "hw", "moodle")) == expected


def test_moodle_without_a_worksheet(tiny, desk):
    marked_class(tiny, desk, "moodle", moodle_gradebook())
    assert lines(export(tiny, "hw", "moodle"))[:2] == [
        "Email address,ID number,Assignment: HW (Real)",
        "simalpha@example.edu,000731,8.5",
    ]


def test_plain_csv_with_a_late_penalty(tiny, desk, tmp_path):
    marked_class(tiny, desk, "brightspace")
    course = configure(tiny, 'c.Course.deadlines = {"hw": "2027-02-05 21:00"}')
    assert lines(export(course, "hw", "csv", tmp_path / "new/grades.csv")) == [
        "student,name,email,student_number,status,grade,max,score,late_penalty,days_late,"
        "submitted,fit,error,essay",
        "simalpha,Simulée Álpha,simalpha@example.edu,000731,complete,7.5,10,8.5,1,1,"
        "2027-02-06T03:26:00+00:00,4,2,2.5",
        "simbeta,Simulated Beta-Gamma,simbeta@example.edu,004402,complete,9,10,10,1,1,"
        "2027-02-06T03:26:00+00:00,4,2,4",
        "simdelta,Simulated van Delta,simdelta@example.edu,118800,missing,,10,,,,,,,",
    ]


def test_a_zero_is_not_a_blank(tiny):
    grade(tiny, "sim", fit=0, error=0, essay=0)
    assert records(export(tiny, "hw", "csv"))[0]["grade"] == "0"


@pytest.mark.parametrize(
    ("system", "roster"),
    [
        ("brightspace", brightspace_roster(item="HW Points Grade <Numeric MaxPoints:100>")),
        ("canvas", canvas_roster(points="100.00")),
        ("moodle", moodle_roster(points='"100,00"')),
    ],
    ids=SYSTEMS,
)
def test_grades_are_scaled_to_the_items_maximum(tiny, desk, system, roster):
    marked_class(tiny, desk, system, roster)
    result = export(tiny, "hw", system)
    assert "85" in next(row for row in records(result) if "simalpha" in str(row)).values()
    assert result.notes == ["Grades are scaled from 10 points to 100."]


def test_an_item_of_another_name_is_never_guessed(tiny, desk):
    marked_class(tiny, desk, roster=canvas_roster(item="HW 2 (9002)"))
    result = export(tiny, "hw", "canvas")
    assert lines(result)[0].endswith(",hw") and "--column: 'HW 2'" in result.notes[0]
    assert lines(export(tiny, "hw", "canvas", column="hw 2"))[0].endswith(",HW 2 (9002)")
    with pytest.raises(Refusal, match="no grade item 'HW 3'"):
        export(tiny, "hw", "canvas", column="HW 3")


@pytest.mark.parametrize(
    ("system", "handed_in", "returned"),
    [
        ("brightspace", brightspace(ALPHA), brightspace(ALPHA, "hw-feedback.html")),
        (
            "brightspace",
            brightspace(ALPHA).replace("/", " - "),
            brightspace(ALPHA, "hw-feedback.html").replace("/", " - "),
        ),
        ("canvas", canvas(ALPHA, late="LATE_"), canvas(ALPHA, "hw-feedback.html", late="LATE_")),
        ("moodle", moodle(ALPHA), moodle(ALPHA, "hw-feedback.html")),
        ("moodle", moodle(ALPHA, after="_/"), moodle(ALPHA, "hw-feedback.html", "_/")),
        ("moodle", moodle(ALPHA, after="_"), moodle(ALPHA, "hw-feedback.html", "_")),
    ],
)
def test_feedback_goes_back_under_the_downloads_names(tiny, desk, system, handed_in, returned):
    marked_class(tiny, desk, system, files={handed_in: work(), SYSTEMS[system][0](BETA): work()})
    page = pages(export(tiny, "hw", system))[returned]
    assert ALPHA.name in page and BETA.name not in page


def test_the_zip_holds_no_stale_page(tiny, desk):
    marked_class(tiny, desk)
    export(tiny, "hw", "canvas")
    mark(tiny, "simalpha", "essay", 3, "On a second reading")
    hand_in(tiny, "simbeta", "a resubmission")
    (page,) = pages(export(tiny, "hw", "canvas", leave_blank=True)).values()
    assert "On a second reading" in page
    hand_in(tiny, "simalpha", "a resubmission")
    assert export(tiny, "hw", "canvas", leave_blank=True).feedback is None
    assert not list(tiny.root.glob("exports/*.zip"))


def test_feedback_does_not_go_to_a_friend_who_uploaded_the_work(tiny, desk):
    download, roster = desk.zip({canvas(BETA): work()}), desk.csv(canvas_roster())
    collect(tiny, "hw", download, roster, {canvas(BETA): "simalpha"})
    grade(tiny, "simalpha", essay=4)
    result = export(tiny, "hw", "canvas")
    assert result.feedback is None and "yourself" in result.notes[0]


SPOILERS = {
    "Unmarked": lambda course: mark(course, "simbeta", "essay", None),
    "Stale": lambda course: hand_in(course, "simbeta", "a resubmission"),
    "Needs attention": lambda course: grade(course, "simbeta", status="needs_attention"),
    "Flagged": lambda course: grade(course, "simbeta", answers={"essay": "another answer"}),
}


@pytest.mark.parametrize("state", SPOILERS)
@pytest.mark.parametrize("system", ["csv", "canvas"])
def test_work_that_is_not_ready_is_named_or_left_blank(tiny, desk, system, state):
    marked_class(tiny, desk)
    SPOILERS[state](tiny)
    with pytest.raises(Refusal, match=rf"{state} \(.*\n  simbeta\."):
        export(tiny, "hw", system)
    assert not (tiny.root / "exports").exists()
    result = export(tiny, "hw", system, leave_blank=True)
    column = "grade" if system == "csv" else "HW (9001)"
    assert [row[column] for row in records(result)[-3:]] == ["8.5", "", ""]
    assert result.blank == {state.lower(): ["simbeta"], "missing": ["simdelta"]}


def test_no_work_is_dropped_silently(tiny, desk):
    marked_class(tiny, desk)
    collect(tiny, "hw", desk.folder({"whose.ipynb": work()}))
    hand_in(tiny, "simdelta")
    grade(tiny, "visitor", essay=4)
    with pytest.raises(Refusal, match=r"(?s)Not graded.*simdelta.*roster.*visitor.*whose\.ipynb"):
        export(tiny, "hw", "canvas")


def test_sections_may_be_collected_one_by_one(tiny, desk):
    marked_class(tiny, desk, roster=canvas_roster((ALPHA, DELTA)), files={canvas(ALPHA): work()})
    marked_class(tiny, desk, roster=canvas_roster((BETA, TWIN)), files={canvas(BETA): work()})
    assert export(tiny, "hw", "canvas").published == ["simalpha", "simbeta"]


def test_refusals_that_leave_blank_does_not_lift(tiny, desk):
    with pytest.raises(Refusal, match="No work on hw"):
        export(tiny, "hw", "csv", leave_blank=True)
    marked_class(tiny, desk)
    with pytest.raises(Refusal, match="--roster FILE"):
        export(tiny, "hw", "brightspace", leave_blank=True)
    with pytest.raises(Refusal, match="Did you mean simbeta"):
        export(
            configure(tiny, 'c.Course.excused = {"hw": ["simbta"]}'), "hw", "csv", leave_blank=True
        )
    Ledger(unfinished=True).save(tiny, "hw")
    with pytest.raises(Refusal, match="collect was interrupted"):
        export(tiny, "hw", "csv", leave_blank=True)


def test_work_from_the_exchange_meets_its_roster_row(tiny, desk):
    grade(tiny, "000731", essay=4)
    collect(tiny, "hw", None, desk.csv(brightspace_roster()))
    assert lines(export(tiny, "hw", "brightspace"))[1] == "#000731,#simalpha,10,#"


@pytest.mark.parametrize("system", ["csv", "canvas", "moodle"])
def test_no_name_becomes_a_formula(tiny, desk, system):
    lms = "canvas" if system == "csv" else system
    people = [who._replace(first="=1+1", last="@SUM(A1)") for who in CLASS]
    marked_class(tiny, desk, lms, SYSTEMS[lms][1](people))
    cells = [cell for row in records(export(tiny, "hw", system)) for cell in row.values()]
    assert sum(cell.startswith(("'=1+1", "'@SUM")) for cell in cells) == 3
    assert not any(cell.startswith(("=", "@")) for cell in cells)


@pytest.mark.parametrize(
    ("cell", "written"),
    [("+1+1", "'+1+1"), ("-2+3", "'-2+3"), (" =A1", "' =A1"), ("a;=A1", "a;'=A1"), ("-", "-")],
)
def test_as_text(cell, written):
    assert as_text(cell) == written


@pytest.mark.parametrize("points", ['"1,000"', "Pass"])
def test_a_maximum_that_cannot_be_read_is_not_guessed(tiny, desk, points):
    marked_class(tiny, desk, roster=canvas_roster(points=points))
    with pytest.raises(Refusal, match="gives the item's maximum as"):
        export(tiny, "hw", "canvas")
