"""A game and the pages that are open on it: what each link may see and do."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import segno

from econ_baselines._live import messages, views
from econ_baselines._live.game import Game, Seat, new_token
from econ_baselines._live.results import Results, require_writable
from econ_baselines._live.views import View
from econ_envs.core.settings import unknown

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Page:
    """One connection. It is sent the latest state whenever it is ready, so a slow one holds nobody up."""

    kind: Literal["host", "visitor", "seat"]
    seat: Seat | None = None
    is_stale: asyncio.Event = field(default_factory=asyncio.Event)
    refusal: str | None = None
    farewell: View | None = None
    """The last message that the page is sent."""

    def dismiss(self, **farewell: str) -> None:
        self.farewell = {"type": "farewell", **farewell}
        self.is_stale.set()


class Room:
    """`roles` are those that visitors with the join link may take: by default, all."""

    def __init__(self, game: Game, out: Path, url: str, roles: Sequence[str] = ()) -> None:
        for role in roles:
            if role not in game.batch.roles:
                raise ValueError(unknown("role", role, game.batch.roles))
        require_writable(out)
        self.game, self.out, self.url, self.roles = game, out, url, list(roles or game.batch.roles)
        self.host_token, self.join_token = new_token(), new_token()
        self.is_open = True
        self.results: Results | None = None
        self._pages: set[Page] = set()
        self._rules, self._changed, self._save_error = views.rules(game), asyncio.Event(), ""

    def link(self, token: str) -> str:
        """Return a token's link. The token is a URL fragment, which stays out of proxies' caches."""
        return f"{self.url}#{token}"

    def enter(self, token: str) -> Page:
        """Open a page for a token. A seat has one page, so a new one takes over."""
        seat = next((seat for seat in self.game.seats if seat.token == token), None)
        if seat:
            self._dismiss(seat, "This seat is now open on another page. Reload to take it back.")
            self.game.connect(seat)
        page = Page("seat" if seat else "host" if token == self.host_token else "visitor", seat)
        if page.kind == "visitor" and token != self.join_token:
            page.dismiss(unknown="This link is not valid. Ask the host for a new one.")
        else:
            self._pages.add(page)
            self._refresh(page)
        return page

    def leave(self, page: Page) -> None:
        if page in self._pages:
            self._pages.remove(page)
            if page.seat:
                self.game.disconnect(page.seat)
            self._refresh(page)

    def description(self, page: Page) -> View:
        own: View = {}
        if page.seat:
            own = views.seat_description(self.game, page.seat)
        elif page.kind == "host":
            link = self.link(self.join_token)
            code = segno.make_qr(link).svg_data_uri(omitsize=True, light="#fff")
            own = {"url": self.url, "join_link": link, "join_code": code}
        return {"type": "description", "kind": page.kind, "max_name": messages.MAX_NAME, **self._rules, **own}

    def state(self, page: Page) -> View:
        game, results = self.game, self.results
        state = {"type": "state", "refusal": page.refusal, "is_open": self.is_open, **views.progress(game)}
        page.refusal = None
        if page.kind == "visitor":
            free = [seat.role.name for seat in game.seats if seat.owner is None]
            return state | {"free": {role: free.count(role) for role in self.roles}}
        state["results"] = results and {"agents": results.agents, "metrics": results.metrics}
        if page.seat:
            return state | views.seat_state(game, page.seat)
        files = [path.name for path in results.files] if results else []
        return state | {"seats": views.seat_list(game), "files": files, "save_error": self._save_error}

    def receive(self, page: Page, text: str | bytes) -> None:
        """Handle a page's message. One that is refused changes nothing, and its sender is told why."""
        if page.farewell:
            return
        try:
            if page.seat:
                self._play(page.seat, messages.parse(messages.FROM_SEAT, text))
            elif page.kind == "host":
                self._direct(messages.parse(messages.FROM_HOST, text))
            else:
                self._join(page, messages.parse(messages.FROM_VISITOR, text))
        except ValueError as error:
            page.refusal = str(error)
            page.is_stale.set()
        else:
            self._refresh(page)

    async def keep_time(self) -> None:
        """Takes each step when it is due, for ever."""
        while True:
            seconds = self.game.seconds_to_step()
            if seconds is not None and seconds <= 0:
                self.game.step()
                if self.game.status == "ended":
                    self.end()
                self._refresh()
                await asyncio.sleep(0.001)  # Even a game that is behind time hears its players.
            else:
                self._changed.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), seconds)

    def end(self) -> None:
        """Show the results, and save them unless that is done or no step was taken."""
        game = self.game
        game.status = "ended"
        self.results = self.results or Results(game.recorder.recording(), game.decisions)
        if game.step_number and not self.results.files:
            try:
                self.results.save(self.out)
                self._save_error = ""
            except OSError as error:
                self._save_error = f"the game is not saved: {error.strerror or error}"
                log.warning("%s", self._save_error)
        self._refresh()

    def require_saved(self) -> None:
        if self._save_error:
            raise ValueError(self._save_error)

    def _play(self, seat: Seat, message: Any) -> None:
        if message.type == "act":
            self.game.choose(seat, message.action, message.step, message.repeat)
        elif message.type == "rename":
            seat.owner = message.name
        elif message.type == "cancel":
            seat.choice = None
        seat.is_away = False

    def _join(self, page: Page, message: messages.Join) -> None:
        if not self.is_open:
            raise ValueError("the host has closed the game to new players")
        if message.role not in self.roles:
            raise ValueError(f"choose one of these roles: {', '.join(self.roles)}")
        page.dismiss(seat=self.game.take_seat(message.role, message.name).token)

    def _direct(self, message: Any) -> None:
        game = self.game
        match message.type:
            case "run":
                game.run()
            case "pause":
                game.pause()
            case "end":
                self.end()
            case "restart":
                self.end()
                self.require_saved()
                game.restart()
                self.results = None
            case "open" | "close":
                self.is_open = message.type == "open"
            case "pace":
                game.set_rate(message.rate)
            case "free":
                for seat in [seat for seat in game.seats if seat.token == message.token]:
                    self._dismiss(seat, "The host has freed this seat.")
                    game.free(seat)

    def _dismiss(self, seat: Seat, reason: str) -> None:
        for page in [page for page in self._pages if page.seat is seat]:
            self.leave(page)
            page.dismiss(reason=reason)

    def _refresh(self, cause: Page | None = None) -> None:
        """What a player or a visitor does changes no other seat's page."""
        self._changed.set()
        for page in self._pages:
            if cause is None or cause.kind == "host" or page is cause or not page.seat:
                page.is_stale.set()
