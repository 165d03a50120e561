"""`render_mode="human"`, in SDL's dummy driver, which draws in memory."""

import pickle
import sys

import numpy as np
import pygame
import pytest

import econ_envs
from econ_envs import render


@pytest.fixture
def env(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = econ_envs.parallel_env("gather_trade_build_v0", render_mode="human", seed=0)
    yield env
    env.close()


def shown():
    return pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)


def test_the_window_shows_each_step_until_it_is_closed(env, capsys):
    env.reset()
    first = shown()
    env.step({})
    assert np.array_equal(shown(), render.frame(env.batch)) and not np.array_equal(shown(), first)
    assert pygame.display.get_caption()[0] == "gather_trade_build_v0"
    assert pickle.loads(pickle.dumps(env)).render() is None
    env.close()
    assert not pygame.display.get_init() and capsys.readouterr().out == ""


def test_a_window_that_the_user_closes_stays_closed(env, capsys):
    env.reset()
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    env.step({})
    env.step({})
    assert not pygame.display.get_init() and capsys.readouterr().out == ""


@pytest.mark.parametrize("lacking", ["extra", "display", "working display"])
def test_it_prints_without_the_extra_or_a_display(env, monkeypatch, capsys, lacking):
    if lacking == "extra":
        monkeypatch.setitem(sys.modules, "pygame", None)
    else:  # SDL has fallen back on a driver that nobody asked for
        pygame.display.init()
        monkeypatch.delenv("SDL_VIDEODRIVER")
        monkeypatch.setenv("DISPLAY", "none" * (lacking == "working display"))
    env.reset()
    pygame.display.quit()
    assert capsys.readouterr().out == render.text(env.batch) + "\n"
