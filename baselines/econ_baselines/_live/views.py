"""What pages are sent: a description when they connect, and then states."""

import inspect
import re
from dataclasses import asdict
from typing import Any

import numpy as np

import econ_envs
from econ_baselines._live.game import Game, Seat
from econ_envs.core.component import hooks
from econ_envs.core.economy import economy_of
from econ_envs.render.style import LAND, agent_styles, ink_on, looks

View = dict[str, Any]


def rules(game: Game) -> View:
    """The scenario's and the components' own descriptions."""
    settings, name = game.batch.settings, game.header.scenario
    if name in econ_envs.__all__:
        about = getattr(econ_envs, name).__doc__
    else:
        about = _doc(settings) or getattr(inspect.getmodule(type(settings)), "__doc__", "")
    paragraphs = (" ".join(text.split()) for text in (about or "").split("\n\n"))
    acting = [each for each in economy_of(settings).components if hooks([each], "depart", "step", "score")]
    summaries = (_doc(component).partition("\n\n")[0] for component in acting)
    return {
        "scenario": name,
        # From a name in backticks on, a paragraph is for programmers.
        "about": [kept for text in paragraphs if (kept := re.sub(r"(^|(?<=\. ))`.*", "", text).strip())],
        "rules": list(dict.fromkeys(filter(None, summaries))),
    }


def seat_description(game: Game, seat: Seat) -> View:
    """What is the same on every step. It holds no setting, seed or skill."""
    header, role = game.header, seat.role
    interface = game.shown._roles[role.name].interface
    return {
        "role": role.model_dump(),
        "slot": role.first_slot + seat.slot,
        "is_multi_action": interface.multi_action,
        "heads": [{"name": head.name, "choices": head.choices} for head in interface.heads_of(role.name)],
        "roles": [each.model_dump(include={"name", "first_slot", "slots"}) for each in header.roles],
        **header.model_dump(include={"slots", "entities", "cutoffs"}),
        "land": LAND,
        "looks": [asdict(look) for look in looks(header)],
        "styles": [
            {"color": color, "ink": ink_on(color), "initial": initial}
            for color, initial in agent_styles(header)
        ],
    }


def progress(game: Game) -> View:
    return {
        "status": game.status,
        "step": game.step_number,
        "steps": game.header.max_cycles,
        "rate": game.rate,
        "seconds_left": game.seconds_to_step(),
    }


def seat_state(game: Game, seat: Seat) -> View:
    """The agent's observation, mask and rewards, and nothing else of the world."""
    agent, seen = game.agent(seat), game.observation(seat)
    seen["flat"] = seen["flat"].astype(np.float64).round(4)
    return {
        "agent": agent,
        "name": seat.owner,
        "observation": {name: array.tolist() for name, array in seen.items()},
        "score": game.scores[agent] if agent else None,
        "decides": game.decides(seat),
        "choice": seat.choice,
        "is_away": seat.is_away,
        "is_awaited": game.rate is None and game.owes_a_choice(seat),
    }


def seat_list(game: Game) -> list[View]:
    """Describe all seats. This is for the host alone, as it has their links."""
    awaited = game.awaited() if game.status != "ended" else []
    return [
        {
            "token": seat.token,
            "role": seat.role.name,
            "agent": game.agent(seat),
            "name": seat.owner,
            "is_connected": seat.is_connected,
            "is_away": seat.is_away,
            "is_awaited": seat in awaited,
        }
        for seat in game.seats
    ]


def _doc(thing: object) -> str:
    """Return the docstring of a user's class, or of a built-in one's module, which describes the rule."""
    kind = type(thing)
    source = inspect.getmodule(kind) if kind.__module__.startswith("econ_envs.") else kind
    return inspect.cleandoc(source.__doc__ or "")
