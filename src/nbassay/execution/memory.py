"""Making a process quick to start and cheap to fork."""

import contextlib
import ctypes
import gc
import re
import sys
from collections.abc import Iterator
from pathlib import Path

HUGE_PAGE = 2 << 20
COLLAPSE = 25  # MADV_COLLAPSE. Before Linux 6.1 it fails, and forks are only slower.
HEAP = re.compile(r"^(\w+)-(\w+) rw-p 0+ 00:00 0 +(?:\[heap\])?$", re.MULTILINE)


@contextlib.contextmanager
def long_lived() -> Iterator[None]:
    """For a start-up. The collector leaves its objects alone, or each fork would copy them."""
    gc.set_threshold(500_000)
    try:
        yield
    finally:
        gc.set_threshold(10_000)
    gc.collect()
    gc.freeze()


def use_huge_pages() -> None:
    """A fork copies an entry for each page, and its exit frees them. This halves both."""
    if sys.platform != "linux":
        return
    advise = ctypes.CDLL(None).madvise
    advise.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    for region in HEAP.findall(Path("/proc/self/maps").read_text(errors="replace")):
        start, end = (int(address, 16) for address in region)
        for page in range(start + -start % HUGE_PAGE, end - HUGE_PAGE + 1, HUGE_PAGE):
            advise(page, HUGE_PAGE, COLLAPSE)
