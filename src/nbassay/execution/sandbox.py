"""Confining a run on Linux: Landlock for files, seccomp for the rest. See docs/sandbox.md."""

import ctypes
import errno
import fcntl
import os
import resource
import socket
import struct
import sys
import tempfile
import termios
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SYSTEM_PATHS = """
    /usr /lib /lib32 /lib64 /bin /sbin /nix/store /var/cache/fontconfig
    /etc/ld.so.cache /etc/localtime /etc/fonts /etc/alternatives /etc/passwd /etc/group
    /etc/nsswitch.conf /etc/mime.types /etc/os-release /etc/matplotlibrc /etc/ssl/certs
    /dev/urandom /dev/random /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat
    /sys/devices/system/cpu /sys/fs/cgroup
"""
# Anything that is not listed below fails with ENOSYS, on which libraries use an older call.
HARMLESS_CALLS = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents getdents64
    readlink readlinkat getcwd chdir fchdir umask creat mkdir mkdirat rmdir unlink unlinkat rename
    renameat renameat2 symlink symlinkat ftruncate fsync fdatasync fadvise64 sendfile
    mmap munmap mremap mprotect madvise brk msync mincore mbind get_mempolicy membarrier
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    pause alarm setitimer getitimer nanosleep clock_nanosleep clock_gettime clock_getres time times
    gettimeofday restart_syscall poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl
    epoll_wait epoll_pwait eventfd eventfd2 pipe pipe2 futex set_robust_list set_tid_address rseq
    sendmsg recvmsg sendto recvfrom shutdown getsockname getpeername getsockopt
    execve exit exit_group wait4 waitid arch_prctl uname sysinfo getrandom getrusage getrlimit
    setrlimit getpid getppid gettid getuid geteuid getgid getegid getgroups getresuid getresgid
    getpgrp getpgid getsid getpriority getcpu sched_yield sched_getaffinity sched_getparam
    sched_getscheduler sched_get_priority_max sched_get_priority_min
"""
# Landlock does not guard these. They report success, so that copying a file works.
IGNORED_CALLS = """
    chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimesat flock
    listxattr llistxattr flistxattr
"""
REFUSED_CALLS = "socket connect bind truncate setsid setpgid link linkat ptrace"
# The supervisor decides these: it counts processes, and keeps signals within the run.
STARTING_CALLS = ("clone", "fork", "vfork")
SIGNALLING_CALLS = ("kill", "tkill", "tgkill")

NEW_NAMESPACES = 0x7E020000
CAPABILITY_VERSION = 0x20080522
SET_FILTER, NEW_LISTENER = 1, 8


def why_unavailable() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        import landlock
        import pyseccomp

        landlock.landlock_abi_version()
    except Exception as error:
        return f"it needs libseccomp, and Linux 5.13 or later with Landlock on ({error})"
    return None if pyseccomp.get_api() >= 5 else "this kernel's seccomp has no notifications"


class Sandbox:
    """Worked out once in the warm process, and entered by each run."""

    def __init__(self, secrets: list[Path], limits: dict[str, Any]) -> None:
        import landlock
        import pyseccomp

        self.landlock, self.limits = landlock, limits
        self.libc = ctypes.CDLL(None, use_errno=True)
        self.number = lambda name: pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)
        self.starting = {self.number(name) for name in STARTING_CALLS}
        self.program = _filter_program(pyseccomp)
        self.readable = _readable_paths(secrets)

    def enter(self, scratch: Path) -> int:
        """Returns the descriptor on which the supervisor hears of new processes and signals."""
        self.limit_resources()
        self.limit_files(scratch)
        header, no_capabilities = struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24)
        self.system_call("capset", header, no_capabilities)
        program = ctypes.create_string_buffer(self.program)
        described = struct.pack("HP", len(self.program) // 8, ctypes.addressof(program))
        return self.system_call("seccomp", SET_FILTER, NEW_LISTENER, described)

    def limit_resources(self) -> None:
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        for kind, limit in {
            resource.RLIMIT_AS: mapped + (self.limits["memory_mb"] << 20),
            resource.RLIMIT_FSIZE: self.limits["disk_mb"] << 20,
            resource.RLIMIT_NOFILE: 256,
            resource.RLIMIT_CORE: 0,
        }.items():
            hard = resource.getrlimit(kind)[1]
            limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
            resource.setrlimit(kind, (limit, limit))

    def limit_files(self, scratch: Path) -> None:
        access = self.landlock.FSAccess
        ctypes.set_errno(0)  # the binding mistakes an old error for its own
        rules = self.landlock.Ruleset()
        reading = access.READ_FILE | access.EXECUTE
        for path, contents in self.readable:
            listing = access.READ_DIR if os.path.isdir(path) else access(0)
            if os.path.exists(path):
                rules.allow(path, rules=reading | listing if contents else listing)
        rules.allow(os.devnull, rules=access.all_file())
        special = access.MAKE_CHAR | access.MAKE_BLOCK | access.MAKE_SOCK
        rules.allow(scratch, rules=access.all() & ~special)
        rules.apply()

    def system_call(self, name: str, *arguments: Any) -> int:
        if (result := self.libc.syscall(self.number(name), *arguments)) < 0:
            raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
        return result


def _readable_paths(secrets: list[Path]) -> list[tuple[str, bool]]:
    """(path, whether its contents may be read, and not only listed)."""
    prefixes = [Path(prefix) for prefix in (sys.prefix, sys.base_prefix, "/usr", "/usr/local")]
    libraries = [Path(entry) for entry in sys.path if entry]
    packages = [found for prefix in prefixes for found in prefix.glob("lib*/python*/*-packages")]
    bundled = [folder / "nbassay_course" for folder in libraries + packages]
    hidden = {path.resolve() for path in secrets + bundled if path.exists()}
    python = [p / part for p in prefixes[:2] for part in ("lib", "bin", "share", "pyvenv.cfg")]
    wanted = {path.resolve() for path in [*map(Path, SYSTEM_PATHS.split()), *python, *libraries]}
    # Only what Python needs is let through from inside a hidden folder, such as a course's .venv.
    private = ("source", "solutions", "grader_tests", "submitted", "autograded", "collected")
    closed = [folder / name for folder in hidden for name in private]
    wanted = {
        path for path in wanted if path.exists() and not any(map(path.is_relative_to, closed))
    }
    return [rule for path in sorted(wanted) for rule in _without(path, hidden)]


def _without(path: Path, hidden: set[Path]) -> Iterator[tuple[str, bool]]:
    """Landlock can only allow, so a folder with a secret in it is allowed entry by entry."""
    if path in hidden:
        return
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield str(path), True
        return
    if str(path) in map(os.path.realpath, sys.path):  # imports list it
        yield str(path), False
    for entry in path.iterdir():
        if not entry.is_symlink():
            yield from _without(entry, hidden)


def _filter_program(seccomp: Any) -> bytes:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))

    def add(action: int, names: Any, *conditions: Any) -> None:
        for name in names:
            if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # on this processor
                rules.add_rule(action, name, *conditions)

    def bits(argument: int, mask: int, value: int) -> Any:
        return seccomp.Arg(argument, seccomp.MASKED_EQ, mask, value)

    whole = 0xFFFFFFFF
    add(seccomp.ALLOW, HARMLESS_CALLS.split())
    add(seccomp.ERRNO(0), IGNORED_CALLS.split())
    add(seccomp.ERRNO(errno.EPERM), REFUSED_CALLS.split())
    add(seccomp.NOTIFY, ["fork", "vfork", *SIGNALLING_CALLS])
    add(seccomp.NOTIFY, ["clone"], bits(0, NEW_NAMESPACES, 0))
    add(seccomp.ALLOW, ["prlimit64"], bits(0, whole, 0))
    # A connected stream cannot be pointed at another address.
    add(
        seccomp.ALLOW,
        ["socketpair"],
        bits(0, whole, socket.AF_UNIX),
        bits(1, 15, socket.SOCK_STREAM),
    )
    for name, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        add(seccomp.ALLOW, [name], bits(flags, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add(seccomp.ALLOW, [name], bits(flags, os.O_ACCMODE | os.O_TRUNC, mode | os.O_TRUNC))
    for command in "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL".split():  # noqa: SIM905
        add(seccomp.ALLOW, ["fcntl"], bits(1, whole, getattr(fcntl, command)))
    for command in ("TCGETS", "TIOCGWINSZ", "FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX"):
        add(seccomp.ALLOW, ["ioctl"], bits(1, whole, getattr(termios, command)))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
