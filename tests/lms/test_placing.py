"""Whose each file is."""

import shutil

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
    tree,
    work,
)

from nbassay.errors import Refusal
from nbassay.intake.lms.collect import collect
from nbassay.intake.lms.ledger import NOBODY


@pytest.fixture
def two(tiny):
    """A course with the assignments hw and lab."""
    shutil.copytree(tiny.root / "source/hw", tiny.root / "source/lab")
    return tiny


def notebook_of(course, student, assignment="hw"):
    (path,) = course.submitted(student, assignment).rglob("*.ipynb")
    return path.read_text()


def test_namesakes_wait_for_a_ta_who_decides_once(two, desk):
    download = desk.zip({brightspace(BETA): work("b"), brightspace(TWIN): work("t")})
    result = collect(two, "hw", download, desk.csv(brightspace_roster((BETA, TWIN))))
    assert two.students("hw") == []
    (first, why), (second, _) = result.unplaced
    assert "simbeta" in why and "simtwin" in why

    collect(two, "hw", decisions={first.code: "simbeta", second.origin.label: TWIN.email})
    assert collect(two, "hw", download).unplaced == []
    assert (notebook_of(two, "simbeta"), notebook_of(two, "simtwin")) == (work("b"), work("t"))
    assert collect(two, "lab", desk.zip({brightspace(TWIN, item=55002): "x"})).changed == [
        "simtwin"
    ]


def test_the_email_inside_tells_namesakes_apart(tiny, desk):
    files = {brightspace(who): work(name=who.name, email=who.email) for who in (BETA, TWIN)}
    collect(tiny, "hw", desk.zip(files), desk.csv(brightspace_roster((BETA, TWIN))))
    assert notebook_of(tiny, "simtwin") == files[brightspace(TWIN)]
    assert notebook_of(tiny, "simbeta") == files[brightspace(BETA)]


@pytest.mark.parametrize("roster", [(BETA,), (BETA, TWIN)])
def test_two_senders_never_become_one_student(tiny, desk, roster):
    files = {brightspace(who): work(email=BETA.email) for who in (BETA, TWIN)}
    result = collect(tiny, "hw", desk.zip(files), desk.csv(brightspace_roster(roster)))
    assert (len(result.unplaced), result.changed) == (2, [])


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_copied_identity_cell_does_not_outweigh_the_lms(tiny, desk, system):
    name, roster = SYSTEMS[system]
    copied = work(name=DELTA.name, email=DELTA.email)
    download = desk.zip({name(ALPHA): copied, name(BETA): copied})
    result = collect(tiny, "hw", download, desk.csv(roster((ALPHA, DELTA))))
    assert result.changed == ["simalpha"]
    assert "that of simdelta" in result.notes["simalpha"][0]
    assert "not on the roster" in result.unplaced[0][1]


@pytest.mark.parametrize("last", ["van Delta Prime", "simdelta"])
def test_part_of_a_name_is_not_enough(tiny, desk, last):
    download = desk.zip({brightspace(DELTA._replace(first="Other Simulated", last=last)): work()})
    assert collect(tiny, "hw", download, desk.csv(brightspace_roster())).changed == []


def test_a_nickname_is_placed_with_the_email_inside(tiny, desk):
    download = desk.zip({brightspace(ALPHA._replace(first="Sim")): work(email=ALPHA.email)})
    assert collect(tiny, "hw", download, desk.csv(brightspace_roster())).changed == ["simalpha"]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("simalpha.ipynb", work()),
        ("hw_000731_final.ipynb", work()),
        ("ALPHA, Simulee - hw (1).ipynb", work()),
        ("simalpha_2027_02_05_hw.ipynb", work()),
        ("simalpha@example.edu/hw.ipynb", work()),
        ("simalpha/hw/hw.ipynb", work()),
        ("Untitled3.ipynb", work(email="<SimAlpha@Example.edu>")),
        ("hw.ipynb", "\ufeff" + work(name="\n_simulee alpha_", email="private@example.org")),
    ],
)
def test_a_folder_of_notebooks(tiny, desk, path, content):
    download = desk.folder({f"inbox/{path}": content, "inbox/simbeta.ipynb": work()})
    result = collect(tiny, "hw", download, desk.csv(brightspace_roster()))
    assert (result.changed, result.unplaced) == (["simalpha", "simbeta"], [])
    assert notebook_of(tiny, "simalpha") == content


@pytest.mark.parametrize(
    "files",
    [
        {"hw.ipynb": work()},
        {"hw.ipynb": "{"},
        {"hw.ipynb": '{"cells": [7]}'},
        {"simalpha.ipynb": work(email=BETA.email)},
        {"hw.ipynb": work(name=ALPHA.name, email=BETA.email)},
        {"simalpha and simbeta.ipynb": work()},
        {"a.ipynb": work("a", email=BETA.email), "b.ipynb": work("b", email=BETA.email)},
    ],
)
def test_doubtful_files_are_kept_and_not_placed(tiny, desk, files):
    result = collect(tiny, "hw", desk.folder(files), desk.csv(brightspace_roster()))
    assert ([upload.origin.label for upload, _ in result.unplaced], result.changed) == (
        [*files],
        [],
    )
    assert sorted(tree(tiny.root / "collected/hw/attempts").values()) == [
        content.encode() for content in files.values()
    ]


def test_two_notebooks_in_no_order_both_go_to_the_grader(tiny, desk):
    files = {"simalpha/hw.ipynb": "one", "simalpha v2/hw.ipynb": "two"}
    collect(tiny, "hw", desk.folder(files), desk.csv(brightspace_roster()))
    assert sorted(tree(tiny.submitted("simalpha", "hw")).values()) == [b"one", b"two"]


def test_a_decision_covers_that_file_and_not_the_next_of_its_name(tiny, desk):
    roster, decision = desk.csv(brightspace_roster()), {"hw.ipynb": "simalpha"}
    collect(tiny, "hw", desk.folder({"hw.ipynb": "one"}) / "hw.ipynb", roster, decision)
    assert len(collect(tiny, "hw", desk.folder({"hw.ipynb": "two"})).unplaced) == 1
    assert notebook_of(tiny, "simalpha") == "one"


def test_a_wrong_decision_can_be_undone(tiny, desk):
    roster, decision = desk.csv(brightspace_roster()), {"hw.ipynb": "simalpha"}
    collect(tiny, "hw", desk.folder({"hw.ipynb": "x"}), roster, decision)
    collect(tiny, "hw", decisions={"hw.ipynb": "new:visitor"})
    assert tiny.students("hw") == ["visitor"]
    assert collect(tiny, "hw", decisions={"hw.ipynb": NOBODY}).unplaced == []
    assert tiny.students("hw") == []


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ({"hw.ipynb": "simalhpa"}, "Did you mean simalpha"),
        ({"hw.ipynb": "new:../x"}, "cannot name a folder"),
        ({"other.ipynb": "simalpha"}, r"names no collected files.*\(hw.ipynb\)"),
    ],
)
def test_a_mistyped_decision(tiny, desk, decision, message):
    collect(tiny, "hw", desk.folder({"hw.ipynb": "x"}), desk.csv(brightspace_roster()))
    with pytest.raises(Refusal, match=message):
        collect(tiny, "hw", decisions=decision)


@pytest.mark.parametrize("system", SYSTEMS)
def test_ids_stay_when_a_roster_comes_later(two, desk, system):
    name, roster = SYSTEMS[system]
    ids = collect(two, "hw", desk.zip({name(who): work() for who in CLASS})).changed
    other = {} if system == "canvas" else {"item": 4444}
    lab = desk.zip({name(who, **other): work(release="lab") for who in CLASS})
    listed = desk.csv(roster(item=4444) if system == "moodle" else roster())
    assert len(ids) == 3
    assert collect(two, "lab", lab, listed).changed == ids


@pytest.mark.parametrize("roster", [canvas_roster, moodle_roster, moodle_gradebook])
def test_ids_stay_when_a_name_or_the_kind_of_roster_changes(tiny, desk, roster):
    collect(tiny, "hw", None, desk.csv(brightspace_roster()))
    people = (TWIN, DELTA, BETA, ALPHA._replace(last="Renamed"))
    result = collect(tiny, "hw", None, desk.csv(roster(people)))
    assert result.classlist.enrolled == ["simtwin", "simdelta", "simbeta", "simalpha"]


def test_ids_are_safe_and_distinct(tiny, desk):
    logins = ["../../etc", "CON", "sim@a.example", "SIM@b.example", "模拟", "-rf *"]
    people = [BETA._replace(username=u, number=f"9{n}", user=n) for n, u in enumerate(logins, 1)]
    download = desk.zip({canvas(who): work() for who in people})
    result = collect(tiny, "hw", download, desk.csv(canvas_roster(people)))
    assert result.classlist.enrolled == ["etc", "student", "sim", "SIM-2", "student-2", "rf"]
    assert len(tiny.students("hw")) == 6


def test_without_a_roster_names_come_from_the_folder(tiny, desk):
    files = {
        "sim/hw.ipynb": work(email=ALPHA.email),
        "sim_two/hw.ipynb": work(email=ALPHA.email),
        "simulated_1.ipynb": work(),
        "simulated_2_hw (1).ipynb": work(),
        "Copy of hw.ipynb": work(email=BETA.email),
        "hw2 final.ipynb": work(),
    }
    result = collect(tiny, "hw", desk.folder(files))
    assert result.changed == ["sim", "sim_two", "simbeta", "simulated-1", "simulated-2"]
    assert [upload.origin.label for upload, _ in result.unplaced] == ["hw2 final.ipynb"]


def test_anonymous_grading(two, desk):
    download = desk.zip({"LATE_anon_x7Kq2_880_hw.ipynb": work(email=ALPHA.email)})
    assert collect(two, "hw", download, desk.csv(canvas_roster())).changed == ["simalpha"]
    blind = desk.csv("Identifier,Grade,Last modified (grade)\nParticipant 77,,-\n")
    download = desk.zip({"Participant_77_assignsubmission_file/lab.ipynb": work()})
    assert collect(two, "lab", download, blind).changed == ["participant-77"]


def test_another_assignments_worksheet_places_nothing_until_the_right_one_comes(tiny, desk):
    wrong = desk.csv(moodle_roster(item=4))
    assert collect(tiny, "hw", desk.zip({moodle(ALPHA): work()}), wrong).changed == []
    assert collect(tiny, "hw", None, desk.csv(moodle_roster())).changed == ["simalpha"]


@pytest.mark.parametrize("inner", [brightspace, canvas, moodle])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_file_named_like_another_students_download_stays_with_its_sender(
    tiny, desk, system, inner
):
    name, roster = SYSTEMS[system]
    file = inner(BETA).replace("/", " - " if inner is brightspace else "_")
    result = collect(tiny, "hw", desk.zip({name(ALPHA, file): work()}), desk.csv(roster()))
    assert result.changed == ["simalpha"]
