"""Worker processes, each with its own pytest session and warm process."""

import functools
import itertools
import multiprocessing
import os
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self

from nbassay.errors import Refusal
from nbassay.execution import memory

Task = tuple[Any, ...]  # a function, and its arguments after the grader
_make_grader: Callable[[], Any]
_spawning = threading.Lock()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pool(ABC):
    """Something that runs tasks, each with the grader of the process that takes it."""

    jobs: int

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: Any, *details: Any) -> None:
        self.close(at_once=bool(failure))
        if failure is BrokenProcessPool:
            raise Refusal(
                "A worker process was killed, perhaps for lack of memory. Finished work is kept; "
                "run the command again, with a smaller --jobs if it recurs."
            )

    @abstractmethod
    def close(self, at_once: bool) -> None: ...

    @abstractmethod
    def submit(self, *task: Any) -> Any:
        """Returns something that has a `result()`."""

    @abstractmethod
    def finished(self, pending: Collection[Any]) -> Iterable[Any]:
        """Waits a while for some of these, and returns those that are done."""

    def each(self, tasks: Iterable[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as they finish. Few are in hand at a time."""
        numbered = enumerate(tasks)
        pending: dict[Any, int] = {}
        while True:
            room = max(0, 2 * self.jobs - len(pending))
            for number, task in itertools.islice(numbered, room):
                pending[self.submit(*task)] = number
            if not pending:
                return
            for future in self.finished(pending):
                yield pending.pop(future), future.result()

    def all(
        self, tasks: list[Task], progress: Callable[[int, int], None] | None = None
    ) -> list[Any]:
        results = {}
        for number, result in self.each(tasks):
            results[number] = result
            if progress:
                progress(len(results), len(tasks))
        return [results[number] for number in range(len(tasks))]


class Workers(Pool):
    def __init__(self, exam: Any, jobs: int | None = None) -> None:
        self.jobs = jobs or cores()
        self.processes: set[Any] = set()
        # Spawned, not forked: the same on every system, and free of this process's threads.
        context = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(self.jobs, context, _start, (exam,))

    def close(self, at_once: bool) -> None:
        for process in self.processes if at_once else ():
            process.kill()
        self.pool.shutdown(cancel_futures=True)

    def submit(self, *task: Any) -> Future[Any]:
        with _spawning:  # a Dask worker may hold several pools, and each must know its own
            before = set(multiprocessing.active_children())
            future = self.pool.submit(_work, *task)
            self.processes |= set(multiprocessing.active_children()) - before
        return future

    def finished(self, pending: Collection[Any]) -> Iterable[Any]:
        return wait(pending, return_when=FIRST_COMPLETED).done


def _start(exam: Any) -> None:
    global _make_grader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _make_grader = functools.cache(memory.long_lived()(exam.grader))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_make_grader(), *arguments)
