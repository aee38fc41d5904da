"""nbgrader's real command line and a real formgrader server, in one of our courses."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from nbgrader.apps import NbGraderAPI
from playwright.sync_api import expect, sync_playwright
from tiny_course import NAME, cell, configure, grade, hand_in, make_course, mark
from traitlets.config import PyFileConfigLoader

from nbassay.files import visible_files, write_atomically
from nbassay.reports.standings import State, standings
from nbassay.reports.status import status_of

PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
SCRIPT = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"


@pytest.fixture
def graded(tmp_path):
    (tmp_path / "exchange").mkdir()
    settings = f"""
c.Course.title = "Tiny"
c.CourseDirectory.course_id = "tiny"
c.Exchange.root = {str(tmp_path / "exchange")!r}
c.Exchange.cache = {str(tmp_path / "cache")!r}
"""
    course = make_course(tmp_path / "course", settings)
    grade(course, "ada", fit=1)
    write_atomically(course.feedback("ada", NAME) / f"{NAME}.html", "Our feedback")
    return course


@pytest.fixture
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def contents(course):
    return {path: path.read_bytes() for path in visible_files(course.root)}


def nbgrader_api(course):
    config = PyFileConfigLoader("nbgrader_config.py", str(course.root)).load_config()
    return NbGraderAPI(config=config)


def test_nbgrader_autograde_refuses_with_one_line_and_changes_nothing(graded):
    before = contents(graded)
    command = [sys.executable, "-m", "nbgrader", "autograde", NAME, "--force"]
    done = subprocess.run(command, cwd=graded.root, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "nbassay autograde hw" in line
    assert contents(graded) == before


@pytest.mark.parametrize("settings", ["", "this is not Python"])
@pytest.mark.parametrize(
    ("button", "arguments", "ours"),
    [
        ("autograde", [NAME, "ada"], "autograde"),
        ("generate_assignment", [NAME], "release"),
        ("generate_feedback", [NAME], "feedback"),
    ],
)
def test_buttons_refuse_even_when_the_settings_are_broken(
    graded, settings, button, arguments, ours
):
    with (graded.root / "course_config.py").open("a") as file:
        print(settings, file=file)
    before = contents(graded)
    outcome = getattr(nbgrader_api(graded), button)(*arguments)
    assert not outcome["success"] and f"nbassay {ours} hw" in outcome["log"]
    assert contents(graded) == before


def test_nbgrader_may_release_a_plain_assignment_but_not_grade_it(graded):
    master = graded.master("plain")
    write_atomically(master, graded.master(NAME).read_bytes())
    assert "nbgrader generate_assignment plain" in status_of(graded, "plain").next_step
    api = nbgrader_api(graded)
    assert not api.generate_assignment("*")["success"]
    assert api.generate_assignment("plain")["success"]
    assert "Hand out release/plain," in status_of(graded, "plain").next_step
    write_atomically(graded.submitted("ada", "plain") / master.name, master.read_bytes())
    assert "nbassay autograde plain" in api.autograde("plain", "ada")["log"]


def test_nbgrader_follows_our_settings_and_sees_graded_work(graded):
    hand_in(graded, "ada", at="2027-02-06 12:00:00.000000 UTC")
    graded = configure(graded, "c.Course.deadlines = {'hw': '2027-02-05 12:00'}")
    standings(graded, NAME)
    api = nbgrader_api(graded)
    assert api.release_assignment(NAME)["success"]
    released = graded.root.parent / "exchange" / "tiny" / "outbound" / NAME / f"{NAME}.ipynb"
    assert released.read_bytes() == graded.release(NAME).read_bytes()
    assert api.get_assignment(NAME)["duedate"] == "2027-02-05T12:00:00"
    (work,) = api.get_submissions(NAME)
    assert (work["student"], work["autograded"], work["score"]) == ("ada", True, 3)


@contextmanager
def formgrader(course, home):
    """Yields the address of a Jupyter server that serves the course, with its token."""
    folders = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("RUNTIME", "CONFIG", "DATA")}
    options = ["--allow-root", "--no-browser", "--ip=127.0.0.1", "--port=0"]
    command = [sys.executable, "-m", "jupyter_server", *options]
    with subprocess.Popen(command, cwd=course.root, env=os.environ | folders) as server:
        try:
            while not list(home.glob("jpserver-*-open.html")):  # written after the address
                assert server.poll() is None
                time.sleep(0.1)
            details = json.loads(next(home.glob("jpserver-*.json")).read_text())
            yield details["url"], details["token"]
        finally:
            server.terminate()


def test_a_ta_marks_in_formgrader_and_no_script_of_the_students_runs(graded, tmp_path, browser):
    mark(graded, "ada", "essay", 1)
    mark(graded, "ada", "error", 2)
    grade(graded, "ada", {"essay": "another", "error": "another"}, fit=1)
    assert standings(graded, NAME).counts == {State.FLAGGED: 1}
    path = graded.autograded("ada", NAME) / f"{NAME}.ipynb"
    notebook = json.loads(path.read_text())
    notebook["cells"][-1]["source"] = f"Since $x^2$ ![sketch](attachment:a.gif) {SCRIPT}"
    notebook["cells"][-1]["attachments"] = {"a.gif": {"image/gif": PIXEL}}
    shown = {"text/html": SCRIPT, "application/javascript": "window.ran = true"}
    notebook["cells"][1]["outputs"] = [
        {"output_type": "display_data", "metadata": {}, "data": {kind: text}}
        for kind, text in shown.items()
    ]
    notebook["cells"].append(cell("setup", "code", "pages_of_data = 1", locked=True))
    path.write_text(json.dumps(notebook))
    (work,) = nbgrader_api(graded).get_notebook_submissions(NAME, NAME)

    with formgrader(graded, tmp_path / "jupyter") as (address, token), browser.new_page() as page:
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.request.get(f"{address}lab?token={token}")  # sets the cookies, as opening Lab does
        page.goto(f"{address}formgrader/submissions/{work['id']}/")
        expect(page.locator("input#fit")).to_have_attribute("placeholder", "1")
        expect(page.locator(".nbgrader_cell math")).to_be_visible()
        expect(page.get_by_alt_text("sketch")).to_have_attribute("src", re.compile(PIXEL))
        for field, text in {"input#essay": "3.5", "#essay-comment": "Well argued."}.items():
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.fill(field, text)
                page.locator(field).blur()
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(".nbgrader_cell:has(input#error)").get_by_text("Resolve").click()
        assert "pages_of_data" not in page.content()
        assert page.evaluate("window.ran") is None

    ada = standings(graded, NAME).students["ada"]
    assert (ada.total, ada.parts[-1].comment) == (6.5, "Well argued.")
