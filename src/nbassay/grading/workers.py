"""Worker processes, each with its own pytest session and warm process."""

import functools
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self

from nbassay.errors import Refusal

Task = tuple[Any, ...]  # a function, and its arguments after the grader
_make_grader: Callable[[], Any]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, exam: Any, jobs: int | None = None) -> None:
        self.jobs = jobs or cores()
        self.before = set(multiprocessing.active_children())
        # Spawned, not forked: the same on every system, and free of this process's threads.
        context = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(self.jobs, context, _start, (exam,))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: Any, *details: Any) -> None:
        if failure:
            for worker in set(multiprocessing.active_children()) - self.before:
                worker.kill()
        self.pool.shutdown(cancel_futures=True)
        if failure is BrokenProcessPool:
            raise Refusal(
                "A worker process was killed, perhaps for lack of memory. Finished work is kept; "
                "run the command again, with a smaller --jobs if it recurs."
            )

    def submit(self, *task: Any) -> Future[Any]:
        return self.pool.submit(_work, *task)

    def each(self, tasks: Iterable[Task]) -> Iterator[tuple[int, Any]]:
        """Each task's number and result, as they finish. Few are in hand at a time."""
        numbered = enumerate(tasks)
        pending: dict[Future[Any], int] = {}
        while True:
            for number, task in itertools.islice(numbered, 2 * self.jobs - len(pending)):
                pending[self.submit(*task)] = number
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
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


def _start(exam: Any) -> None:
    global _make_grader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _make_grader = functools.cache(exam.grader)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(_make_grader(), *arguments)
