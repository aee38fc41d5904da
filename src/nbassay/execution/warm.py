"""The warm process. It runs the leading cells once, then forks and supervises the runs.

It is started fresh and hears only the released cells, so that a fork holds no secret.
"""

import contextlib
import ctypes
import fcntl
import importlib
import os
import select
import shutil
import socket
import struct
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from nbassay.execution import memory, usage, wire
from nbassay.execution.sandbox import Sandbox
from nbassay.execution.serving import Server, fork
from nbassay.execution.shell import Shell

TICK = 0.2  # seconds between looks at memory and disk
SET_CHILD_SUBREAPER = 36
NOTICE, RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")  # linux/seccomp.h
RECEIVE_NOTICE, SEND_RESPONSE, GO_AHEAD = 0xC0502100, 0xC0182101, 1


@dataclass
class Watched:
    group: int
    scratch: Path
    listener: int | None
    most_threads: int
    threads: int = 1  # at most
    broke: str = ""  # the limit for which it was stopped
    next_weighing: float = 0  # by time.monotonic


class Supervisor:
    def __init__(self, control: socket.socket, folder: Path, plan: dict[str, Any]) -> None:
        self.control, self.folder, self.limits = control, folder, plan["limits"]
        self.runs: dict[int, Watched] = {}
        self.template = folder / "template"
        self.shell = Shell.start(self.limits["output_kb"] * 1000)
        self.outputs = [self.shell.execute(source, plan["unseen"])[0] for source in plan["leading"]]
        for module in plan["preload"]:
            with contextlib.suppress(Exception):
                importlib.import_module(module)
        if "matplotlib" in sys.modules:
            from nbassay.execution.drawing import rehearse

            rehearse()
        self.sandbox = None
        if plan["sandboxed"]:
            self.sandbox = Sandbox([folder, *map(Path, plan["secrets"])], self.limits)
            self.sandbox.libc.prctl(SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
            self.own_memory = usage.memory([os.getpid()], sys.maxsize)
            with contextlib.suppress(ImportError):  # scikit-learn's way to /proc, which is shut
                vars(importlib.import_module("threadpoolctl"))["_HAS_PROCFS"] = False

    def supervise(self) -> None:
        wire.send(self.control, self.outputs)
        looked = time.monotonic()
        while True:
            listening = {r.listener: r for r in self.runs.values() if r.listener and not r.broke}
            poll = select.poll()
            for descriptor in (self.control.fileno(), *listening):
                poll.register(descriptor, select.POLLIN)
            for ready, event in poll.poll(TICK * 1000):
                if ready not in listening:
                    (request, *arguments), descriptors = wire.receive(self.control)
                    wire.send(self.control, getattr(self, request)(*arguments, *descriptors))
                    break  # the listeners may have changed
                if event & select.POLLIN:
                    with contextlib.suppress(FileNotFoundError, InterruptedError):  # caller is gone
                        self.decide(listening[ready], ready)
                else:
                    listening[ready].broke = "ended"
            if self.sandbox and time.monotonic() > looked + TICK:
                for run in listening.values():
                    self.measure(run)
                looked = time.monotonic()

    def start(self, snapshots: int, descriptor: int) -> dict[str, Any]:
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        shutil.copytree(self.template, scratch, dirs_exist_ok=True)
        ours, theirs = socket.socketpair()
        if not (pid := fork()):
            self.become_run(scratch, descriptor, theirs)
        os.close(descriptor)
        theirs.close()
        with ours:
            problem, listeners = wire.receive(ours)
        most = self.limits["processes"] + snapshots
        self.runs[pid] = Watched(pid, scratch, next(iter(listeners), None), most)
        return {"pid": pid, "scratch": str(scratch), "problem": problem}

    def become_run(self, scratch: Path, descriptor: int, report: socket.socket) -> NoReturn:
        try:
            os.setpgid(0, 0)
            os.chdir(scratch)
            tempfile.tempdir = str(scratch)
            os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "MPLCONFIGDIR"), str(scratch)))
            sys.path.insert(0, "")
            channel = socket.socket(fileno=descriptor)
            self.control.close()
            for run in self.runs.values():
                if run.listener:
                    os.close(run.listener)
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), 2)
            listeners = [self.sandbox.enter(scratch)] if self.sandbox else []
            wire.send(report, "", listeners)
            report.close()
            for listener in listeners:
                os.close(listener)
            Server(self.shell).serve(channel)
        except BaseException as error:
            wire.send(report, f"{type(error).__name__}: {error}")
        finally:
            os._exit(1)

    def stop(self, group: int) -> str:
        run = self.runs.pop(group)
        usage.kill(group)
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-group, 0)
        if run.listener:
            os.close(run.listener)
        usage.remove(run.scratch)
        return run.broke

    def decide(self, run: Watched, listener: int) -> None:
        """A process of the run waits to hear whether it may start another, or send a signal."""
        assert self.sandbox
        notice = fcntl.ioctl(listener, RECEIVE_NOTICE, bytes(NOTICE.size))
        cookie, _, _, call, _, _, target, *_ = NOTICE.unpack(notice)
        if call in self.sandbox.starting:
            run.threads += 1
            if run.threads > run.most_threads:
                for orphan in set(usage.processes(run.group)) - {run.group}:
                    with contextlib.suppress(ChildProcessError):
                        os.waitpid(orphan, os.WNOHANG)
                run.threads = usage.threads(run.group) + 1
            if run.threads > run.most_threads:
                return self.halt(run, "processes")
            allowed = True
        else:
            allowed = _within(ctypes.c_int(target).value, run.group)
        response = (cookie, 0, 0, GO_AHEAD) if allowed else (cookie, 0, -1, 0)  # -1 is EPERM
        fcntl.ioctl(listener, SEND_RESPONSE, RESPONSE.pack(*response))

    def measure(self, run: Watched) -> None:
        pids = usage.processes(run.group)
        # Each process has its own limit. Twice that for all leaves room for the snapshots.
        most_memory = self.own_memory + (2 * self.limits["memory_mb"] << 20)
        if usage.disk(run.scratch, pids) > self.limits["disk_mb"] << 20:
            self.halt(run, "disk")
        elif time.monotonic() > run.next_weighing:
            start = time.process_time()
            if usage.memory(pids, most_memory) > most_memory:
                self.halt(run, "memory")
            # Weighing many snapshots is slow, and should not take more than a twentieth of a core.
            run.next_weighing = time.monotonic() + 20 * (time.process_time() - start)

    def halt(self, run: Watched, limit: str) -> None:
        run.broke = limit
        usage.kill(run.group)


def _within(target: int, group: int) -> bool:
    try:
        return target in (0, -group) or (target > 0 and os.getpgid(target) == group)
    except OSError:
        return False


def main() -> None:
    control, folder = socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2])
    supervisor = None
    try:
        with memory.long_lived():
            supervisor = Supervisor(control, folder, wire.receive(control)[0])
        memory.use_huge_pages()
        supervisor.supervise()
    except (EOFError, ConnectionError):  # the grader has finished, or was killed
        pass
    finally:
        sys.stderr = sys.__stderr__
        for group in list(supervisor.runs) if supervisor else []:
            supervisor.stop(group)  # type: ignore[union-attr]
        usage.remove(folder)
    os._exit(0)


if __name__ == "__main__":
    main()
