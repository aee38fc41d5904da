"""The cell that carries the data, the checks and the helper modules."""

import base64
from collections.abc import Iterable
from pathlib import Path

import nbassay.student
from nbassay.course.code import imported_modules
from nbassay.course.folder import Course
from nbassay.course.stale import data_of, sha256

KIT = Path(nbassay.student.__file__).parent
TITLE = '# @title Set-up: run this cell first. You need not read it. { display-mode: "form" }'


def helpers_of(folder: Path, sources: Iterable[str]) -> dict[str, str]:
    """The folder's modules that this code imports, directly or not."""
    helpers: dict[str, str] = {}
    unread = list(sources)
    while unread:
        for module in imported_modules(unread.pop()):
            if module not in helpers and (path := folder / f"{module}.py").is_file():
                helpers[module] = path.read_text("utf-8-sig")
                unread.append(helpers[module])
    return dict(sorted(helpers.items()))


def setup_source(data: dict[str, bytes], helpers: dict[str, str]) -> str:
    kit = {
        f"notebook_kit.{path.stem}": path.read_text("utf-8") for path in sorted(KIT.glob("*.py"))
    }
    del kit["notebook_kit.__init__"]
    lines = [TITLE, kit.pop("notebook_kit.unpack"), "", "_data = {"]
    for name, content in data.items():
        lines += [f"# data: {name} {sha256(content)}", f'{name!r}: ("{sha256(content)}", """']
        lines += [base64.encodebytes(content).decode() + '"""),']
    lines += ["}", "_modules = {"]
    for name, text in {"notebook_kit": "", **kit, **helpers}.items():
        quoted = text.replace("'''", """''' "'''" r'''""")
        lines += [
            f'"{name}": ("{sha256("".join(text.split()).encode())}", ' + "r'''" + quoted,
            "'''),",
        ]
    lines += ["}", "check, open_data = _unpack(_data, _modules)", "del _unpack, _data, _modules"]
    return "\n".join(lines)


def run_in_master() -> None:
    from IPython import get_ipython

    course = Course.find()
    name = course.named(Path.cwd().name)  # a kernel starts in its notebook's folder
    # Helper modules lie beside the master, so they are imported as usual.
    exec(setup_source(data_of(course, name), {}), get_ipython().user_ns)
