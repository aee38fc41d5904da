"""A collect that is killed, runs out of disk or meets another."""

import errno
import itertools
import os
import random
import resource
import shutil
import signal
import sys

import pytest
from lms_downloads import ALPHA, BETA, DELTA, brightspace, brightspace_roster, tree, work
from tiny_course import hand_in

from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.gradebook.book import Gradebook
from nbassay.intake.lms.collect import collect
from nbassay.intake.lms.ledger import Ledger

CHANGES = {"os.rename", "os.mkdir", "os.remove", "os.rmdir", "sqlite3.connect"}
FINISHED, STOPPED = 0, 1


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def in_child(prepare, *arguments):
    if not (pid := os.fork()):
        try:
            prepare()
            collect(*arguments)
            os._exit(FINISHED)
        finally:
            os._exit(STOPPED)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def before_each_change(action):
    def hook(event, arguments):
        if event in CHANGES or (event == "open" and "w" in str(arguments[1])):
            action()

    return lambda: sys.addaudithook(hook)


def at_change(number, fault):
    count = itertools.count()
    return before_each_change(lambda: next(count) >= number and fault())


def copy(course, name):
    return Course.find(shutil.copytree(course.root, course.root.with_name(name)))


def state(course):
    with Gradebook.open(course) as book:
        return tree(course.root / "submitted"), tree(course.root / "collected"), book.students()


@pytest.fixture
def second_download(tiny, desk):
    """Replaces a clean folder and one that a TA mended, adds a student and withdraws another."""
    first = {brightspace(ALPHA): work(), brightspace(BETA): work(), "stray.ipynb": work()}
    roster = desk.csv(brightspace_roster((ALPHA, BETA)))
    collect(tiny, "hw", desk.zip(first), roster, {"stray.ipynb": "new:visitor"})
    hand_in(tiny, "simbeta", "mended")
    second = {
        brightspace(who, file, "Feb 6, 2027 100 PM"): work(who.username * 500)
        for who in (ALPHA, BETA, DELTA)
        for file in ("hw.ipynb", "notes.txt")
    }
    return "hw", desk.zip(second), desk.csv(brightspace_roster()), {"stray.ipynb": ""}


@pytest.mark.parametrize("fault", [kill, fill_disk])
def test_a_fault_at_20_seeded_points(tiny, second_download, tmp_path, fault):
    undisturbed, tally = copy(tiny, "undisturbed"), os.open(tmp_path / "n", os.O_CREAT | os.O_RDWR)
    counting = before_each_change(lambda: os.write(tally, b"."))
    assert in_child(counting, undisturbed, *second_download) == FINISHED
    expected, changes = state(undisturbed), os.fstat(tally).st_size
    os.close(tally)

    for point in random.Random(fault.__name__).sample(range(changes - 5), 20):
        course = copy(tiny, f"stopped at {point}")
        assert in_child(at_change(point, fault), course, *second_download) != FINISHED
        for student in ("simalpha", "simbeta", "simdelta", "visitor"):
            old, new, now = (tree(c.submitted(student, "hw")) for c in (tiny, undisturbed, course))
            assert now in (old, new, {}), point
            assert now in (old, new) or Ledger.load(course, "hw").unfinished, point
        collect(course, *second_download)
        assert state(course) == expected, point


@pytest.mark.parametrize("size", [0, 1000, 4500])
def test_writes_that_stop_halfway(tiny, second_download, size):
    undisturbed = copy(tiny, "undisturbed")
    collect(undisturbed, *second_download)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    assert in_child(limit, tiny, *second_download) == STOPPED
    collect(tiny, *second_download)
    assert state(tiny) == state(undisturbed)


def test_two_tas_at_once(tiny, second_download):
    before = state(tiny)
    with tiny.locked("hw"), pytest.raises(Refusal, match="Another nbassay command"):
        collect(tiny, *second_download)
    assert state(tiny) == before
