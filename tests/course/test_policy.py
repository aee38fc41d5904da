from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from tiny_course import NAME, hand_in, make_course

from nbassay.course.policy import Timing, read_time, timing_of, unknown_students

CHICAGO = "c.Course.time_zone = 'America/Chicago'\n"


def timing(tmp_path, deadline, at, settings=""):
    course = make_course(
        tmp_path, f"{CHICAGO}c.Course.deadlines = {{'hw': {deadline!r}}}\n{settings}"
    )
    hand_in(course, "ada", at=at)
    return timing_of(course, NAME, "ada")


@pytest.mark.parametrize(
    ("deadline", "at", "days"),
    [
        ("2027-02-05 23:00", "2027-02-06 05:15:00 UTC", 0),  # the last moment of grace
        ("2027-02-05 23:00", "2027-02-06 05:15:01 UTC", 1),
        ("2027-02-05 23:00", "2027-02-07 05:15:00 UTC", 1),
        ("2027-02-05 23:00", "2027-02-07 05:15:01 UTC", 2),
        ("2027-07-05 23:00", "2027-07-06 04:16:00 UTC", 1),  # summer time
        ("2027-03-13 23:00", "2027-03-14 23:15:00 CDT", 1),  # a day of 23 hours
        ("2027-03-13 23:00", "2027-03-14 23:16:00 CDT", 2),
        ("2027-11-06 23:00", "2027-11-07 23:15:00 CST", 1),  # and of 25
        ("2027-11-06 23:00", "2027-11-07 23:16:00 CST", 2),
        ("2027-03-14 01:55", "2027-03-14 03:05:00 CDT", 0),  # ten minutes later
        ("2027-11-07 01:30-05:00", "2027-11-07 01:20:00 CST", 1),  # fifty minutes later
        (None, "2030-01-01 00:00:00 UTC", 0),
        ("2020-01-01", None, 0),
    ],
)
def test_days_late(tmp_path, deadline, at, days):
    found = timing(tmp_path, deadline, at)
    assert (found.days_late, found.share, found.note) == (days, days / 10, "")


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-06 05:00:00.000000 UTC",
        " 2027-02-06 05:00 utc\r\n",
        "2027-02-06T05:00:00Z",
        "2027-02-06 05:00:00 GMT",
        "2027-02-05T23:00:00-06:00",
        "2027-02-05 23:00:00 -0600",
        "2027-02-05 23:00:00 CST",
        "2027-02-05 21:00:00 America/Los_Angeles",
    ],
)
def test_spellings_of_one_time(text):
    assert read_time(text, ZoneInfo("America/Chicago")) == datetime(2027, 2, 6, 5, tzinfo=UTC)


@pytest.mark.parametrize("at", ["\n", "Friday", "2027-03-01 10:00 IST", "2027-03-01 10:00:00"])
def test_an_unclear_time_is_named_and_never_late(tmp_path, at):
    found = timing(tmp_path, "2027-02-05", at)
    assert (found.submitted, found.share) == (None, 0)
    assert "submitted/ada/hw/timestamp.txt" in found.note


@pytest.mark.parametrize(("own", "days"), [("2027-02-08", 0), ("2027-02-07", 1), ("2027-02-01", 3)])
def test_an_extension_only_ever_helps(tmp_path, own, days):
    extension = f"c.Course.extensions = {{'hw': {{'ada': {own!r}}}}}"
    assert timing(tmp_path, "2027-02-05", "2027-02-08 12:00 CST", extension).days_late == days


def test_the_penalty_is_capped_and_takes_no_one_below_zero(tmp_path):
    capped = timing(tmp_path, "2027-02-05", "2027-03-01 12:00 CST", "c.LatePolicy.max_percent = 50")
    assert capped.penalty(score=18, maximum=20) == 10
    assert Timing(share=0.3).penalty(score=2, maximum=20) == 2


def test_an_id_that_matches_nobody_is_named(tmp_path):
    settings = "c.Course.excused = {'hw': ['ada', 'zed']}\n"
    settings += "c.Course.extensions = {'hw': {'Ada': '2027-02-05'}}"
    extension, excusal = unknown_students(make_course(tmp_path, settings).settings, NAME, {"ada"})
    assert "extensions['hw'] names 'Ada'" in extension and "Did you mean ada?" in extension
    assert "excused['hw'] names 'zed'" in excusal
