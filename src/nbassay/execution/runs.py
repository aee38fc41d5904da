"""The grader's end of a warm process and its runs. Nothing that a run says is trusted."""

import contextlib
import math
import os
import select
import signal
import site
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbassay.errors import NeedsAttention, Refusal
from nbassay.execution import usage, wire
from nbassay.execution.outputs import Output, checked

GRACE = 2.0  # seconds to obey an interrupt
PASSED_ON = ("LANG", "LC_", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONUSERBASE", "OPENBLAS_", "TZ")
ENVIRONMENT = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
    # Forking is unsafe once a pool of threads has started.
    **{f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")},
    "VECLIB_MAXIMUM_THREADS": "1",
}


class Died(Exception):
    """The run is over. The argument is why: time, memory, disk, processes or ended."""


@dataclass(frozen=True)
class Plan:
    """What a warm process is started from."""

    leading: tuple[str, ...]
    limits: dict[str, Any]
    sandboxed: bool
    secrets: tuple[str, ...]  # folders that stay unreadable even among the libraries
    font_cache: str
    preload: tuple[str, ...] = ()
    unseen: bool = False  # the leading cells' outputs are not wanted


class Warm:
    def __init__(self, plan: Plan) -> None:
        if not hasattr(os, "fork"):
            raise Refusal("Running notebooks needs Linux or macOS. On Windows, use WSL 2.")
        self.limits = plan.limits
        folder = Path(tempfile.mkdtemp(prefix="nbassay-"))
        template = folder / "template"
        template.mkdir()
        self.control, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-Pm", "nbassay.execution.warm", str(theirs.fileno()), folder],
                cwd=template,
                env=_environment(folder, plan),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # it outlives a killed grader, to end the runs
            )
        self.outputs: list[list[Output]] = self.request(vars(plan))

    def request(self, message: Any, *descriptors: int) -> Any:
        try:
            wire.send(self.control, message, descriptors)
            return wire.receive(self.control)[0]
        except (EOFError, OSError) as error:
            raise Refusal(
                "The process that runs the notebook's first supplied cells has ended. "
                "Check those cells and this machine's free memory and disk, then try again."
            ) from error

    @contextlib.contextmanager
    def run(self, snapshots: int, deadline: float = math.inf) -> Iterator["Process"]:
        """A confined fork, which may hold this many snapshots. It is killed afterwards."""
        ours, theirs = socket.socketpair()
        with theirs:
            started = self.request(["start", snapshots], theirs.fileno())
        run = Run(started["pid"], Path(started["scratch"]), self, deadline)
        try:
            if started["problem"]:
                raise Refusal(f"The sandbox failed ({started['problem']}). See docs/sandbox.md.")
            yield Process(ours, run.group, run)
        finally:
            run.stop()


@dataclass
class Run:
    group: int
    scratch: Path
    warm: Warm
    deadline: float  # by time.monotonic
    channels: list[socket.socket] = field(default_factory=list)
    ending: str = ""
    earlier_kills: int = field(default_factory=usage.killed_for_memory)

    def stop(self) -> str:
        if not self.ending:
            self.ending = "ended"
            usage.kill(self.group)
            for channel in self.channels:
                channel.close()
            self.ending = self.warm.request(["stop", self.group]) or "ended"
        return self.ending


class Process:
    """One process of a run."""

    def __init__(self, channel: socket.socket, pid: int, run: Run) -> None:
        self.channel, self.pid, self.run, self.limits = channel, pid, run, run.warm.limits
        run.channels.append(channel)

    def request(self, message: list[Any], *descriptors: int, share: float = 1) -> dict[str, Any]:
        """The reply, with "late" set if it took an interrupt. `share` is of the time limit."""
        if time.monotonic() > self.run.deadline:
            raise NeedsAttention(
                f"Grading took over {self.limits['notebook_seconds']:g} s. Mark this notebook by "
                "hand, or raise c.Limits.notebook_seconds."
            )
        try:
            self.channel.settimeout(self.limits["cell_seconds"] + GRACE)
            wire.send(self.channel, message, descriptors)
            if late := not self.replies_within(self.limits["cell_seconds"] * share):
                self.signal(signal.SIGINT)
                if not self.replies_within(GRACE):
                    raise Died("time")
            reply = dict(wire.receive_untrusted(self.channel, self.limits["cell_seconds"] + GRACE))
            if "outputs" in reply:
                reply["outputs"] = checked(reply["outputs"], self.limits["output_kb"] * 1000)
        except (EOFError, OSError, ValueError, TypeError, RecursionError):
            if self.run.stop() == "ended" and usage.killed_for_memory() > self.run.earlier_kills:
                raise NeedsAttention(
                    "This machine ran out of memory while the notebook ran. "
                    "Grade it again with --student."
                ) from None
            raise Died(self.run.ending) from None
        if usage.disk(self.run.scratch, []) > self.limits["disk_mb"] << 20:
            raise Died("disk")
        return reply | {"late": late}

    def replies_within(self, seconds: float) -> bool:
        """A busy machine is not the student's fault: time spent waiting for a core is free."""
        start, waited = time.monotonic(), usage.seconds_kept_waiting(self.pid)
        poll = select.poll()
        poll.register(self.channel, select.POLLIN)
        left = seconds
        while left > 0.01:
            if poll.poll(left * 1000):
                return True
            given_back = min(usage.seconds_kept_waiting(self.pid) - waited, 10 * seconds)
            left = start + seconds + given_back - time.monotonic()
        return False

    def snapshot(self) -> "Process":
        ours, theirs = socket.socketpair()
        self.run.channels.append(ours)
        with theirs:
            pid = self.request(["snapshot"], theirs.fileno()).get("pid")
        if not isinstance(pid, int) or not 0 < pid < 1 << 31:
            raise NeedsAttention("The notebook interferes with the grader. Read its code.")
        return Process(ours, pid, self.run)

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(self.pid) == self.run.group:  # the run named this pid
                os.kill(self.pid, number)

    def close(self) -> None:
        self.signal(signal.SIGKILL)
        self.channel.close()


def _environment(folder: Path, plan: Plan) -> dict[str, str]:
    passed = {key: value for key, value in os.environ.items() if key.startswith(PASSED_ON)}
    return {
        "PYTHONUSERBASE": site.getuserbase(),
        **passed,
        **ENVIRONMENT,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]),
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "MPLCONFIGDIR": plan.font_cache,
    }
