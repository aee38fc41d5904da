"""A cell's outputs: collected within limits in the run, and checked again in the grader."""

import base64
import io
from typing import Any

MAX_DISPLAY_BYTES = 8 << 20  # pictures and tables of one cell
MAX_OUTPUTS = 200
SHOWN_TYPES = ("text/plain", "text/markdown", "text/latex", "text/html", "image/svg+xml")
PICTURE_TYPES = ("image/png", "image/jpeg")
CUT = "[Further output was cut.]\n"

Output = dict[str, Any]  # as in a notebook file


def stream(text: str, name: str = "stderr") -> Output:
    return {"output_type": "stream", "name": name, "text": text}


def error(name: str, message: str, lines: list[str] | None = None) -> Output:
    traceback = lines or [f"{name}: {message}"]
    return {"output_type": "error", "ename": name, "evalue": message, "traceback": traceback}


class Collector:
    def __init__(self, text_limit: int) -> None:
        self.outputs: list[Output] = []
        self.text_room, self.display_room = text_limit, MAX_DISPLAY_BYTES
        self.cut = False

    def write(self, name: str, text: str) -> None:
        kept = text[: self.text_room]
        self.text_room -= len(kept)
        self.cut |= len(kept) < len(text)
        if kept and self.outputs and self.outputs[-1].get("name") == name:
            self.outputs[-1]["text"] += kept
        elif kept:
            self.add(stream(kept, name))

    def display(self, kind: str, data: dict[str, Any]) -> None:
        kept = {
            mime: base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
            for mime, value in data.items()
            if mime in SHOWN_TYPES + PICTURE_TYPES
        }
        size = sum(map(len, kept.values()))
        if size > self.display_room:
            self.cut = True
        elif kept:
            self.display_room -= size
            count = {"execution_count": None} if kind == "execute_result" else {}
            self.add({"output_type": kind, "data": kept, "metadata": {}, **count})

    def fail(self, name: str, message: str, lines: list[str]) -> None:
        """An error is always kept, since it may be all that explains a lost point."""
        if len(self.outputs) < MAX_OUTPUTS + 2:
            self.outputs.append(error(name[:200], message[:2000], [x[:2000] for x in lines[-40:]]))

    def add(self, output: Output) -> None:
        if len(self.outputs) < MAX_OUTPUTS:
            self.outputs.append(output)
        else:
            self.cut = True

    def finished(self) -> list[Output]:
        return self.outputs + [stream(CUT)] * self.cut


def checked(outputs: list[Output], text_limit: int) -> list[Output]:
    """Student code can alter the collector in its process, so the grader collects anew."""
    collector = Collector(text_limit + len(CUT))
    for output in outputs:
        match output:
            case {"output_type": "stream", "name": "stdout" | "stderr" as name, "text": str(text)}:
                collector.write(name, text)
            case {"output_type": "display_data" | "execute_result" as kind, "data": dict(data)}:
                collector.display(kind, data)
            case {"ename": str(name), "evalue": str(message), "traceback": list(lines)}:
                collector.fail(name, message, [str(line) for line in lines])
    return collector.finished()


class Stream(io.TextIOBase):
    """Stands in for sys.stdout or sys.stderr."""

    encoding = "utf-8"

    def __init__(self, name: str, shell: Any) -> None:
        self.name, self.shell = name, shell

    def write(self, text: str) -> int:
        self.shell.collector.write(self.name, str(text))
        return len(text)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later cells still print."""
