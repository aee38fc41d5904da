"""A real Dask scheduler and workers, which each test starts on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from helpers import EXAMPLE, add_cell, nbassay, result, solution, submit

from nbassay.course.folder import Course
from nbassay.errors import Refusal
from nbassay.files import visible_files
from nbassay.grading.autograde import Options, autograde
from nbassay.grading.papers import paper_of
from nbassay.grading.simulate import simulate

distributed = pytest.importorskip("distributed")
dask_config = pytest.importorskip("dask.config")
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def start(self, kind, *options, **environment):
        process = subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.dask_{kind}", *LOOPBACK, *options],
            cwd=self.folder,
            env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | environment,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def worker(self, name, *options, **environment):
        before = set(self.client.nthreads())
        process = self.start("worker", self.address, "--name", name, *options, **environment)
        until(lambda: set(self.client.nthreads()) - before)
        return process

    def stop(self):
        self.client.close()
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def batches(self):
        return list(self.folder.glob("**/nbassay-*"))


@pytest.fixture
def dask(tmp_path_factory):
    started = Dask(tmp_path_factory.mktemp("dask"))
    yield started
    started.stop()


def results(course, name):
    paths = [
        path for id in course.students(name) for path in visible_files(course.autograded(id, name))
    ]
    return {path.relative_to(course.root): path.read_text() for path in paths}


def test_marks_are_identical_though_a_worker_is_killed(course, dask, tmp_path, monkeypatch):
    simulate(course, EXAMPLE, 6)
    log = tmp_path / "where"
    with next(course.tests(EXAMPLE).glob("test_*.py")).open("a") as tests:
        tests.write(f"\nwith open({str(log)!r}, 'a') as log:\n    print(__file__, file=log)\n")
    here = Course.find(shutil.copytree(course.root, tmp_path / "here"))
    autograde(here, EXAMPLE, Options(jobs=1))
    log.unlink()

    doomed = dask.worker("doomed", "--nthreads", "1", "--no-nanny")

    def kill_one_and_start_another(done, total):
        if done == 1:
            doomed.kill()
            dask.worker("late", "--nthreads", "2")  # under a nanny, which makes it a daemon

    monkeypatch.setattr("nbassay.grading.autograde.why_unavailable", lambda: "it needs Linux")
    options = Options(scheduler=dask.address)
    assert len(autograde(course, EXAMPLE, options, kill_one_and_start_another).graded) == 6
    assert results(course, EXAMPLE) == results(here, EXAMPLE)
    assert len({result(course, id).auto_score for id in course.students(EXAMPLE)}) > 1
    # Both workers ran copies of the tests, and the one that lived has removed its own.
    first, *_, last = log.read_text().splitlines()
    assert first != last and all(path.startswith(str(dask.folder)) for path in (first, last))
    assert not os.path.exists(last)


def test_student_code_cannot_reach_the_scheduler(course, dask):
    dask.worker("one", "--nthreads", "1", "--no-nanny")
    port = int(dask.address.rpartition(":")[2])
    code = (
        f"import socket\nsocket.create_connection(('127.0.0.1', {port}))\nprint('got' + 'through')"
    )
    notebook = solution(course)
    submit(course, "ada", add_cell(notebook, notebook["cells"][-2]["id"], code))
    graded = course.autograded("ada", EXAMPLE) / f"{EXAMPLE}.ipynb"
    nbassay(course, "autograde", EXAMPLE, "--scheduler", dask.address)
    assert "PermissionError" in graded.read_text() and "gotthrough" not in graded.read_text()
    autograde(course, EXAMPLE, Options("ada", sandboxed=False, scheduler=dask.address))
    assert "gotthrough" in graded.read_text()  # so it was the sandbox that stopped it
    assert not dask.batches()


def test_a_worker_clears_up_after_a_command_that_vanished(course, dask):
    from nbassay.grading.cluster.client import Cluster

    dask.worker("one", "--nthreads", "1", "--no-nanny")
    dask.client.run(exec, "import nbassay.grading.cluster.outpost as o; o.IDLE_SECONDS = 4", {})
    cluster = Cluster(dask.address, paper_of(course, EXAMPLE), sandboxed=True)
    assert dask.batches()
    cluster.client.close()
    until(lambda: not dask.batches())


def test_an_unfit_worker_is_refused_before_any_mark(course, dask, tmp_path):
    site = tmp_path / "site"
    (site / "scipy-0.1.dist-info").mkdir(parents=True)
    (site / "scipy-0.1.dist-info" / "METADATA").write_text("Name: scipy\nVersion: 0.1\n")
    (site / "landlock.py").write_text("raise OSError('an old kernel')")
    submit(course, "ada", solution(course))
    options = Options(scheduler=dask.address)
    impatient = dask_config.set({"distributed.comm.timeouts.connect": "2s"})
    with impatient, pytest.raises(Refusal, match="has had no workers for 2 s"):
        autograde(course, EXAMPLE, options)
    dask.worker("old", "--no-nanny", PYTHONPATH=str(site))
    with pytest.raises(
        Refusal, match=r"old is unfit.*scipy 0\.1 where.*cannot confine.*old kernel"
    ):
        autograde(course, EXAMPLE, options)
    assert not course.autograded("ada", EXAMPLE).exists()


@pytest.mark.parametrize("address", ["127.0.0.1:{port}", "tls://127.0.0.1:{port}"])
def test_a_scheduler_that_does_not_answer(course, address, monkeypatch):
    submit(course, "ada", solution(course))
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = address.format(port=silent.getsockname()[1])
        done = nbassay(course, "autograde", EXAMPLE, "--scheduler", address, check=False)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1 and f"No Dask scheduler answers at {address}" in message
