"""The server's life: its socket, its token, its private folder, and its end."""

from __future__ import annotations

import asyncio
import errno
import ipaddress
import os
import secrets
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from fairc.errors import FaircError
from fairc.web.guard import Guard
from fairc.web.jobs import Jobs, Limits
from fairc.web.routes import build_app
from fairc.web.uploads import Uploads


def serve(host: str, port: int, limits: Limits, announce: Callable[[str, bool], None]) -> None:
    """Runs until a signal. `announce` gets the address, and whether it is on loopback."""
    with _listen(host, port) as listener:
        bound, port = listener.getsockname()[:2]
        address, token = ipaddress.ip_address(bound), secrets.token_hex(24)
        shown = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        stopping = asyncio.Event()

        async def run(folder: Path) -> None:
            jobs = Jobs(folder, limits)
            app = build_app(jobs, Uploads(folder, jobs, limits), limits)
            server = _Server(_config(Guard(app, token, host, port, address.is_loopback)))
            try:
                await jobs.open()
                serving = asyncio.create_task(server.serve([listener]))
                announce(f"http://{shown}:{port}/?token={token}", address.is_loopback)
                while not stopping.is_set() and not serving.done():
                    await asyncio.wait([serving], timeout=0.1)
                server.should_exit = True
                # An upload that waits for its worker would hold up the server's exit.
                await jobs.close()
                await serving
            finally:
                await jobs.close()

        with (
            _on_signals(stopping.set),
            tempfile.TemporaryDirectory(prefix="fairc-", ignore_cleanup_errors=True) as folder,
        ):
            asyncio.run(run(Path(folder).resolve()))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Left to `serve`, since uvicorn raises a signal again before the files are removed."""
        yield


def _config(app: Guard) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        # An access log would hold the token.
        access_log=False,
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )


@contextmanager
def _on_signals(stop: Callable[[], None]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    # A closed terminal ends the server too, unless nohup says otherwise.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, lambda *_: stop()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _listen(host: str, port: int) -> socket.socket:
    try:
        # A name with both kinds of address gets IPv4, which every browser tries.
        family, *_, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        return socket.create_server(place, family=family)
    except (socket.gaierror, UnicodeError):
        raise FaircError(f"--host: {host!r} is not an address; try 127.0.0.1") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FaircError(
                f"port {port} is in use; choose another with --port, or --port 0 for a free one"
            ) from None
        cause = os.strerror(error.errno or 0).lower()
        raise FaircError(
            f"can't listen on {host}, port {port}: {cause}; check --host and --port"
        ) from None
