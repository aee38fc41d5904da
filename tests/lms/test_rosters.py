"""Rosters as spreadsheets save them, and as they change during a term."""

import pytest
from lms_downloads import (
    ALPHA,
    BETA,
    TWIN,
    brightspace,
    brightspace_roster,
    canvas_roster,
    moodle_gradebook,
    moodle_roster,
    work,
)

from nbassay.errors import Refusal
from nbassay.intake.lms.collect import collect
from nbassay.intake.lms.rosters import Person, read_roster

ROSTERS = [brightspace_roster, canvas_roster, moodle_roster, moodle_gradebook]


def people(desk, text):
    return [member.person for member in read_roster(desk.csv(text), "hw").members]


def retitled(text, change):
    header, _, rows = text.partition("\n")
    return f"{change(header)}\n{rows}"


HABITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";").replace("; ", ", "),
    "tabs": lambda text: text.replace(",", "\t").replace("\t ", ", "),
    "a title": lambda text: "Class list, spring\n\n" + text.lstrip("\ufeff"),
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "capitals": lambda text: retitled(text, str.upper),
    "a footer": lambda text: text + "Total,\nExported on Monday\n```\n",
    "pasted twice": lambda text: text + text.lstrip("\ufeff"),
    "pandas": lambda text: text.replace(",6101,", ",6101.0,"),
    "guarded zeros": lambda text: text.replace(",000731", ',="000731"'),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("roster", ROSTERS)
def test_habits_change_nothing(desk, roster, habit):
    clean = people(desk, roster())
    assert [person.first[:6] for person in clean] == ["Simulé", "Simula", "Simula"]
    assert people(desk, HABITS[habit](roster())) == clean


def test_canvas_rows_that_are_not_students(desk):
    ids = {"username": "simalpha", "number": "000731", "canvas": "6101"}
    assert people(desk, canvas_roster([ALPHA])) == [Person("Simulée", "Álpha", ids)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row of column titles"),
        ("Vorname,Nachname\nSimulated,One\n", "no row of column titles"),
        ("id,email\n", "lists no students"),
        ("id,name\n1,Simulated One\n1,Simulated Two\n", "line 3 has '1', as line 2"),
        ("id,name\n1.00201E+11,Simulated One\n", "line 2: a spreadsheet rounded"),
        ("name,id\nOne, Simulated,1\n", "line 2 has more cells"),
        ("id,name\n,Simulated One\n", "line 2: Simulated One has no id"),
    ],
)
def test_faults_are_named(desk, text, message):
    with pytest.raises(Refusal, match=message):
        people(desk, text)


def test_another_encoding_is_named(desk):
    (path := desk.csv("")).write_text(canvas_roster(), "cp1252")
    with pytest.raises(Refusal, match="CSV UTF-8"):
        read_roster(path, "hw")


def test_zeros_that_a_spreadsheet_dropped_are_remembered(tiny, desk):
    collect(tiny, "hw", None, desk.csv(canvas_roster()))
    result = collect(tiny, "hw", None, desk.csv(canvas_roster().replace(",000731", ",731")))
    assert result.classlist.people["simalpha"].ids["number"] == "000731"


def test_an_id_cannot_pass_to_another_person(tiny, desk):
    collect(tiny, "hw", None, desk.csv(f"id,name,email\n1,{ALPHA.name},{ALPHA.email}\n"))
    with pytest.raises(Refusal, match=f"belongs to 1 \\({ALPHA.name}"):
        collect(tiny, "hw", None, desk.csv(f"id,name,email\n1,{BETA.name},{BETA.email}\n"))


def test_a_student_added_by_a_ta_meets_a_later_roster(tiny, desk):
    download, roster = desk.zip({brightspace(BETA): work()}), desk.csv(brightspace_roster([ALPHA]))
    collect(tiny, "hw", download, roster, {brightspace(BETA): "new:late-joiner"})
    result = collect(tiny, "hw", None, desk.csv(brightspace_roster((ALPHA, BETA))))
    assert result.classlist.enrolled == ["simalpha", "late-joiner"]


def test_a_later_roster_is_not_matched_to_one_of_two_namesakes(tiny, desk):
    (known,) = collect(tiny, "hw", desk.zip({brightspace(BETA): work()})).changed
    result = collect(tiny, "hw", None, desk.csv(brightspace_roster((BETA, TWIN))))
    assert known not in result.classlist.enrolled
