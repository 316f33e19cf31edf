"""Worker processes, as the server sees them: lines of JSON each way, and a way to end them."""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

_LONGEST_LINE = 2**26
_MOST_IDLE = 2


@dataclass(frozen=True, slots=True)
class Worker:
    """It leads a process group, and has `scratch` for the temporary files of its libraries."""

    process: asyncio.subprocess.Process
    scratch: Path

    async def ask(
        self, request: dict[str, Any], progress: Callable[[Any], object]
    ) -> dict[str, Any] | None:
        """The final answer, or None if the worker ends without one that can be read."""
        assert self.process.stdin
        assert self.process.stdout
        with suppress(OSError, ValueError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            await self.process.stdin.drain()
            while line := await self.process.stdout.readline():
                message = json.loads(line)
                if "progress" not in message:
                    return message
                progress(message["progress"])
        return None

    @property
    def alive(self) -> bool:
        return self.process.returncode is None

    def memory(self) -> int:
        """The resident bytes of the worker and its descendants."""
        total = 0
        for member in self._family():
            with suppress(psutil.Error):
                total += member.memory_info().rss
        return total

    async def end(self) -> None:
        family = self._family()
        try:
            # A pool's tracker outlasts SIGTERM, to remove the semaphores that the others leave.
            self._signal(family, signal.SIGTERM)
            deadline = time.monotonic() + 0.5
            while any(map(_is_running, family)) and time.monotonic() < deadline:
                await asyncio.sleep(0.01)
        finally:
            self._signal(family, getattr(signal, "SIGKILL", signal.SIGTERM))
        with suppress(TimeoutError, OSError):
            await asyncio.wait_for(self.process.communicate(), 5)
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _signal(self, family: list[psutil.Process], number: int) -> None:
        # The group also holds the orphans of a worker that crashed.
        if hasattr(os, "killpg"):
            with suppress(OSError):
                os.killpg(self.process.pid, number)
        for member in family:
            with suppress(psutil.Error):
                member.send_signal(number)

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if self.alive:
                leader = psutil.Process(self.process.pid)
                return [leader, *leader.children(recursive=True)]
        return []


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class Workers:
    """Keeps a worker warm, since importing the libraries takes longer than most jobs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._idle: list[Worker] = []
        self._lock = asyncio.Lock()

    async def warm(self) -> None:
        async with self._lock:
            if not self._idle:
                self._idle.append(await self._start())

    async def take(self) -> Worker:
        """The one that worked last, which may still hold the table that subgroups prepared."""
        async with self._lock:
            while self._idle and not self._idle[-1].alive:
                await self._idle.pop().end()
            if not self._idle:
                return await self._start()
            return self._idle.pop()

    async def give_back(self, worker: Worker) -> None:
        self._idle.append(worker)
        if len(self._idle) > _MOST_IDLE:
            await self._idle.pop(0).end()

    async def close(self) -> None:
        async with self._lock:
            while self._idle:
                await self._idle.pop().end()

    async def _start(self) -> Worker:
        scratch = Path(tempfile.mkdtemp(prefix="worker-", dir=self._folder))
        environment = {
            **os.environ,
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP", "JOBLIB_TEMP_FOLDER"), str(scratch)),
            "PYTHONWARNINGS": "ignore",
            # A worker and its children stand among the uploads, and must not import from there.
            "PYTHONSAFEPATH": "1",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        }
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "fairc.web.worker", str(os.getpid())),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd=scratch,
            env=environment,
            limit=_LONGEST_LINE,
            # Ctrl-C is for the server alone, which then ends its workers.
            start_new_session=True,
        )
        return Worker(process, scratch)
