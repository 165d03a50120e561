"""Any function from text to text plays the workers of the one-step economy, and its regret is exact.

`python language_model.py MODEL` plays a chat model of the Hugging Face hub, and needs `transformers`.
"""

import re
import sys
from collections.abc import Callable
from typing import Any

from econ_envs import one_step_economy_v0
from econ_envs.adapters import TextEnv


def play(model: Callable[[str], str]) -> dict[str, Any]:
    """One episode of 20 workers under the US federal rates."""
    settings: dict[str, Any] = {"n_workers": 20, "tax": "us_federal", "observation": "compact"}
    env = TextEnv(one_step_economy_v0.parallel_env(**settings))
    prompts, infos = env.reset(seed=0)
    while env.agents:
        replies = {agent: model(prompts[agent]) for agent in env.agents if infos[agent]["has_choice"]}
        prompts, _, _, _, infos = env.step(replies)
    solver = one_step_economy_v0.Solver(**settings)
    [hours] = env.batch.agent_metrics()["labor"]
    for agent, worked, best in zip(replies, hours, solver.best_response(None), strict=True):
        print(f"{agent} works {worked:.0f} h, and {best} h is best. It said {replies[agent]!r:.60}")
    regret = solver.regret(None, hours).mean()
    return {"regret": float(regret), "invalid_replies": env.invalid_replies.total()}


def rule_of_thumb(prompt: str) -> str:
    """A stand-in for a model. It reads its wage, and works the hours that would be best without a tax."""
    wage = 10 * float(re.findall(r"skill = ([\d.]+)", prompt)[0])
    return f"My wage is {wage:.2f}, so I will work {wage / 0.12:.0f} hours."


def chat_model(name: str) -> Callable[[str], str]:
    from transformers import pipeline

    chat: Any = pipeline("text-generation", name, dtype="float32")

    def reply(prompt: str) -> str:
        [result] = chat([{"role": "user", "content": prompt}], max_new_tokens=40, do_sample=False)
        return result["generated_text"][-1]["content"]

    return reply


if __name__ == "__main__":
    print(play(chat_model(sys.argv[1]) if sys.argv[1:] else rule_of_thumb))
