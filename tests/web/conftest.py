"""Real servers, each on a free loopback port and with a temporary folder of its own."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Server:
    process: subprocess.Popen
    address: str
    origin: str
    port: int
    token: str
    temporary: Path
    log: Path


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    processes = []

    def start(*flags):
        temporary = tmp_path_factory.mktemp("server")
        log = tmp_path_factory.mktemp("log") / "errors.txt"
        with log.open("w") as errors:
            process = subprocess.Popen(
                [sys.executable, "-m", "fairc", "serve", "--port", "0", *flags],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env={**os.environ, "TMPDIR": str(temporary)},
            )
        processes.append(process)
        found = re.search(r"(http://127\.0\.0\.1:(\d+))/\?token=(\w+)", process.stdout.readline())
        assert found, log.read_text()
        return Server(process, found[0], found[1], int(found[2]), found[3], temporary, log)

    yield start
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.communicate(timeout=20)
        finally:
            process.kill()


@pytest.fixture(scope="session")
def server(start_server):
    """Shared, since each new worker takes seconds to import its libraries."""
    server = start_server("--max-upload", "1")
    yield server
    assert server.token not in server.log.read_text()
    assert "Traceback" not in server.log.read_text()
