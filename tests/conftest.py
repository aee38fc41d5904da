import pytest
from helpers import copy_of, example_course, nbassay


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
