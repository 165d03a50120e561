"""Serves one page, and a WebSocket for each link."""

import asyncio
import io
import signal
import socket
from importlib.resources import files
from string import Template

import psutil
import uvicorn
import websockets  # noqa: F401  Uvicorn would miss it only at the first connection.
from PIL import Image
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from econ_baselines._live import messages
from econ_baselines._live.room import Page, Room
from econ_baselines.runs.interrupts import stop_requests
from econ_envs import render

MAX_CONNECTIONS = 1000
_SECONDS_BETWEEN = {"seat": 0.015, "host": 0.1, "visitor": 0.1}  # a page's messages, either way
_PING_SECONDS = 5  # A phone that vanishes is noticed within twice this.
_SHARED, _OWN = ("dom", "map"), ("controls", "observation", "results", "seat", "host", "main")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
}


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OSError(
            error.errno, f"cannot listen on --host {host} --port {port}: {error.strerror}"
        ) from None


def address(host: str, port: int) -> str:
    """The page's URL. A server on every interface is named by this machine's first address on a network."""
    if host in ("0.0.0.0", "::"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        found = (
            each.address for own in psutil.net_if_addrs().values() for each in own if each.family == family
        )
        local = ("127.", "169.254.", "::1", "fe80:")
        host = next((each for each in found if not each.startswith(local)), "localhost")
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def stop_with_the_terminal() -> None:
    """Make closing the terminal stop and save the game, unless `nohup` keeps it running."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


class Server(uvicorn.Server):
    """The game's web server. However it stops, it first ends the game, saves it and sends the results."""

    def __init__(self, room: Room) -> None:
        self.room, self._markup = room, _markup()
        routes = [
            Route("/", self._page),
            Route("/frame/{token}", self._frame),
            WebSocketRoute("/socket/{token}", self._socket),
        ]
        config = uvicorn.Config(
            Starlette(routes=routes),
            lifespan="off",
            log_config=None,
            log_level="error",
            ws="websockets-sansio",
            ws_max_size=messages.MAX_BYTES,
            ws_ping_interval=_PING_SECONDS,
            ws_ping_timeout=_PING_SECONDS,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)

    def play(self, listener: socket.socket) -> None:
        """Serve the game until Ctrl-C or SIGTERM."""
        with stop_requests():  # Uvicorn raises the signal again once it has stopped.
            self.run([listener])
        self.room.require_saved()

    async def main_loop(self) -> None:
        tasks = [asyncio.create_task(work) for work in (super().main_loop(), self.room.keep_time())]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        self._finished = [task for task in tasks if not task.cancel()]
        self.room.end()
        await asyncio.sleep(2 * max(_SECONDS_BETWEEN.values()))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await super().shutdown(sockets)
        for task in self._finished:
            task.result()  # raises the error of a policy or a rule

    async def _page(self, request: Request) -> Response:
        return HTMLResponse(self._markup, headers=_HEADERS)

    async def _frame(self, request: Request) -> Response:
        """The whole world, for the host."""
        if request.path_params["token"] != self.room.host_token:
            return Response(status_code=404)
        Image.fromarray(render.frame(self.room.game.batch)).save(
            data := io.BytesIO(), "PNG", compress_level=1
        )
        return Response(data.getvalue(), headers=_HEADERS, media_type="image/png")

    async def _socket(self, connection: WebSocket) -> None:
        await connection.accept()
        page = self.room.enter(connection.path_params["token"])
        sending = asyncio.create_task(self._send(connection, page))
        try:
            while (message := await connection.receive())["type"] == "websocket.receive":
                self.room.receive(page, message.get("text") or message.get("bytes") or "")
                await asyncio.sleep(_SECONDS_BETWEEN[page.kind])
        finally:
            sending.cancel()
            self.room.leave(page)

    async def _send(self, connection: WebSocket, page: Page) -> None:
        async def send(view: object) -> None:
            await connection.send_text(to_json(view, inf_nan_mode="null").decode())

        try:
            if not page.farewell:
                await send(self.room.description(page))
            while await page.is_stale.wait() and not page.farewell:
                page.is_stale.clear()
                await send(self.room.state(page))
                await asyncio.sleep(_SECONDS_BETWEEN[page.kind])
            await send(page.farewell)
            await connection.close()
        except (WebSocketDisconnect, RuntimeError):  # the second, once Uvicorn itself has closed it
            pass


def _markup() -> str:
    viewer, own = files(render) / "viewer", files(__package__) / "page"
    scripts = [*(viewer / f"{name}.js" for name in _SHARED), *(own / f"{name}.js" for name in _OWN)]
    return Template((own / "page.html").read_text("utf-8")).substitute(
        style="\n".join(path.read_text("utf-8") for path in (viewer / "page.css", own / "live.css")),
        script="\n".join(path.read_text("utf-8") for path in scripts),
    )
