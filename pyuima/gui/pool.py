"""The worker processes, which are lent to visitors a job at a time."""

import asyncio
import contextlib
import os
import pickle
import sys
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from subprocess import PIPE
from typing import Any

import psutil

from pyuima.gui.script import Step, Stopped
from pyuima.gui.worker import REMEMBERED_STEPS, Progress, Request

MOST_WORKERS = 12
Listener = Callable[[Progress], Awaitable[None]]


def _with_needs(steps: Iterable[Step]) -> set[Step]:
    return {found for step in steps for found in (step, *_with_needs(step.needs))}


class Worker:
    def __init__(self) -> None:
        #: The steps of its latest jobs, whose values it remembers.
        self.steps: deque[Step] = deque(maxlen=REMEMBERED_STEPS)
        self.is_busy = False
        self._process: Any = None
        self.ready = asyncio.create_task(self._start())

    async def _start(self) -> None:
        environment = os.environ | {"MPLBACKEND": "agg", "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        # -P keeps the working folder, where uploads lie, off the path of imports.
        command = [sys.executable, "-P", "-c", "from pyuima.gui.worker import main; main()"]
        self._process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env=environment)
        await self._reply(None)

    @property
    def has_died(self) -> bool:
        return self._process is not None and self._process.returncode is not None

    async def ask(self, request: Request, listener: Listener | None) -> Any:
        self.steps += _with_needs(request.job.steps)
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
            # The process's own kill would reap a worker that has just died, and asyncio then complains of it.
            with contextlib.suppress(psutil.NoSuchProcess):
                if not self.has_died:
                    psutil.Process(self._process.pid).kill()
            await self._process.communicate()


class Pool:
    def __init__(self, size: int = MOST_WORKERS) -> None:
        self._workers: list[Worker] = []
        self._size, self._places = size, asyncio.Semaphore(size)

    def keep_spare(self) -> None:
        """A worker takes seconds to start, so there is always one more than are at work."""
        if all(worker.is_busy for worker in self._workers) and len(self._workers) < self._size:
            self._workers.append(Worker())

    async def run(self, request: Request, listener: Listener | None = None) -> Any:
        """The reply of `worker.answer`. Cancelling this stops the worker."""
        if listener and self._places.locked():
            await listener(Progress("Waiting for other jobs to end", None))
        async with self._places:
            if listener:
                await listener(Progress("Working", None))
            worker = await self._borrowed(_with_needs(request.job.steps))
            try:
                worker.ready.result()
                return await worker.ask(request, listener)
            except asyncio.CancelledError:
                await self._dismiss(worker)
                raise
            except asyncio.IncompleteReadError:
                await self._dismiss(worker)
                return Stopped("The computation stopped, perhaps for want of memory. Try a smaller one.")
            finally:
                worker.is_busy = False

    async def _borrowed(self, steps: set[Step]) -> Worker:
        """The first worker that is ready and idle, or of several the one that remembers most of these steps."""
        for worker in self._workers:
            if worker.has_died and not worker.is_busy:
                await self._dismiss(worker)
        while not (idle := [worker for worker in self._workers if worker.ready.done() and not worker.is_busy]):
            self.keep_spare()
            await asyncio.sleep(0.02)
        worker = max(idle, key=lambda worker: len(steps.intersection(worker.steps)))
        worker.is_busy = True
        self.keep_spare()
        return worker

    async def _dismiss(self, worker: Worker) -> None:
        self._workers = [other for other in self._workers if other is not worker]
        await asyncio.shield(worker.stop())

    async def close(self) -> None:
        await asyncio.gather(*map(self._dismiss, self._workers))
