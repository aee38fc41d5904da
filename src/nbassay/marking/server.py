"""The marking page's web server: on loopback, with a secret link for each TA."""

import errno
import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import waitress
from flask import (
    Blueprint,
    Flask,
    Response,
    abort,
    current_app,
    g,
    request,
    send_file,
    send_from_directory,
)
from werkzeug.exceptions import HTTPException

from nbassay.course.rubric import Item
from nbassay.errors import Refusal
from nbassay.gradebook.marks import Choice, Conflict
from nbassay.gradebook.tables import new_id
from nbassay.marking.desk import Desk
from nbassay.marking.questions import Json
from nbassay.reports import pages
from nbassay.reports.cells import CellRenderer
from nbassay.reports.pages import TEMPLATE_FOLDER, TEMPLATES

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765
LARGEST_REQUEST = 2 * 10**6
STATIC_FOLDER = Path(__file__).parent / "static"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}

# The token is in the path rather than a cookie, which browsers send to every port of a host.
routes = Blueprint("marking", __name__, url_prefix="/<token>")


def create_app(desk: Desk, tokens: dict[str, str]) -> Flask:
    """`tokens` maps each TA's name to their secret."""
    app = Flask(__name__, static_folder=None)
    app.config.update(DESK=desk, TOKENS=tokens, MAX_CONTENT_LENGTH=LARGEST_REQUEST)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.register_blueprint(routes)
    return app


def serve(
    desk: Desk, markers: list[str], port: int | None, ready: Callable[[dict[str, str]], None]
) -> None:
    """Runs until interrupted. `ready` gets each TA's link."""
    tokens = {marker: secrets.token_urlsafe(24) for marker in markers}
    with _listen(port) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        server = waitress.create_server(
            create_app(desk, tokens),
            sockets=[listener],
            threads=8,
            max_request_body_size=LARGEST_REQUEST,
        )
        ready({marker: f"{address}/{token}/" for marker, token in tokens.items()})
        server.run()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return socket.create_server((LOOPBACK, 0))
        raise Refusal(f"Port {port} cannot be used: {error.strerror}. Choose another.") from error


@routes.before_app_request
def _admit() -> None:
    # Another name for this address means that a web site has pointed its DNS here.
    if urlsplit(f"//{request.host}").hostname not in (LOOPBACK, "localhost", "::1"):
        abort(403, "This page answers only as localhost. From elsewhere, use `ssh -L`.")
    is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if is_foreign or request.headers.get("Origin") not in (None, f"http://{request.host}"):
        abort(403, "Other sites cannot open this page. Paste the link into the address bar.")
    given = request.path.split("/")[1].encode(errors="replace")
    for marker, token in current_app.config["TOKENS"].items():
        if secrets.compare_digest(given, token.encode()):
            g.marker, g.desk = marker, current_app.config["DESK"]
            (request.view_args or {}).pop("token", None)
            return
    abort(403, "This link is wrong or out of date. Use the one that `nbassay mark` last printed.")


@routes.after_app_request
def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response


@routes.app_errorhandler(Refusal)
@routes.app_errorhandler(HTTPException)
def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Response(error.description, error.code, mimetype="text/plain")
    return Response(str(error), 409 if isinstance(error, Conflict) else 422, mimetype="text/plain")


@routes.get("/")
def page() -> str:
    desk: Desk = g.desk
    return TEMPLATES.get_template("marking.html").render(
        course=desk.course.settings.course.title,
        title=desk.handout.title,
        assignment=desk.assignment,
        marker=g.marker,
    )


@routes.get("/static/<name>")
def static(name: str) -> Response:
    return send_from_directory(TEMPLATE_FOLDER if name == "page.css" else STATIC_FOLDER, name)


@routes.get("/api/overview")
def overview() -> Json:
    return g.desk.overview()


@routes.get("/api/students")
def students() -> list[Json]:
    return g.desk.students()


@routes.get("/api/queue/<any(part, student):kind>/<key>")
@routes.get("/api/queue/<any(undecided, flagged, attention):kind>")
def queue(kind: str, key: str = "") -> Json:
    return g.desk.queue(kind, key)


@routes.get("/api/answer/<student>/<part>")
def answer(student: str, part: str) -> Json:
    return g.desk.answer(student, part)


@routes.get("/api/news/<int(max=2147483647):since>")
def news(since: int) -> Json:
    return g.desk.news(g.marker, since)


@routes.post("/api/mark")
def mark() -> Json:
    body = request.get_json()
    seen = _field(body, "seen", dict)
    if len({id.partition("/")[2] for id in seen}) != 1:
        abort(400, "A mark is for answers to one part.")
    adjustment = _field(body, "adjustment", int | float | None)
    choice = Choice(tuple(_strings(body, "ticked")), adjustment, _field(body, "comment", str))
    return g.desk.save(g.marker, seen, choice, _field(body, "rubric", str))


@routes.post("/api/undo")
def undo() -> Json:
    return g.desk.undo(g.marker, _field(request.get_json(), "action", str))


@routes.post("/api/rubric/<part>")
def change_rubric(part: str) -> Json:
    body = request.get_json()
    items = [
        Item(
            _field(item, "id", str | None) or new_id()[:8],
            float(_field(item, "points", int | float)),
            _field(item, "text", str).strip(),
        )
        for item in _field(body, "items", list)
    ]
    return g.desk.change_rubric(g.marker, part, items, _field(body, "rubric", str))


@routes.post("/api/open")
def announce() -> Json:
    g.desk.announce(g.marker, _strings(request.get_json(), "answers"))
    return {}


@routes.get("/notebook/<key>")
def notebook(key: str) -> str:
    desk: Desk = g.desk
    cells, is_graded = desk.answers.whole(desk.student(key))
    anchors, renderer = {part[1]: desk.key(part) for part in desk.outline}, CellRenderer()
    shown = [
        (anchors.get(marks.get("grade_id", "")), marks.get("solution"), renderer.cell(cell))
        for cell, marks in zip(cells, map(pages.nbgrader_marks, cells), strict=True)
        if not pages.is_scaffolding(cell)
    ]
    template = TEMPLATES.get_template("notebook.html")
    return template.render(alias=key[:4].upper(), cells=shown, is_graded=is_graded)


@routes.get("/file/<key>/<int:number>")
def handed_in_file(key: str, number: int) -> Response:
    files = g.desk.answers.of(g.desk.student(key)).files
    if number >= len(files) or not files[number].is_file():
        abort(404, "That file is no longer in submitted/.")
    suffix = "".join(filter(str.isalnum, files[number].suffix))
    name = f"student-{key[:4]}-{number + 1}.{suffix}"
    return send_file(files[number], "application/octet-stream", True, name)


def _field(body: object, name: str, kind: Any) -> Any:
    if not isinstance(body, dict) or not isinstance(value := body.get(name), kind):
        abort(400, f"The request lacks a proper `{name}`.")
    if isinstance(value, int | float) and not abs(value) < 10**9:
        abort(400, f"`{name}` must be a number of ordinary size.")
    return value


def _strings(body: object, name: str) -> list[str]:
    return [_field({name: value}, name, str) for value in _field(body, name, list)]
