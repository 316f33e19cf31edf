"""The queue of jobs, with workers that answer only when they are told to."""

import asyncio
from unittest.mock import AsyncMock, Mock

import pytest
from starlette.exceptions import HTTPException

from fairc.web import jobs


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


def test_only_so_many_jobs_run_or_wait_at_once(tmp_path, monkeypatch):
    async def scenario():
        release = asyncio.Event()

        async def ask(request, progress):
            await release.wait()
            return {"result": request["number"], "sound": True}

        workers = AsyncMock()
        workers.take.return_value = Mock(ask=ask, alive=True, memory=lambda: 0, end=AsyncMock())
        monkeypatch.setattr(jobs, "Workers", lambda folder: workers)
        queue = jobs.Jobs(tmp_path, jobs.Limits(1, 600, 100))
        started = [queue.start("verify", {"number": at}) for at in range(24)]
        with pytest.raises(HTTPException, match="Too many jobs"):
            queue.start("verify", {})
        await settle()
        assert [job.state for job in started] == ["running"] * 4 + ["queued"] * 20

        await queue.cancel(started[4])
        await queue.cancel(started[0])
        await settle()
        assert [at for at, job in enumerate(started) if job.state == "running"] == [1, 2, 3, 5]

        release.set()
        await asyncio.wait([job.task for job in started])
        assert [job.result for job in started] == [None, 1, 2, 3, None, *range(5, 24)]
        await queue.close()
        assert not list(tmp_path.iterdir())

    asyncio.run(scenario())
