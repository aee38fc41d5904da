"""From a download or nbgrader's exchange to grades and feedback, by the real commands."""

import csv
import json
import multiprocessing
import os
import sys
import zipfile
from pathlib import Path

import pytest
from helpers import EXAMPLE, nbassay, solution
from lms_downloads import ALPHA, BETA, DELTA, SYSTEMS
from nbgrader.apps.nbgraderapp import main as nbgrader_main
from tiny_course import configure, mark

from nbassay.cli import main as nbassay_main
from nbassay.course.assignment import Assignment


def run(main, folder, *arguments):
    """A command's own entry point in a fork, which saves seconds of imports. Gives its status."""

    def command():
        os.chdir(folder)
        os.environ["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"  # nbgrader runs alembic
        sys.argv = ["command", *map(str, arguments)]
        main()

    process = multiprocessing.get_context("fork").Process(target=command)
    process.start()
    process.join()
    return process.exitcode


def ours(course, *arguments):
    return run(nbassay_main, course.root, *arguments)


def nbgrader(folder, command):
    assert run(nbgrader_main, folder, command, EXAMPLE) == 0


def mark_written_parts(course, student):
    """Gives them full marks, and returns the assignment's maximum."""
    parts = Assignment.load(course, EXAMPLE).parts
    for part in parts:
        if not part.automatic:
            mark(course, student, part.id, part.points, "Well argued", assignment=EXAMPLE)
    return sum(part.points for part in parts)


@pytest.mark.parametrize(
    ("system", "column", "grade"),
    # One day late where the system gives the time.
    [("brightspace", 2, "9"), ("canvas", 5, "10"), ("moodle", 4, "9")],
)
def test_a_download_is_collected_graded_and_exported(course, desk, capfd, system, column, grade):
    name, roster = SYSTEMS[system]
    configure(course, 'c.Course.deadlines = {"example": "2027-02-05 12:00"}')
    files = {
        name(ALPHA, "my work.ipynb"): json.dumps(solution(course)),
        name(BETA, "example.ipynb"): course.release(EXAMPLE).read_text(),
        name(DELTA, "example.pdf"): "%PDF-1.7",
    }
    listed = desk.csv(roster().replace("HW", "Example"))
    assert ours(course, "collect", EXAMPLE, desk.zip(files), "--roster", listed) == 0
    nbassay(course, "autograde", EXAMPLE, check=False)

    assert ours(course, "export", EXAMPLE, "--to", system) == 1
    refusal = capfd.readouterr().err
    assert "simalpha" in refusal and "simdelta" in refusal
    mark_written_parts(course, "simalpha")
    assert ours(course, "export", EXAMPLE, "--to", system, "--leave-blank") == 0

    lines = (course.root / f"exports/example-{system}.csv").read_text("utf-8-sig").splitlines()
    assert [row[column] for row in csv.reader(lines[-3:])] == [grade, "0", ""]
    with zipfile.ZipFile(course.root / f"exports/example-{system}-feedback.zip") as archive:
        pages = [name(who, "example-feedback.html") for who in (ALPHA, BETA)]
        assert sorted(archive.namelist()) == sorted(pages)
        assert b"Well argued" in archive.read(pages[0])


def test_the_command_lists_what_a_ta_must_decide(tiny, desk):
    download, roster = desk.folder({"whose=.ipynb": "{}"}), desk.csv(SYSTEMS["canvas"][1]())
    listing = nbassay(tiny, "collect", "hw", download, "--roster", roster).stdout
    assert f"Missing (3): simalpha ({ALPHA.name})" in listing and "whose=.ipynb" in listing
    listing = nbassay(tiny, "collect", "hw", "--assign", "whose=.ipynb=000731").stdout
    assert "Missing (2): simbeta" in listing and "whose" not in listing


def test_nbgraders_exchange(course, tmp_path):
    home, exchange = tmp_path / "student", tmp_path / "exchange"
    home.mkdir()
    exchange.mkdir()
    exchange.chmod(0o777)
    settings = f"""
c.CourseDirectory.course_id = "simulated"
c.Exchange.root = {str(exchange)!r}
c.Exchange.cache = {str(tmp_path / "cache")!r}
"""
    course = configure(course, settings)
    (home / "nbgrader_config.py").write_text(f"c = get_config()\n{settings}")

    nbgrader(course.root, "release_assignment")
    nbgrader(home, "fetch_assignment")
    fetched = home / EXAMPLE / "example.ipynb"
    assert [*fetched.parent.iterdir()] == [fetched]
    assert fetched.read_bytes() == course.release(EXAMPLE).read_bytes()
    fetched.write_text(json.dumps(solution(course)))
    nbgrader(home, "submit")
    nbgrader(course.root, "collect")

    (student,) = os.listdir(course.root / "submitted")  # the user who runs the test
    nbassay(course, "autograde", EXAMPLE)
    maximum = mark_written_parts(course, student)
    assert ours(course, "feedback", EXAMPLE) == 0
    nbgrader(course.root, "release_feedback")
    nbgrader(home, "fetch_feedback")
    (page,) = home.glob("example/feedback/*/example.html")
    assert "Well argued" in page.read_text() and "Other files" not in page.read_text()

    assert ours(course, "export", EXAMPLE, "--to", "csv", "--output", tmp_path / "grades.csv") == 0
    (row,) = csv.DictReader((tmp_path / "grades.csv").read_text("utf-8-sig").splitlines())
    assert float(row["grade"]) == maximum and row["submitted"]
