"""Recordings of runs, so that a regrade needs no student code.

A reply is filed under the hash of its request and of every cell that came before it.
"""

import functools
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbassay.errors import NeedsAttention
from nbassay.execution.runs import Died, Process
from nbassay.files import digest, write_atomically

Reply = dict[str, Any]


class Unrecorded(Exception):
    """The tape lacks this request."""


class Restart(Exception):
    """The run died. The tape has noted where, and a new run will step over that request."""


@functools.cache
def environment_digest() -> str:
    """Of Python, every installed library, and the code that runs inside a run."""
    folders = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    libraries = sorted({path.name for folder in folders for path in folder.glob("*-info")})
    engine = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return digest(sys.version, libraries, *engine)


@dataclass
class Tape:
    replies: dict[str, Reply] = field(default_factory=dict)
    deaths: dict[str, str] = field(default_factory=dict)  # request -> why the run died of it
    slow: set[str] = field(default_factory=set)  # functions that have run out of time
    retried: set[str] = field(default_factory=set)  # requests that have ended a run once

    @classmethod
    def read(cls, path: Path) -> "Tape":
        try:
            return cls(json.loads(path.read_bytes()))
        except (OSError, ValueError):
            return cls()

    def write(self, path: Path) -> None:
        """A time-out or crash may have been the machine's fault, so it is never reused."""
        if self.deaths or any(map(_unlucky, self.replies.values())):
            path.unlink(missing_ok=True)
        else:
            write_atomically(path, json.dumps(self.replies))


def _unlucky(reply: Reply) -> bool:
    errors = [output.get("ename") for output in reply.get("outputs", [])]
    problems = f"{errors}{reply.get('raised')}"
    was_stopped = bool(reply.get("late")) or "died" in reply
    return was_stopped or "MemoryError" in problems or "'OSError'" in problems


@dataclass
class Session:
    """A run as it is after some cells: live if it has a process, else played from the tape."""

    tape: Tape
    state: str
    process: Process | None

    def do(self, *request: Any) -> Reply:
        """A request that changes the run."""
        self.state = digest(self.state, request)
        if self.process:  # it must happen, even if another snapshot has done the same
            self.tape.replies.pop(self.state, None)
        return self.reply(self.state, list(request))

    def ask(self, question: list[Any], throwaway: str = "") -> Reply:
        """`throwaway` labels a process that may be changed by answering."""
        subject = str(question[1])
        share = 0.1 if subject in self.tape.slow else 1  # one endless loop is not waited for twice
        key = digest(self.state, question, throwaway)
        reply = self.reply(key, ["ask", question, bool(throwaway)], share)
        if reply.get("late") or reply.get("died") == "time":
            self.tape.slow.add(subject)
        return reply

    def recalled(self, question: list[Any], throwaway: str) -> Reply | None:
        """What a throwaway process has already answered."""
        return self.tape.replies.get(digest(self.state, question, throwaway))

    def reply(self, key: str, request: list[Any], share: float = 1) -> Reply:
        if key in self.tape.deaths:
            return {"died": self.tape.deaths[key]}
        if key not in self.tape.replies:
            if not self.process:
                raise Unrecorded
            try:
                self.tape.replies[key] = self.process.request(request, share=share)
            except Died as death:
                raise self.blame(key, death) from None
        return self.tape.replies[key]

    def snapshot(self) -> "Session":
        try:
            return Session(self.tape, self.state, self.process and self.process.snapshot())
        except Died as death:
            raise self.blame(self.state, death) from None

    def blame(self, key: str, death: Died) -> Exception:
        if key in self.tape.deaths:
            return NeedsAttention("The notebook keeps ending between its cells. Read its code.")
        if str(death) == "ended" and key not in self.tape.retried:
            self.tape.retried.add(key)  # something else may have killed it
        else:
            self.tape.deaths[key] = str(death)
        self.tape.replies = {}
        return Restart()

    def close(self) -> None:
        if self.process:
            self.process.close()
