from PIL import Image, ImageColor

from econ_envs import render
from econ_envs.render.scene import AGENT_COLORS
from stage import act, small_env


def built_up(**settings):
    env = small_env(["W.@", "S..", "..."], at=((0, 1), (2, 2)), **settings)
    env.world.give("worker_1", "Wood", 1)
    env.world.give("worker_1", "Stone", 1)
    act(env, worker_0="move left", worker_1="build")
    act(env, worker_0="move right", worker_1="move left")
    return env


def test_text_shows_the_map_and_the_workers(capsys):
    text = built_up(render_mode="ansi").render()
    assert "w 0 @\nS . .\n. 1 H" in text
    assert "worker_1: coin 10.0, labour 11.0" in text
    built_up(render_mode="human")
    assert text in capsys.readouterr().out


def test_a_house_has_its_owners_colour():
    picture = built_up(render_mode="rgb_array").render()
    assert tuple(picture[400, 385]) == ImageColor.getrgb(AGENT_COLORS[1])


def test_a_gif_has_every_frame(tmp_path):
    env = built_up()
    frames = [render.frame(env.batch) for _ in range(3) if env.step({})]
    render.save_gif(frames, tmp_path / "economy.gif")
    with Image.open(tmp_path / "economy.gif") as gif:
        assert (gif.n_frames, gif.size[::-1]) == (3, frames[0].shape[:2])
