"""The pages in Chromium, against the real command."""

import csv
import re
import shutil
import subprocess
import sys
from base64 import b64encode

import pytest
from helpers import EXAMPLE, nbassay
from playwright.sync_api import expect, sync_playwright
from tiny_course import NAME
from written_class import PIXEL, give, grade_work, look, make_class, open_desk

from nbassay.reports.feedback import write_feedback
from nbassay.reports.report import write_report
from nbassay.reports.standings import standings

expect.set_options(timeout=30_000)
ESSAYS = {"ann": "It is stiff.", "bob": "It is stiff.", "cy": "No idea.", "dee": "Ask me later."}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def serve():
    """Starts `nbassay mark`, and gives its process and each TA's link."""
    servers = []

    def start(course, assignment=NAME):
        command = ["mark", assignment, "--port", "0", "--as", "ada", "--as", "ben"]
        server = subprocess.Popen(
            [sys.executable, "-m", "nbassay", *command],
            cwd=course.root,
            stdout=subprocess.PIPE,
            text=True,
        )
        servers.append(server)
        links = {}
        for line in server.stdout:
            links.update(re.findall(r"(\w+) +(http://127\.0\.0\.1:\S+)", line))
            if "Ctrl+C" in line:
                return server, links

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture
def visit(browser):
    context, errors = browser.new_context(), []
    context.on("weberror", lambda error: errors.append(error.error))

    def open_page(address):
        page = context.new_page()
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not errors


def settle(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def press(page, *keys):
    """As fast as a machine can type, without waiting for the page in between."""
    for key in keys:
        page.keyboard.press(key)
    settle(page)


def start_marking(page):
    expect(page.locator("#start")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#desk")).to_be_visible()
    settle(page)
    return page


def go_to(page, course, student, part="essay"):
    desk = open_desk(course)
    page.evaluate("key => location.hash = `student/${key}`", desk.key(student))
    expect(page.locator("#answer")).to_have_attribute("data-id", re.compile(desk.key(student)))
    press(page, *["ArrowRight"] * ["fit", "error", "essay"].index(part))


def scores(course, part=2):
    return {id: s.parts[part].score for id, s in standings(course, NAME).students.items()}


def test_a_simulated_class_is_marked_by_keyboard_into_export_and_feedback(course, serve, visit):
    nbassay(course, "simulate", EXAMPLE, "--students", 6)
    nbassay(course, "autograde", EXAMPLE)
    before = standings(course, EXAMPLE).students
    page = start_marking(visit(serve(course, EXAMPLE)[1]["ada"]))
    assert "sim0" not in page.locator("body").inner_text()
    page.check("#names")
    settle(page)
    given, turn = {}, 0
    while page.locator("#desk").is_visible():
        keys, points = [(["1"], 2), (["f", "1"], 1), (["f"], 3)][turn % 3]
        given |= dict.fromkeys(re.findall(r"sim\d+", page.inner_text("#who")), points)
        shown, turn = page.get_attribute("#answer", "data-id"), turn + 1
        press(page, *keys, "Enter")
        expect(page.locator(f'#answer[data-id="{shown}"]')).to_be_hidden()
    expect(page.locator("#finished")).to_be_visible()
    assert len(given) >= 4 and turn >= 2
    press(page, "u")  # from the overview, back to the last answer
    expect(page.locator("#answer")).to_have_attribute("data-id", shown)
    press(page, keys[-1])

    nbassay(course, "export", EXAMPLE, "--to", "csv", "--output", "grades.csv")
    nbassay(course, "feedback", EXAMPLE)
    with (course.root / "grades.csv").open(encoding="utf-8-sig") as file:
        exported = {row["student"]: float(row["grade"]) for row in csv.DictReader(file)}
    assert exported == pytest.approx({id: s.score + given.get(id, 0) for id, s in before.items()})
    for student, points in given.items():
        page.goto((course.feedback(student, EXAMPLE) / f"{EXAMPLE}.html").as_uri())
        assert float(page.inner_text("#total")) == pytest.approx(exported[student], abs=0.005)
        expect(page.locator(".verdict[id$=meaning] .points")).to_have_text(f"{points} / 3")


def test_groups_comments_undo_rubric_and_overrides(tmp_path, serve, visit):
    course = make_class(tmp_path, ESSAYS)
    page = start_marking(visit(serve(course)[1]["ada"]))
    expect(page.locator("#who h2")).to_have_text("2 identical answers")
    page.keyboard.type("1cGive the unit, <b>for</b> 10 points.\n\n")  # typed ahead of the page
    press(page, "2", "Shift+Digit1", "Enter", "r")
    marked = {student: look(open_desk(course), student)[0] for student in ESSAYS}
    assert [row["manual"] for row in marked.values()] == [3, 3, 1, 1]
    assert {row["comment"] for row in marked.values()} == {"Give the unit, <b>for</b> 10 points."}

    press(page, "u", "u", "u")
    assert scores(course) == {"ann": 3, "bob": 3, "cy": None, "dee": None}
    press(page, "ArrowLeft", "g", "2")
    assert sorted(map(scores(course).get, ("ann", "bob"))) == [3, 4]

    page.get_by_role("button", name="Edit rubric").click()
    for field, points in zip(page.locator("#editor input").all(), "22", strict=True):
        field.fill(points)
    page.get_by_role("button", name="Save and re-score").click()
    expect(page.locator("#saved")).to_contain_text("1 answer re-scored")
    assert sorted(map(scores(course).get, ("ann", "bob"))) == [2, 4]

    go_to(page, course, "dee")
    page.click("#comment")
    page.keyboard.type("Say more.")
    page.get_by_role("button", name="Gives its unit").click(delay=100)
    settle(page)
    row, _ = look(open_desk(course), "dee")
    assert (row["manual"], row["comment"]) == (2, "Say more.")

    go_to(page, course, "cy", "fit")
    page.keyboard.type("s1,5\n")
    expect(page.locator("#saved")).to_contain_text("type a reason")
    assert scores(course, 0)["cy"] == 4
    page.keyboard.type("Copied.\n")
    expect(page.locator("#saved")).to_contain_text("Saved by ada")
    assert scores(course, 0)["cy"] == 1.5
    page.keyboard.type("s40\n")
    expect(page.locator("#alert")).to_contain_text("from 0 to 4")
    assert scores(course, 0)["cy"] == 1.5


def test_two_tas_and_a_killed_server(tmp_path, serve, visit):
    course = make_class(tmp_path, ESSAYS)
    server, links = serve(course)
    ada = visit(links["ada"])
    with ada.expect_response("**/api/open"):
        start_marking(ada)
    ben = start_marking(visit(links["ben"]))
    assert ben.inner_text("#answer") != ada.inner_text("#answer") == "It is stiff."

    press(ben, "ArrowLeft", "2")
    press(ada, "f", "Enter", "f")
    expect(ada.locator("#alert")).to_contain_text("ben gave it 1")
    assert scores(course) == {"ann": 1, "bob": 1, "cy": None, "dee": None}
    press(ada, "Escape", "1")
    assert scores(course)["ann"] == 4

    server.kill()
    server.wait()
    press(ada, "0")
    expect(ada.locator("#alert")).to_contain_text("Your mark was not saved")
    expect(ada.locator("#score")).to_have_value("4")
    again = start_marking(visit(serve(course)[1]["ada"]))
    expect(again.locator("#progress")).to_have_text("2 of 4 marked")


def test_no_page_runs_a_students_script_or_fetches_anything(tmp_path, serve, visit):
    script = "top.document.title = 'ran'"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" onload="{script}"><image href="x.png"/></svg>'
    active = f'<script>{script}</script>\n\n<img src="x.png" onerror="{script}"> {svg}\n\n'

    def plant(cells):
        cells[5]["attachments"] = {"a.svg": {"image/svg+xml": b64encode(svg.encode()).decode()}}
        bundles = [{"image/svg+xml": svg}, {"text/html": active}, {"image/png": PIXEL}]
        cells[3]["outputs"] = [{"output_type": "display_data", "data": data} for data in bundles]

    course = make_class(tmp_path, {})
    for student in ("ann", "bob"):
        essay = active + "![](attachment:a.svg) $x^2$ " + "word " * 50
        fit = {"score": 0.0, "message": active, "mistakes": [active], "unrecognised": "same"}
        grade_work(course, student, essay, [active], plant, fit=fit, written={"note": active})
    give(course, "bob", "unit", comment=active)
    write_feedback(course, NAME)
    link = serve(course)[1]["ada"]
    page, requests = visit("about:blank"), []
    page.on("request", lambda request: requests.append(request.url))
    for address in (
        f"{link}#part/{open_desk(course).key((NAME, 'essay'))}",
        f"{link}notebook/{open_desk(course).key('ann')}",
        (course.feedback("bob", NAME) / f"{NAME}.html").as_uri(),
        write_report(course, NAME).as_uri(),
    ):
        page.goto(address)
        expect(page.locator("math").first).to_be_attached()
        page.wait_for_load_state("networkidle")
        assert page.title() != "ran" and not page.locator("body svg, body script").count()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert requests and not [url for url in requests if url.endswith("x.png")]
