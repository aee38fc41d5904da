"""Choosing a data set from those that the course's data/sources.py offers."""

import hashlib
import json
import runpy
import tempfile
from pathlib import Path
from typing import Any

from nbassay.course.folder import Course
from nbassay.course.settings import did_you_mean
from nbassay.errors import Refusal
from nbassay.files import write_atomically


def use_data(course: Course, name: str, copy: Path | None, seed: int | None) -> Path:
    listing = course.data / "sources.py"
    sources = runpy.run_path(str(listing))["SOURCES"] if listing.is_file() else {}
    if name not in sources:
        offered = ", ".join(sources) or "nothing"
        raise Refusal(
            f"There is no data set {name!r}.{did_you_mean(name, sources)} "
            f"{listing} offers {offered}."
        )
    source, facts = sources[name], {}
    if "generate" in source:
        if copy:
            raise Refusal(f"{name} is generated, so it takes --seed and not --from.")
        facts["seed"] = source["seed"] if seed is None else seed
        try:
            content = source["generate"](facts["seed"])
        except ValueError as error:
            raise Refusal(f"Seed {facts['seed']} will not do: {error}. Try another.") from error
    elif seed is not None:
        raise Refusal(f"{name} is downloaded, so it takes no --seed.")
    else:
        content = _copied(copy, source) if copy else _downloaded(source)
    path = course.data / source["file"]
    facts |= {"source": name, "description": source["description"]}
    facts["sha256"] = hashlib.sha256(content).hexdigest()
    write_atomically(path, content)
    write_atomically(
        path.with_name(f"{path.name}.json"), json.dumps(facts, indent=1, sort_keys=True) + "\n"
    )
    return path


def _copied(path: Path, source: dict[str, Any]) -> bytes:
    if not path.is_file():
        raise Refusal(f"There is no file {path}.")
    # Saving on Windows may have added a byte-order mark and changed the line endings.
    saved = path.read_bytes()
    plain = saved.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    for content in (saved, plain):
        if hashlib.sha256(content).hexdigest() == source["sha256"]:
            return content
    raise Refusal(
        f"{path} is not that data set: its SHA-256 is not {source['sha256']}. "
        f"Download it again, unedited, from {source['url']}"
    )


def _downloaded(source: dict[str, Any]) -> bytes:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        with tempfile.TemporaryDirectory() as folder:
            return Path(pooch.retrieve(source["url"], source["sha256"], path=folder)).read_bytes()
    except (OSError, ValueError) as error:
        raise Refusal(
            f"{source['url']} could not be downloaded and verified ({type(error).__name__}). "
            "Fetch it another way and pass it with --from FILE."
        ) from error
