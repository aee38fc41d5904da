import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from helpers import SHARED, example_course, nbassay

from nbassay.course.data import use_data
from nbassay.course.scaffold import init_course, new_assignment
from nbassay.errors import Refusal


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ('c.Course.timezone = "UTC"', "c.Course.timezone is not a setting. Did you mean time_zone"),
        ('c.Course.time_zone = "America/Chigaco"', "Did you mean America/Chicago"),
        ('c.Course.deadlines = {"exampel": None}', "Did you mean example"),
        ('c.Course.deadlines = {"example": "5/2/27"}', "Write it like"),
        ("c.Limits.cell_seconds = -1", "c.Limits.cell_seconds cannot be -1"),
        ("c.Limit.cell_seconds = 1", "Did you mean Limits"),
        ('c.CourseDirectory.db_ulr = "sqlite://"', "db_ulr is not a setting. Did you mean db_url"),
        ("c.Course.title = Untitled", "line 2: NameError"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, setting, message):
    with pytest.raises(Refusal, match=message):
        example_course(tmp_path, setting)


def test_nbgrader_s_rarer_settings_are_accepted(tmp_path):
    settings = "c.CourseDirectory.ignore = []\nc.Exchange.path_includes_course = True"
    course = example_course(tmp_path, f"{settings}\nc.ExecutePreprocessor.timeout = 5")
    assert course.settings.config.ExecutePreprocessor.timeout == 5


def test_outside_a_course_a_command_says_what_to_do(tmp_path):
    refused = nbassay(tmp_path, "release", check=False)
    assert refused.returncode == 1 and "nbassay init" in refused.stderr


def test_init_and_new_overwrite_nothing(tmp_path):
    course = init_course(tmp_path)
    assert course.assignments == ["bayesian_strength", "cross_validation", "loss_and_leakage"]
    with pytest.raises(Refusal, match="not empty"):
        init_course(tmp_path)
    for name in ("cross_validation", "../outside"):
        with pytest.raises(Refusal):
            new_assignment(course, name)


def test_a_seed_chooses_the_simulated_curve(tmp_path):
    course = init_course(tmp_path)
    shipped = (course.data / "stress_strain.txt").read_bytes()
    assert use_data(course, "simulated", None, 2).read_bytes() != shipped
    assert use_data(course, "simulated", None, None).read_bytes() == shipped


def test_only_the_pinned_curve_is_taken_as_the_real_one(tmp_path):
    course = init_course(tmp_path / "course")
    with pytest.raises(Refusal, match="SHA-256"):
        use_data(course, "md", course.data / "stress_strain.txt", None)
    if not SHARED.exists():
        pytest.skip("the real curve is not here")
    real = (SHARED / "data/md_stress_strain.txt").read_bytes()
    (tmp_path / "saved.txt").write_bytes(b"\xef\xbb\xbf" + real.replace(b"\n", b"\r\n"))
    assert use_data(course, "md", tmp_path / "saved.txt", None).read_bytes() == real


def test_a_download_is_verified(tmp_path):
    course = example_course(tmp_path / "course")
    course.data.mkdir()
    (tmp_path / "served.txt").write_text("1 2")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        source = {"file": "a.txt", "description": "", "sha256": hashlib.sha256(b"1 2").hexdigest()}
        source["url"] = f"http://127.0.0.1:{server.server_port}/served.txt"
        (course.data / "sources.py").write_text(f"SOURCES = {{'real': {source!r}}}")
        assert use_data(course, "real", None, None).read_text() == "1 2"
        (tmp_path / "served.txt").write_text("1 3")
        with pytest.raises(Refusal, match="--from FILE"):
            use_data(course, "real", None, None)
        server.shutdown()
    assert (course.data / "a.txt").read_text() == "1 2"
