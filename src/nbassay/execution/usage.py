"""What a run uses. A run is one process group, which it cannot leave."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

MAX_ENTRIES = 10_000
BLOCK = 4096


def processes(group: int) -> list[int]:
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == group:
                found.append(pid)
    return found


def threads(group: int) -> int:
    return sum(len(_entries(f"/proc/{pid}/task")) for pid in processes(group))


def memory(pids: list[int], enough: int) -> int:
    """In bytes. Shared pages are told apart, which is slow, only if the total passes `enough`."""
    rough = sum(_number(f"/proc/{pid}/status", "VmRSS:") for pid in pids) << 10
    if rough <= enough:
        return rough
    return sum(_number(f"/proc/{pid}/smaps_rollup", "Pss:") for pid in pids) << 10


def disk(scratch: Path, pids: list[int]) -> float:
    """In bytes, with files that are deleted but still open."""
    sizes: dict[int, int] = {}
    folders = [str(scratch)]
    while folders:
        try:
            for entry in os.scandir(folders.pop()):
                sizes[entry.inode()] = max(entry.stat(follow_symlinks=False).st_blocks * 512, BLOCK)
                folders += [entry.path] * entry.is_dir(follow_symlinks=False)
                if len(sizes) > MAX_ENTRIES:
                    return float("inf")
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:  # a folder that cannot be measured
            return float("inf")
    for pid in pids:
        for descriptor in _entries(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                if (status := os.stat(f"/proc/{pid}/fd/{descriptor}")).st_nlink == 0:
                    sizes[status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


def seconds_kept_waiting(pid: int) -> float:
    """How long a process has been ready to run while the machine was busy with others."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    except OSError:
        return 0.0


def killed_for_memory() -> int:
    """How many processes the kernel has ended because memory ran out."""
    return _number("/proc/vmstat", "oom_kill ")


def kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def remove(folder: Path) -> None:
    """Whatever a run left: folders of any depth and mode."""
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, str(folder)], capture_output=True, check=False)


def _entries(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _number(path: str, field: str) -> int:
    with contextlib.suppress(OSError, IndexError):
        return int(Path(path).read_text(errors="replace").split(f"\n{field}")[1].split()[0])
    return 0
