import shutil

import pytest
from helpers import example_course, nbassay

from nbassay.course.folder import Course


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Shared by all tests: copy it, never change it."""
    course = example_course(tmp_path_factory.mktemp("released") / "course")
    nbassay(course, "release")
    return course


@pytest.fixture
def course(released, tmp_path):
    """A course of the test's own, with the `nbassay new` scaffold released as `example`."""
    return Course.find(shutil.copytree(released.root, tmp_path / "course"))
