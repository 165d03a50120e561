"""The tables of docs/wrappers.md are current, and their verdicts notice what they claim to."""

import re

import gymnasium
import numpy as np
import pytest

from wrappers import table


@pytest.mark.slow
def test_the_page_is_current():
    text = table.PAGE.read_text(encoding="utf-8")
    assert re.findall(r"<!-- tested: (\w+) -->", text) == list(table.TABLES)
    assert text == table.filled(text), "run: python tests/wrappers/table.py"


class Faulty(gymnasium.Wrapper):
    def __init__(self, env, index, change):
        super().__init__(env)
        self.index, self.change = index, change

    def step(self, action):
        results = list(self.env.step(action))
        results[self.index] = self.change(results[self.index])
        return results


@pytest.mark.parametrize(
    ("index", "change", "verdict"),
    [
        (0, np.copy, "works"),
        (0, np.float64, "leaves its space"),
        (0, lambda seen: np.full_like(seen, 0.5), "**wrong**"),
        (1, abs, "**wrong**"),
        (3, lambda _: False, "**wrong**"),
        (4, lambda _: {}, "loses the mask"),
        (4, len, "raises"),
    ],
)
def test_a_planted_fault_gets_its_verdict(index, change, verdict):
    assert table.verdict(table.Case(Faulty, (index, change)), table.solo, "compact") == verdict
