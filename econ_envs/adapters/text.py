"""A text interface to any economy, for language models."""

import string
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils import BaseParallelWrapper

from econ_envs.adapters._descriptions import RoleDescription
from econ_envs.adapters._replies import MAX_REPLY, ReplyReader, Unreadable
from econ_envs.adapters.parallel import ParallelEconomy, Results
from econ_envs.core.settings import unknown

__all__ = ["TextEnv"]

_MAX_OBSERVATION = 10_000_000  # characters


class TextEnv(BaseParallelWrapper[str, str, str]):
    """A PettingZoo parallel env whose observations are prompts, and whose actions are replies.

    A prompt has the rules, the agent's observation and its legal actions. A reply that names no action,
    several, or one that is not legal does nothing. It is counted in `invalid_replies`, and the reason is in
    the agent's info under "reply_error" and in its next prompt. An info's "has_choice" is False where only
    the no-op is legal, so that the model need not be asked: an agent that is left out does nothing.

    The attribute `invalid_replies` is a `Counter` by agent, which each reset clears.

    Args:
        env: The parallel env of any scenario, or a view or wrapper of one that keeps its spaces.
        repeat_rules: Give the rules in every prompt. If False, they are only in an agent's first.

    Raises:
        TypeError: If `env` is of another type.
        ValueError: If a wrapper has changed a space, whose entries then have no known meaning.
    """

    def __init__(self, env: ParallelEnv[str, Any, Any], *, repeat_rules: bool = True) -> None:
        super().__init__(env)
        self._economy = economy = _economy_in(env)
        self.repeat_rules = repeat_rules
        self.invalid_replies: Counter[str] = Counter()
        """The number of each agent's invalid replies in this episode."""
        examples = {economy.role_of(agent): agent for agent in env.possible_agents}
        for agent in examples.values():
            for space in "observation_space", "action_space":
                if getattr(env, space)(agent) != getattr(economy, space)(agent):
                    raise ValueError(
                        f"a wrapper has changed the {space} of {agent}: TextEnv needs the economy's"
                    )
        self._descriptions = {role: RoleDescription(economy.batch, role) for role in examples}
        self._readers = {role: ReplyReader(own.heads) for role, own in self._descriptions.items()}
        words = str(
            [economy.batch._world.entities, [(self.rules(a), economy.fields(a)) for a in examples.values()]]
        )
        words += "".join(name for role in examples for name in economy.action_names(role))
        self._characters = "".join(sorted({*string.printable, *words, *words.lower()}))
        self._spaces: dict[tuple[str, int], spaces.Text] = {}
        self._legal: dict[str, list[list[str]]] = {}

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Results, Results]:
        """Start a new episode with an optional seed, and return `(prompts, infos)` as dicts by agent."""
        self.invalid_replies, self._legal = Counter(), {}
        observations, infos = self.env.reset(seed=seed, options=options)
        return self._describe(observations, infos, errors={})

    def step(self, actions: Mapping[str, str | None]) -> tuple[Results, Results, Results, Results, Results]:
        """Advance the world by one step.

        Args:
            actions: Each agent's reply, of up to 20,000 characters. None, or no entry, is the no-op.

        Returns:
            A tuple `(prompts, rewards, terminations, truncations, infos)` of dicts by agent. On the last
            step, each info's "episode_metrics" include the total of "invalid_replies".

        Raises:
            TypeError: If a reply is not text.
            ValueError: If an agent is unknown, or no episode is running.
        """
        if not isinstance(actions, Mapping):
            raise TypeError(f"actions must be a dict from agent to reply, not a {type(actions).__name__}")
        for agent, reply in actions.items():
            if agent not in self.env.agents and agent not in self.env.possible_agents:
                raise ValueError(unknown("agent", agent, self.env.possible_agents))
            if not isinstance(reply, str | None):
                raise TypeError(f"the action of {agent} must be text, not {reply!r:.60}")
        chosen, errors = {}, {}
        for agent in self.env.agents:
            choices = [0] * len(self._legal[agent])
            try:
                choices = choices if (reply := actions.get(agent)) is None else self._read(agent, reply)
            except Unreadable as error:
                errors[agent] = str(error)
            chosen[agent] = np.array(choices) if self.env.action_space(agent).shape else choices[0]
        observations, rewards, terminations, truncations, infos = self.env.step(chosen)
        self.invalid_replies.update(errors.keys())
        prompts, infos = self._describe(observations, infos, errors)
        return prompts, rewards, terminations, truncations, infos

    def rules(self, agent: str) -> str:
        """Return the rules part of an agent's prompt, with its goal and each component's description."""
        return f"You are {agent} in this economy. {self._description(agent).rules}"

    def legal_actions(self, agent: str) -> list[list[str]]:
        """Return the names of an agent's legal choices, as one list for each head with the no-op first.

        Raises:
            ValueError: If the agent is not in a running episode.
        """
        if agent not in self.env.agents:
            raise ValueError(f"{agent} is not in a running episode")
        return [list(names) for names in self._legal[agent]]

    def observation_space(self, agent: str) -> spaces.Text:
        """Return the space of an agent's prompts."""
        return self._space(agent, _MAX_OBSERVATION)

    def action_space(self, agent: str) -> spaces.Text:
        """Return the space of an agent's replies. `step` also accepts text with other characters."""
        return self._space(agent, MAX_REPLY)

    @property
    def observation_spaces(self) -> dict[str, spaces.Space[Any]]:
        """The observation space of each possible agent."""
        return {agent: self.observation_space(agent) for agent in self.possible_agents}

    @property
    def action_spaces(self) -> dict[str, spaces.Space[Any]]:
        """The action space of each possible agent."""
        return {agent: self.action_space(agent) for agent in self.possible_agents}

    @property
    def max_cycles(self) -> int:
        """The number of steps after which an episode is truncated. It can be assigned."""
        return self._economy.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self._economy.max_cycles = steps

    def _read(self, agent: str, reply: str) -> list[int]:
        reader = self._readers[self._economy.role_of(agent)]
        choices = reader.read(reply)
        for names, choice, legal in zip(reader.heads, choices, self._legal[agent], strict=True):
            if names[choice] not in legal:
                raise Unreadable(f"'{names[choice]}' was not legal")
        return choices

    def _describe(
        self, observations: Results, infos: Results, errors: dict[str, str]
    ) -> tuple[Results, Results]:
        prompts, new_infos = {}, {}
        for agent, seen in observations.items():
            description, info = self._description(agent), dict(infos[agent])
            if not isinstance(seen, Mapping):
                seen = {"observation": seen, "action_mask": info.pop("action_mask")}
            parts = [self.rules(agent)] if self.repeat_rules or agent not in self._legal else []
            if agent in errors:
                info["reply_error"] = errors[agent]
                parts.append(f"Your last reply did nothing, because {errors[agent]}.")
            self._legal[agent] = legal = description.legal(seen["action_mask"])
            parts += [description.observation(seen["observation"]), description.request(legal)]
            info["has_choice"] = any(len(names) > 1 for names in legal)
            if "episode_metrics" in info:
                info["episode_metrics"] = info["episode_metrics"] | {
                    "invalid_replies": self.invalid_replies.total()
                }
            prompts[agent], new_infos[agent] = "\n\n".join(parts), info
        return prompts, new_infos

    def _description(self, agent: str) -> RoleDescription:
        if (role := self._economy.role_of(agent)) not in self._descriptions:
            raise ValueError(unknown("agent", agent, self.possible_agents))
        return self._descriptions[role]

    def _space(self, agent: str, longest: int) -> spaces.Text:
        if (agent, longest) not in self._spaces:
            self._description(agent)
            self._spaces[agent, longest] = spaces.Text(longest, min_length=0, charset=self._characters)
        return self._spaces[agent, longest]


def _economy_in(env: Any) -> ParallelEconomy:
    inner = env if isinstance(env, ParallelEnv) else None
    while inner is not None and not isinstance(inner, ParallelEconomy):
        inner = getattr(inner, "env", None) if inner.unwrapped is inner else inner.unwrapped
    if inner is None:
        raise TypeError(
            f"TextEnv needs the parallel env of an economy, wrapped or not, and not a {type(env).__name__}"
        )
    return inner
