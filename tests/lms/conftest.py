import shutil

import pytest
import tiny_course
from lms_downloads import Desk

from nbassay.course.folder import Course


@pytest.fixture(scope="session")
def empty_course(tmp_path_factory):
    settings = 'c.Course.time_zone = "America/Chicago"'
    return tiny_course.make_course(tmp_path_factory.mktemp("empty"), settings)


@pytest.fixture
def tiny(empty_course, tmp_path):
    return Course.find(shutil.copytree(empty_course.root, tmp_path / "tiny"))


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path / "desk")
