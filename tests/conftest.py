import os

import pytest
from helpers import copy_of, example_course, nbassay


@pytest.fixture(scope="module", autouse=True)
def one_core(request):
    """Other test processes fill the other cores, so a command's second worker would only cost its
    start-up. A module that sets ALL_CORES keeps them."""
    worker = os.environ.get("PYTEST_XDIST_WORKER")
    cores = sorted(os.sched_getaffinity(0))
    if worker and not getattr(request.module, "ALL_CORES", False):
        os.sched_setaffinity(0, {cores[int(worker.removeprefix("gw")) % len(cores)]})
    yield
    os.sched_setaffinity(0, cores)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Shared by all tests: copy it, never change it."""
    course = example_course(tmp_path_factory.mktemp("released") / "course")
    nbassay(course, "release")
    return course


@pytest.fixture
def course(released, tmp_path):
    """A course of the test's own, with the `nbassay new` scaffold released as `example`."""
    return copy_of(released, tmp_path / "course")
