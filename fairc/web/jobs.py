"""Jobs: their queue, their limits, and the ways that one can end."""

from __future__ import annotations

import asyncio
import secrets
import shutil
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from starlette.exceptions import HTTPException

from fairc.web.processes import Worker, Workers

MEGABYTE = 2**20
AT_ONCE = 4
_MOST_UNFINISHED = 24
_MOST_FINISHED = 30
_WATCH_SECONDS = 0.1
_GRACE_SECONDS = 1.0
_CRASHED = (
    "The job's process ended without an answer. A damaged file or a lack of memory can do that. "
    "The server is still running, so you can try again."
)


@dataclass(frozen=True, slots=True)
class Limits:
    """`upload` and `memory` are in megabytes."""

    upload: float
    seconds: float
    memory: float


@dataclass(eq=False)
class Job:
    """`folder` holds its downloads, of which `files` are complete."""

    id: str
    kind: str
    folder: Path
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    seconds: float = 0.0
    error: str | None = None
    progress: Any = None
    result: Any = None
    files: list[str] = field(default_factory=list)
    task: asyncio.Task[None] = field(init=False)

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")

    def to_dict(self) -> dict[str, Any]:
        shown = ("id", "kind", "state", "seconds", "error", "progress", "result")
        files = {name: f"/api/jobs/{self.id}/files/{name}" for name in self.files}
        return {name: getattr(self, name) for name in shown} | {"files": files}


class Jobs:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder, self._limits = folder, limits
        self._workers = Workers(folder)
        self._jobs: dict[str, Job] = {}
        self._places = asyncio.Semaphore(AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()
        self._closing = False

    async def open(self) -> None:
        await self._workers.warm()

    async def close(self) -> None:
        self._closing = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._workers.close()

    def start(self, kind: str, request: dict[str, Any]) -> Job:
        finished = [job for job in self._jobs.values() if job.finished]
        if len(self._jobs) - len(finished) >= _MOST_UNFINISHED:
            raise HTTPException(429, "Too many jobs are waiting. Cancel one, or let one finish.")
        # Moving a threshold makes many quick jobs, which must not push out a report.
        while len(finished) >= _MOST_FINISHED:
            kinds = [job.kind for job in finished]
            self._forget(finished.pop(kinds.index(max(kinds, key=kinds.count))))
        job = self._launch(kind, request, queued=True)
        self._jobs[job.id] = job
        return job

    async def run_now(self, kind: str, request: dict[str, Any]) -> Job:
        """A job that doesn't wait its turn, isn't listed, and has no downloads."""
        job = self._launch(kind, request, queued=False)
        await asyncio.wait([job.task])
        shutil.rmtree(job.folder, ignore_errors=True)
        if not job.finished:
            job.state, job.error = "failed", "The server is stopping."
        return job

    def find(self, id: str) -> Job:
        if id not in self._jobs:
            raise HTTPException(404, "That job is gone, as its files were replaced or it is old.")
        return self._jobs[id]

    async def cancel(self, job: Job) -> None:
        # Moving a threshold cancels many of these. One that ends soon keeps its worker warm.
        quick = job.state == "running" and job.kind in ("subgroups", "rows")
        if not job.finished:
            job.state = "cancelled"
            if quick:
                await asyncio.wait([job.task], timeout=_GRACE_SECONDS)
            job.task.cancel()
        await asyncio.wait([job.task])

    async def forget_all(self) -> None:
        while self._jobs:
            jobs = list(self._jobs.values())
            await asyncio.gather(*map(self.cancel, jobs))
            for job in jobs:
                self._forget(job)

    def _forget(self, job: Job) -> None:
        self._jobs.pop(job.id, None)
        shutil.rmtree(job.folder, ignore_errors=True)

    def _launch(self, kind: str, request: dict[str, Any], queued: bool) -> Job:
        id = secrets.token_hex(8)
        job = Job(id, kind, self._folder / f"job-{id}")
        request = {**request, "kind": kind, "output": str(job.folder)}
        job.task = asyncio.create_task(self._run(job, request, queued))
        self._tasks.add(job.task)
        job.task.add_done_callback(self._tasks.discard)
        return job

    async def _run(self, job: Job, request: dict[str, Any], queued: bool) -> None:
        async with self._places if queued else nullcontext():
            worker, sound = None, False
            try:
                job.state = "running"
                job.folder.mkdir()
                worker = await self._workers.take()
                answer = await self._watch(job, worker, request)
                # One that has grown would leave the next job less than its share.
                small = worker.memory() < self._limits.memory * MEGABYTE / 2
                sound = answer.get("sound", False) and small
                if job.finished:
                    return
                job.result, job.error = answer.get("result"), answer.get("error")
                if job.error is None:
                    job.files = sorted(path.name for path in job.folder.iterdir())
                job.state = "done" if job.error is None else "failed"
            except OSError as error:
                job.state, job.error = "failed", f"The job couldn't start: {error.strerror}."
            finally:
                if worker:
                    await (self._workers.give_back(worker) if sound else worker.end())
                if not job.files:
                    shutil.rmtree(job.folder, ignore_errors=True)
                await self._warm()

    async def _warm(self) -> None:
        if not self._closing:
            # The next job reports a failure to start a process.
            with suppress(OSError):
                await self._workers.warm()

    async def _watch(self, job: Job, worker: Worker, request: dict[str, Any]) -> dict[str, Any]:
        started, limits = time.monotonic(), self._limits
        asked = asyncio.create_task(worker.ask(request, lambda now: setattr(job, "progress", now)))
        try:
            while True:
                alive = worker.alive
                await asyncio.wait([asked], timeout=_WATCH_SECONDS)
                job.seconds = time.monotonic() - started
                if asked.done():
                    return asked.result() or {"error": _CRASHED}
                if not alive:
                    return {"error": _CRASHED}
                if job.seconds > limits.seconds:
                    return _past(f"{limits.seconds:g} s", "--job-timeout")
                if worker.memory() > limits.memory * MEGABYTE:
                    return _past(f"{limits.memory:g} MB of memory", "--job-memory")
                await self._warm()
        finally:
            asked.cancel()
            await asyncio.wait([asked])


def _past(limit: str, flag: str) -> dict[str, Any]:
    return {
        "error": f"The job was stopped at its limit of {limit}. Ask for less, or start the server "
        f"with a larger {flag}."
    }
