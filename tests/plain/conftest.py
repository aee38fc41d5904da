import shutil

import pytest
from plain_course import make_plain_course


@pytest.fixture(scope="session")
def plain_release(tmp_path_factory):
    root = tmp_path_factory.mktemp("plain")
    make_plain_course(root)
    return root


@pytest.fixture
def root(plain_release, tmp_path):
    return shutil.copytree(plain_release, tmp_path / "course")
