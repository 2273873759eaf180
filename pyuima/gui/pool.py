"""The worker processes, which are lent to visitors a job at a time."""

import asyncio
import contextlib
import os
import pickle
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from subprocess import PIPE
from typing import Any

from pyuima.gui.script import Problem
from pyuima.gui.worker import Progress, Request

MOST_WORKERS = 12
Listener = Callable[[Progress], Awaitable[None]]


class Worker:
    def __init__(self) -> None:
        #: Whose job it ran last, and whose steps it therefore remembers.
        self.folder: Path | None = None
        self.is_busy = False
        self._process: Any = None
        self.ready = asyncio.create_task(self._start())

    async def _start(self) -> None:
        environment = os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        # -P keeps the working folder, where uploads lie, off the path of imports.
        command = [sys.executable, "-P", "-c", "from pyuima.gui.worker import main; main()"]
        self._process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env=environment)
        await self._reply(None)

    async def ask(self, request: Request, listener: Listener | None) -> Any:
        self.folder = request.folder
        self._process.stdin.write(pickle.dumps(request))
        return await self._reply(listener)

    async def _reply(self, listener: Listener | None) -> Any:
        read = self._process.stdout.readexactly
        while isinstance(reply := pickle.loads(await read(int.from_bytes(await read(8)))), Progress):
            if listener:
                await listener(reply)
        return reply

    async def stop(self) -> None:
        self.ready.cancel()
        await asyncio.wait([self.ready])
        if self._process is not None:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
            await self._process.communicate()


class Pool:
    def __init__(self) -> None:
        self._workers: list[Worker] = []
        self._places = asyncio.Semaphore(MOST_WORKERS)

    def keep_spare(self) -> None:
        """A worker takes seconds to start, so there is always one more than are at work."""
        if all(worker.is_busy for worker in self._workers) and len(self._workers) < MOST_WORKERS:
            self._workers.append(Worker())

    async def run(self, request: Request, listener: Listener | None = None) -> Any:
        """The reply of `worker.answer`. Cancelling this stops the worker."""
        async with self._places:
            worker = await self._borrowed(request.folder)
            try:
                worker.ready.result()
                return await worker.ask(request, listener)
            except asyncio.CancelledError:
                await self._dismiss(worker)
                raise
            except asyncio.IncompleteReadError:
                await self._dismiss(worker)
                return Problem("The computation stopped, perhaps for want of memory. Try a smaller one.")
            finally:
                worker.is_busy = False

    async def _borrowed(self, folder: Path) -> Worker:
        """The first worker that is ready and idle, or of several the one that remembers this visitor's steps."""
        self.keep_spare()
        while not (idle := [worker for worker in self._workers if worker.ready.done() and not worker.is_busy]):
            await asyncio.sleep(0.02)
        worker = min(idle, key=lambda worker: worker.folder != folder)
        worker.is_busy = True
        self.keep_spare()
        return worker

    async def _dismiss(self, worker: Worker) -> None:
        self._workers = [other for other in self._workers if other is not worker]
        await asyncio.shield(worker.stop())

    async def close(self) -> None:
        await asyncio.gather(*map(self._dismiss, self._workers))
