"""The real `nbassay autograde`, killed, short of disk, and started twice."""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import EXAMPLE, nbassay, solution, submit
from sqlalchemy import Engine, event
from tiny_course import mark

from nbassay.course.folder import Course
from nbassay.gradebook.book import Gradebook
from nbassay.gradebook.slots import read_slots
from nbassay.grading import autograde as grading
from nbassay.reports.standings import State, standings

AUTOGRADE = ["autograde", EXAMPLE, "--jobs", "1"]
ATTEMPTS = {  # no two share a score in either part, so a mixture of two results shows
    "right": {},
    "wrong": {"error_answer": "def rmse(a, b): return 1.0", "fit_answer": "slope = fit_rmse = 1.0"},
}
SCORES = {"right": (3, 3), "wrong": (0, 0)}
STUDENTS = ["ada", "bo", "cy"]

STEPS = range(1, 50)  # a regrade of these students makes a few more changes than this


def hand_in(course, attempts):
    for student, attempt in attempts.items():
        submit(course, student, solution(course, **ATTEMPTS[attempt]))


@pytest.fixture(scope="module")
def marked_once(released, tmp_path_factory):
    course = copy_of(released, tmp_path_factory.mktemp("marked") / "course")
    attempts = dict(zip(STUDENTS, ["right", "wrong", "right"], strict=True))
    hand_in(course, attempts)
    nbassay(course, *AUTOGRADE)
    for student in STUDENTS:
        mark(course, student, "meaning", 2, "Fair.", EXAMPLE)
    assert unfinished(course, attempts) == []  # these are the scores of an undisturbed run
    return course


@pytest.fixture
def marked(marked_once, tmp_path):
    return copy_of(marked_once, tmp_path / "course")


def unfinished(course, attempts):
    """Checks that the gradebook is consistent, and names those whom it knows to be out of date."""
    with Gradebook.open(course) as book, book.reading() as db:
        assert db.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        slots = {(slot.student, slot.part): slot for slot in read_slots(db, EXAMPLE)}
    found = standings(course, EXAMPLE).students
    for student, attempt in attempts.items():
        assert (slots[student, "error"].auto, slots[student, "fit"].auto) in SCORES.values()
        assert (slots[student, "meaning"].manual, slots[student, "meaning"].comment) == (2, "Fair.")
        if found[student].state is not State.STALE:
            assert found[student].total == sum(SCORES[attempt]) + 2
    return [student for student in STUDENTS if found[student].state is State.STALE]


def resubmit_all(course):
    """Each student hands in the attempt for which the gradebook does not hold the scores."""
    with Gradebook.open(course) as book, book.reading() as db:
        slots = read_slots(db, EXAMPLE, part="fit")
    attempts = {slot.student: "wrong" if slot.auto else "right" for slot in slots}
    hand_in(course, attempts)
    return attempts


def grade_until_killed(course, last):
    """Dies at that numbered change to a file or to the database."""
    count = itertools.count(1)

    def step(changes=True):
        if changes and next(count) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(lambda name, _: step(name in ("os.rename", "os.remove")))
    event.listen(Engine, "after_cursor_execute", lambda *a: step(a[2][:6] in ("INSERT", "UPDATE")))
    event.listen(Engine, "commit", lambda _: step())
    grading.autograde(course, EXAMPLE, grading.Options())


def copy_of(course, folder):
    return Course.find(shutil.copytree(course.root, folder))


def test_after_each_of_twenty_kills_the_next_run_gives_the_undisturbed_marks(
    marked, tmp_path, monkeypatch
):
    attempts = resubmit_all(marked)
    compute, known = grading._outcomes, {}

    def replayed(course, name, paper, students, options):
        """Workers write neither results nor marks, so they need only run once."""
        if not known:
            known.update(compute(course, name, paper, students, grading.Options(jobs=1)))
        return [(student, known[student]) for student in students]

    monkeypatch.setattr(grading, "_outcomes", replayed)
    undisturbed = copy_of(marked, tmp_path / "undisturbed")
    grading.autograde(undisturbed, EXAMPLE, grading.Options())
    assert unfinished(undisturbed, attempts) == []

    left = set()
    for step in random.Random(5).sample(STEPS, 20):
        course = copy_of(marked, tmp_path / str(step))
        run = multiprocessing.get_context("fork").Process(
            target=grade_until_killed, args=(course, step)
        )
        run.start()
        run.join()
        assert run.exitcode == -signal.SIGKILL
        stale = unfinished(course, attempts)
        left.add(len(stale))
        assert grading.autograde(course, EXAMPLE, grading.Options()).graded == stale
        assert standings(course, EXAMPLE) == standings(undisturbed, EXAMPLE)
    assert left >= {1, 2, 3}  # the kills fell on every student


def test_killing_the_command_ends_its_workers_and_frees_the_assignment(marked):
    attempts = resubmit_all(marked)
    command = [sys.executable, "-m", "nbassay", *AUTOGRADE]
    first = marked.autograded("ada", EXAMPLE) / "example.ipynb"
    before = first.read_bytes()
    with subprocess.Popen(command, cwd=marked.root, stdout=subprocess.PIPE) as run:
        while run.poll() is None and first.read_bytes() == before:
            time.sleep(0.005)
        run.kill()
        run.communicate(timeout=60)  # the pipe stays open while any worker lives
    unfinished(marked, attempts)
    with marked.locked(EXAMPLE):
        pass


# In a mount namespace of its own: moves the course to a small disk with $2 KiB free, and back.
ON_A_FULL_DISK = """
set -e; course=$1 free=$2; shift 2
mount -t tmpfs -o size=16m tmpfs "$PWD"; cd "$PWD"
cp -a "$course" course
fallocate -l "$(( $(df -k --output=avail . | tail -1) - free ))k" ballast
code=0; (cd course && "$@") || code=$?
rm -r "$course"; cp -a course "$course"; exit $code
"""


def test_a_full_disk_is_named_and_the_next_run_finishes(marked, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("a small disk needs a mount namespace")
    (disk := tmp_path / "disk").mkdir()
    for free in (0, 24):
        attempts = resubmit_all(marked)
        script = ["sh", "-c", ON_A_FULL_DISK, "sh", marked.root, str(free)]
        command = [*private, *script, sys.executable, "-m", "nbassay", *AUTOGRADE]
        done = subprocess.run(command, cwd=disk, capture_output=True, text=True)
        assert done.returncode == 1 and "Free some space" in done.stderr, done.stderr
        assert "Traceback" not in done.stderr
        assert unfinished(marked, attempts)
    nbassay(marked, *AUTOGRADE)
    assert unfinished(marked, attempts) == []


def test_of_two_started_at_once_only_one_grades(marked):
    attempts = resubmit_all(marked)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: nbassay(marked, *AUTOGRADE, check=False), range(2)))
    idle, busy = sorted(runs, key=lambda run: "3 graded" in run.stdout)
    assert busy.returncode == 0 and "3 graded" in busy.stdout
    assert "Another nbassay command" in idle.stderr or "0 graded" in idle.stdout
    assert unfinished(marked, attempts) == []
