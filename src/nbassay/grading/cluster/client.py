"""The command's end of a cluster: it sends tasks, and keeps the gradebook to itself."""

import contextlib
import logging
import pickle
import time
import uuid
import warnings
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

import dask.config
import distributed
from dask.utils import parse_timedelta

from nbassay.errors import Refusal
from nbassay.grading.cluster import outpost
from nbassay.grading.cluster.versions import libraries_for, versions_here
from nbassay.grading.paper import Paper
from nbassay.grading.workers import Pool

KEPT = "and run the command again; finished work is kept."
LOOK_SECONDS = 1  # between counts of the workers


@dataclass(eq=False)
class Ticket:
    task: bytes  # pickled here, or Dask would take a tuple in it for a call of its own
    future: distributed.Future
    value: Any = None

    def result(self) -> Any:
        return self.value


class Cluster(Pool):
    def __init__(self, address: str, paper: Paper, sandboxed: bool) -> None:
        self.address = address
        self.patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        versions = versions_here(libraries_for(paper.imports()))
        contents = pickle.dumps((paper, paper.luggage()))
        self.parcel = outpost.Parcel(uuid.uuid4().hex, versions, sandboxed, contents)
        self.client = _connect(address)
        try:
            with self.faults_explained():
                self.count_threads()
                self.settle()
        except BaseException:
            self.close(at_once=True)
            raise

    def settle(self) -> None:
        """Tries every worker before any mark is given."""
        replies = self.client.run(outpost.settle, self.parcel, on_error="return")
        for worker, reply in replies.items():
            if isinstance(reply, Refusal):
                raise reply
            if reply is not None and not isinstance(
                reply, ConnectionError | distributed.comm.CommClosedError
            ):
                raise Refusal(
                    f"The worker {worker} cannot grade ({reply!r}). It needs this version of "
                    f"nbassay, and room on its disk. Mend or stop it {KEPT}"
                )

    def count_threads(self) -> None:
        """Workers may come and go, but there must be one."""
        deadline = time.monotonic() + self.patience
        while not (threads := sum(self.client.nthreads().values())):
            if time.monotonic() > deadline:
                raise Refusal(
                    f"The scheduler at {self.address} has had no workers for {self.patience:g} s. "
                    f"Start some with `dask worker {self.address}` {KEPT}"
                )
            time.sleep(LOOK_SECONDS / 4)
        self.jobs, self.counted = threads, time.monotonic()

    def submit(self, *task: Any) -> Ticket:
        pickled = pickle.dumps(task)
        with self.faults_explained():
            return Ticket(pickled, self.send(pickled, None))

    def send(self, task: bytes, parcel: outpost.Parcel | None) -> distributed.Future:
        with warnings.catch_warnings(action="ignore"):  # that the task is large
            return self.client.submit(outpost.work, self.parcel.batch, task, parcel, pure=False)

    def finished(self, pending: Collection[Ticket]) -> list[Ticket]:
        with self.faults_explained():
            with contextlib.suppress(TimeoutError), self.client.as_current():
                distributed.wait([t.future for t in pending], LOOK_SECONDS, "FIRST_COMPLETED")
            if time.monotonic() > self.counted + LOOK_SECONDS:
                self.count_threads()
            return [ticket for ticket in pending if ticket.future.done() and self.fetch(ticket)]

    def fetch(self, ticket: Ticket) -> bool:
        """Dask computes a result again if its worker is lost before it has been fetched."""
        try:
            ticket.value = ticket.future.result(timeout=self.patience)
        except TimeoutError:
            return False
        if needs_parcel := ticket.value == outpost.NEEDS_PARCEL:
            ticket.future = self.send(ticket.task, self.parcel)
        return not needs_parcel

    def close(self, at_once: bool) -> None:
        if self.client.status == "running":  # else the workers clear up when they fall idle
            with contextlib.suppress(Exception):
                self.client.run(outpost.close, self.parcel.batch, on_error="ignore")
        self.client.close()

    @contextlib.contextmanager
    def faults_explained(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            raise Refusal(
                "Workers kept dying, perhaps for lack of memory or time. See their logs, mend "
                f"that {KEPT}"
            ) from error
        except Exception as error:
            if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
                raise Refusal(
                    f"The scheduler or a worker lacks a module ({error.__cause__ or error}). "
                    f"Install this version of nbassay there {KEPT}"
                ) from error
            is_lost = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if not is_lost and self.client.status == "running":
                raise
            raise Refusal(f"The scheduler at {self.address} was lost. Start it {KEPT}") from error


class _Client(distributed.Client):
    def start(self, **options: Any) -> None:
        try:
            super().start(**options)
        except BaseException:
            self.close()  # left to the end of the program, closing would hang for a minute
            raise


def _connect(address: str) -> distributed.Client:
    for name in ("distributed", "distributed.client"):  # refusals say what matters
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
    try:
        return _Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = error.__cause__ or error
        raise Refusal(
            f"No Dask scheduler answers at {address} ({cause}). Check that it runs, the address "
            "(like tcp://HOST:8786) and, for tls://, the certificates. See docs/cluster.md."
        ) from error
