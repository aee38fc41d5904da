"""An IPython shell that behaves like a notebook's kernel, inside one process."""

import builtins
import contextlib
import getpass
import subprocess
import sys
import traceback
import types
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import StdinNotImplementedError
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from traitlets import Type
from traitlets.config import Config

from nbassay.execution.outputs import Collector, Output, Stream


class ResultHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        Shell.instance().collector.display("execute_result", format_dict)

    def finish_displayhook(self) -> None:
        pass


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        self.shell.collector.display("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        self.shell.collector = Collector(self.shell.text_limit)


class Formatter(DisplayFormatter):
    """Notes the figures that a cell shows, and draws nothing that nobody will see."""

    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        shell = Shell.instance()
        figures = sys.modules.get("matplotlib.figure")
        is_figure = figures and isinstance(obj, figures.Figure)
        if is_figure and obj not in shell.shown:
            shell.shown.append(obj)
        if shell.unseen:
            return {}, {}
        if not is_figure:
            return super().format(obj, include, exclude)
        from nbassay.execution.drawing import quickly  # it imports matplotlib

        with quickly(obj):
            return super().format(obj, include, exclude)


class Shell(InteractiveShell):
    displayhook_class = Type(ResultHook)
    display_pub_class = Type(Publisher)
    kernel = None  # pandas lays tables out for a notebook if this exists
    text_limit = 0
    unseen = False  # nobody will see this cell's outputs
    collector: Collector
    shown: list[Any]  # this cell's figures

    @classmethod
    def start(cls, text_limit: int) -> "Shell":
        config = Config({"HistoryManager": {"enabled": False}})  # it would start a thread
        shell = cls.instance(config=config, colors="nocolor")
        shell.text_limit, shell.collector, shell.shown = text_limit, Collector(0), []
        sys.stdout, sys.stderr = Stream("stdout", shell), Stream("stderr", shell)
        builtins.input = getpass.getpass = _no_keyboard
        for installer in ("pip", "conda", "mamba", "uv"):
            shell.register_magic_function(_no_installs, "line", installer)
        _stand_in_for_colab()
        return shell

    def execute(self, source: str, unseen: bool) -> tuple[list[Output], list[Any]]:
        """The cell's outputs, and the figures that it showed."""
        self.collector, self.shown, self.unseen = Collector(self.text_limit), [], unseen
        self.run_cell(source, store_history=True)
        return self.collector.finished(), self.shown

    def init_display_formatter(self) -> None:
        self.display_formatter = Formatter(parent=self)
        self.configurables.append(self.display_formatter)

    def init_virtualenv(self) -> None:
        pass

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return super().enable_matplotlib("inline")  # whichever was asked for: there is no screen

    def ask_exit(self) -> None:
        pass

    def _tee(self, channel: str) -> Any:
        return contextlib.nullcontext()  # IPython would keep everything that is printed

    def system(self, command: str) -> None:
        """`!ls` without a terminal, which the sandbox does not have."""
        command = self.var_expand(command, depth=1)
        if {"pip", "pip3", "conda", "apt", "apt-get"} & set(command.split()):
            return _no_installs(command)
        pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, shell=True, errors="replace", **pipes) as process:
            while process.stdout and (text := process.stdout.read(4096)):
                print(text, end="")
        self.user_ns["_exit_code"] = process.returncode

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        """Only the notebook's own lines: short to read, and quick to make."""
        _, problem, trace = exc_tuple or sys.exc_info()
        frames = [f for f in traceback.extract_tb(trace) if f.filename.startswith("<ipython")]
        lines = [f"line {frame.lineno}: {frame.line}" for frame in frames]
        last = "".join(traceback.format_exception_only(problem)).rstrip()
        self.collector.fail(type(problem).__name__, str(problem), [*lines, last])

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        self.showtraceback()


def _no_keyboard(*args: Any, **kwargs: Any) -> str:
    raise StdinNotImplementedError("Nobody can type an answer while a notebook is graded.")


def _no_installs(line: str) -> None:
    print("Nothing is installed during grading; this line was skipped.")


def _stand_in_for_colab() -> None:
    """Mounting a drive or downloading a file does nothing, so the rest of the cell runs."""

    def nothing(*args: Any, **kwargs: Any) -> None:
        pass

    colab = sys.modules["google.colab"] = types.ModuleType("google.colab")
    for name, functions in {
        "drive": ("mount", "flush_and_unmount"),
        "files": ("download", "upload"),
        "output": ("enable_custom_widget_manager", "clear"),
    }.items():
        module = sys.modules[f"google.colab.{name}"] = types.ModuleType(name)
        vars(module).update(dict.fromkeys(functions, nothing))
        setattr(colab, name, module)
    try:
        import google
    except ImportError:
        google = sys.modules["google"] = types.ModuleType("google")
    vars(google)["colab"] = colab
