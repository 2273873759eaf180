"""A process that runs jobs, one at a time.

Warning filters, pyplot and the random stream belong to a process, and only a process can be stopped at any moment.
Requests and replies are pickled through its standard input and output, which only the server holds.
"""

import contextlib
import functools
import io
import os
import pickle
import queue
import re
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import cloudpickle

from pyuima.errors import InputError, PyuimaWarning
from pyuima.gui import facts
from pyuima.gui.outputs import RENDERERS, file_of
from pyuima.gui.script import IMPORTS, Code, Job, Output, Problem, Step, digest
from pyuima.gui.wording import error_text, warning_text

REMEMBERED_STEPS = 64
#: The value of a step that takes more seconds than this is left in the visitor's folder, for the other workers.
SLOW_STEP = 0.5
#: Pays for the imports and first calls that a visitor's first fit and plot would wait for.
WARM_UP = Job(
    (Step("fit", Code('fitModel("gbm", setData(data("SPX500"), delta=1 / 252))'), is_kept=False),),
    (Output("plot", "plot(predict(fit, nsim=100))"), Output("equations", "fit.model")),
)


class Request(NamedTuple):
    job: Job
    #: The visitor's own folder, which holds a folder for each uploaded file.
    folder: Path
    #: If given, the reply is the job's only output as a file of this format.
    format: str | None = None


class Result(NamedTuple):
    #: The HTML of each output.
    parts: list[str]
    warnings: list[str]
    facts: Any
    caption: str


class Progress(NamedTuple):
    label: str
    percent: int | None


def answer(request: Request) -> Result | bytes | Problem:
    from matplotlib import pyplot

    job = request.job
    try:
        with warnings.catch_warnings(action="ignore"):
            names, cautions = _names(job.steps, request.folder)
            values = [eval(output.expression, names) for output in job.outputs]
            subjects = (_remembered(step, request.folder)[0] for step in job.subjects)
            caption = " ".join([job.about, *map(facts.sentence, subjects)])
            if request.format:
                return file_of(values[0], request.format, caption)
            parts = [RENDERERS[output.kind](value) for output, value in zip(job.outputs, values, strict=True)]
            return Result(parts, cautions, eval(job.facts, vars(facts) | names), caption)
    except Problem as problem:
        return problem
    except Exception as error:
        return Problem(_explanation(error))
    finally:
        pyplot.close("all")


def _explanation(error: Exception) -> str:
    if isinstance(error, InputError):
        return error_text(error)
    traceback.print_exception(error, file=sys.__stderr__)
    return f"This failed unexpectedly. {type(error).__name__}: {error}"


def _names(steps: Iterable[Step], folder: Path) -> tuple[dict[str, Any], list[str]]:
    """A namespace with the steps' values, and the warnings that they and their needs gave."""
    names: dict[str, Any] = {}
    exec(IMPORTS, names)
    cautions = []
    for step in steps:
        names[step.name], given = (_remembered if step.is_kept else _value)(step, folder)
        cautions += given
    return names, list(dict.fromkeys(cautions))


def _value(step: Step, folder: Path) -> tuple[Any, list[str]]:
    names, cautions = _names(step.needs, folder)
    with warnings.catch_warnings(record=True, action="always", category=PyuimaWarning) as caught:
        try:
            with contextlib.chdir(folder / step.folder):
                exec(step.source, names)
        except Exception as error:
            # Some errors name the argument at fault, whose field has that name under the step's key.
            option = getattr(error, "option", None)
            raise Problem(_explanation(error), f"{step.blames}.{option}" if option else step.blames, step) from None
    return names[step.name], cautions + [warning_text(warning.message) for warning in caught]


@functools.lru_cache(REMEMBERED_STEPS)
def _remembered(step: Step, folder: Path) -> tuple[Any, list[str]]:
    if (shared := folder / f"{digest(step)}.step").exists():
        return pickle.loads(shared.read_bytes())
    began, found = time.perf_counter(), _value(step, folder)
    if time.perf_counter() - began > SLOW_STEP:
        (draft := folder / f"{os.getpid()}.draft").write_bytes(cloudpickle.dumps(found))
        draft.replace(shared)
    return found


class Terminal(io.TextIOBase):
    """Stands where the library draws its progress bars, and passes on what they say."""

    def __init__(self, send: Callable[[Progress], None]) -> None:
        self._send = send

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if bar := re.match(r"\r([^:]+): +(?:(\d+)%)?", text):
            self._send(Progress(bar[1], int(bar[2]) if bar[2] else None))
        return len(text)


def _listen(pipe: BinaryIO, requests: queue.SimpleQueue[Request]) -> None:
    """The pipe closes when the server ends, in whatever way. This process then ends too, even in the midst of a job."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def main() -> None:
    """Answer the server's requests. The first reply says that the worker is ready."""
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
    pipe, replies = os.fdopen(os.dup(0), "rb"), sys.stdout.buffer
    # On Windows, loading a library can hang while another thread waits on the standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def send(reply: Any) -> None:
        data = pickle.dumps(reply)
        replies.write(len(data).to_bytes(8) + data)
        replies.flush()

    # Ctrl-C reaches every process of the terminal, but it is meant for the server.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr = Terminal(send)
    threading.Thread(target=_listen, args=[pipe, requests], daemon=True).start()
    send(answer(Request(WARM_UP, Path())))
    while True:
        send(answer(requests.get()))
