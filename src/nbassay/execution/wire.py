"""Messages between the grader and its runs: a length, then JSON. Never a pickle."""

import json
import socket
import time
from collections.abc import Sequence
from typing import Any

MAX_MESSAGE = 48 << 20
HEADER = 8


def send(channel: socket.socket, message: Any, descriptors: Sequence[int] = ()) -> None:
    body = json.dumps(message).encode()
    socket.send_fds(channel, [len(body).to_bytes(HEADER)], descriptors)
    channel.sendall(body)


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """From a trusted sender, with the descriptors that it passed."""
    header, descriptors, _, _ = socket.recv_fds(channel, HEADER, 2)
    if not header:
        raise EOFError
    return json.loads(_read(channel, int.from_bytes(header))), descriptors


def receive_untrusted(channel: socket.socket, seconds: float) -> Any:
    deadline = time.monotonic() + seconds
    size = int.from_bytes(_read(channel, HEADER, deadline))
    if size > MAX_MESSAGE:
        raise ValueError("message too large")
    return json.loads(_read(channel, size, deadline))


def _read(channel: socket.socket, size: int, deadline: float | None = None) -> bytearray:
    buffer = bytearray(size)
    rest = memoryview(buffer)
    while rest:
        if deadline:
            channel.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (count := channel.recv_into(rest)):
            raise EOFError
        rest = rest[count:]
    return buffer
