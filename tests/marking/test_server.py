import json
import socket

import pytest
from helpers import nbassay
from tiny_course import NAME, grade, hand_in, make_course
from written_class import grade_work, look, make_class, open_desk

from nbassay.marking.server import create_app


@pytest.fixture
def desk(tmp_path):
    return open_desk(make_class(tmp_path, {"ann": "It is stiff."}))


@pytest.fixture
def client(desk):
    return create_app(desk, {"ada": "secret", "ben": "other"}).test_client()


@pytest.fixture
def body(desk):
    row, question = look(desk, "ann")
    choice = {"ticked": ["unit"], "adjustment": 0, "comment": ""}
    return {"seen": {row["id"]: row["seen"]}, "rubric": question["version"], **choice}


def test_the_link_says_who_is_marking(client, body):
    assert "Marking as <b>ada</b>" in client.get("/secret/").text
    assert client.post("/other/api/mark", json=body).json["rows"][0]["marker"] == "ben"


def test_every_route_needs_a_token(client):
    rules = list(client.application.url_map.iter_rules())
    assert len(rules) > 10 and all(rule.rule.startswith("/<token>/") for rule in rules)
    for path in ("/", "/wrong/", "/secre/api/overview", "/é/api/students", "/x/static/main.js"):
        assert client.get(path).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "course.example"},
        {"Host": "localhost.course.example"},
    ],
)
def test_requests_from_elsewhere_are_refused(client, desk, body, headers):
    assert client.post("/secret/api/mark", json=body, headers=headers).status_code == 403
    assert client.get("/secret/api/students", headers=headers).status_code == 403
    assert look(desk, "ann")[0]["manual"] is None


def test_a_tunnel_may_end_at_another_port(client, body):
    headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.post("/secret/api/mark", json=body, headers=headers).status_code == 200


def test_malformed_marks_are_refused(client, desk, body):
    changes = [
        *({"seen": seen} for seen in ({}, [], {"a/b": "c"}, {"a/b": "c", "a/d": "c"})),
        *({"ticked": ticked} for ticked in ("unit", [1], ["unknown"])),
        *({"adjustment": points} for points in ("1", float("nan"), 10**400)),
        *({"comment": text} for text in (None, "x" * 10_001, "x" * 3_000_000)),
    ]
    for change in changes:
        assert 400 <= client.post("/secret/api/mark", json=body | change).status_code < 500
    assert client.post("/secret/api/mark", data=json.dumps(body)).status_code == 415
    assert client.post("/secret/api/mark", json=[]).status_code == 400
    assert client.get("/secret/api/answer/no/one").status_code == 422
    assert look(desk, "ann")[0]["manual"] is None


def test_pages_forbid_foreign_scripts_and_framing(client):
    policy = client.get("/secret/").headers["Content-Security-Policy"]
    assert "default-src 'none'; script-src 'self';" in policy and "frame-ancestors 'none'" in policy


def test_the_whole_notebook_leaves_out_the_students_name(client, desk):
    identity = {"id": "identity", "cell_type": "markdown", "source": "**Name:** Ann Lee"}
    grade_work(desk.course, "ann", "Stiff.", edit=lambda cells: cells.append(identity))
    page = client.get(f"/secret/notebook/{desk.key('ann')}").text
    assert "Stiff." in page and "Ann Lee" not in page


@pytest.mark.parametrize("cells", [[{"cell_type": "markdown", "source": "Mine."}], [1], None])
def test_ungraded_work_is_shown_if_possible_and_can_be_downloaded(client, desk, cells):
    hand_in(desk.course, "bob", text := json.dumps({"cells": cells}))
    grade(desk.course, "bob", status="needs_attention")
    (desk.course.autograded("bob", NAME) / f"{NAME}.ipynb").unlink()
    key = client.get("/secret/api/queue/attention").json["rows"][0]["student"]
    page = client.get(f"/secret/notebook/{key}").text
    assert ("Mine." if "Mine." in text else "cannot be shown") in page
    with client.get(f"/secret/file/{key}/0") as download:
        assert download.text == text and download.mimetype == "application/octet-stream"
        assert download.headers["Content-Disposition"].startswith("attachment")
    assert client.get(f"/secret/file/{key}/1").status_code == 404


def test_the_command_says_why_it_cannot_start(desk, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = nbassay(desk.course, "mark", NAME, "--port", taken.getsockname()[1], check=False)
    assert done.returncode == 1 and "Choose another" in done.stderr
    done = nbassay(make_course(tmp_path / "empty"), "mark", NAME, check=False)
    assert done.returncode == 1 and "Run `nbassay autograde hw`" in done.stderr
