"""On a Dask worker: a batch's files and grading processes.

Dask's threads only hand tasks on, since pytest and the warm process each need a process's whole
attention.
"""

import multiprocessing
import pickle
import shutil
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Worker, get_worker

from nbassay.errors import Refusal
from nbassay.execution.sandbox import why_unavailable
from nbassay.files import write_atomically
from nbassay.grading.cluster.versions import Versions, differences
from nbassay.grading.workers import Workers

IDLE_SECONDS = 120  # after which a batch whose command was killed is cleared away
NEEDS_PARCEL = "needs the parcel"

_outposts: dict[str, "Outpost"] = {}  # by batch
_lock = threading.RLock()


@dataclass(frozen=True)
class Parcel:
    batch: str
    versions: Versions
    sandboxed: bool
    contents: bytes  # the paper and its luggage, which only the same nbassay can unpickle


class Outpost:
    def __init__(self, parcel: Parcel, worker: Worker) -> None:
        faults = differences(parcel.versions)
        if parcel.sandboxed and (reason := why_unavailable()):
            faults.append(f"it cannot confine students' code, since {reason}")
        if faults:
            raise Refusal(
                f"The worker {worker.name} is unfit to grade: {'; '.join(faults)}. Mend or stop "
                "it (see docs/cluster.md) and run the command again; finished work is kept."
            )
        paper, luggage = pickle.loads(parcel.contents)
        self.folder = Path(tempfile.mkdtemp(prefix="nbassay-", dir=worker.local_directory))
        for name, content in luggage.items():
            write_atomically(self.folder / name, content)
        # A daemon may start no children, lest they outlive it. Ours end when their parent does.
        multiprocessing.current_process().daemon = False
        self.workers = Workers(paper.moved(self.folder), worker.state.nthreads)
        self.busy, self.used = 0, time.monotonic()
        self.closed = threading.Event()
        threading.Thread(target=self.close_when_idle, args=[parcel.batch], daemon=True).start()

    def close_when_idle(self, batch: str) -> None:
        while not self.closed.wait(IDLE_SECONDS / 4):
            with _lock:
                if not self.busy and time.monotonic() > self.used + IDLE_SECONDS:
                    close(batch)


def settle(parcel: Parcel, dask_worker: Worker) -> None:
    with _lock:
        if parcel.batch not in _outposts:
            _outposts[parcel.batch] = Outpost(parcel, dask_worker)


def work(batch: str, task: bytes, parcel: Parcel | None) -> Any:
    """The task's result. A worker that joined late asks for the parcel first."""
    with _lock:
        if parcel:
            settle(parcel, get_worker())
        if not (outpost := _outposts.get(batch)):
            return NEEDS_PARCEL
        outpost.busy += 1
    try:
        return outpost.workers.submit(*pickle.loads(task)).result()
    finally:
        with _lock:
            outpost.busy, outpost.used = outpost.busy - 1, time.monotonic()


def close(batch: str) -> None:
    with _lock:
        outpost = _outposts.pop(batch, None)
    if outpost:
        outpost.closed.set()
        outpost.workers.close(at_once=True)
        shutil.rmtree(outpost.folder, ignore_errors=True)
