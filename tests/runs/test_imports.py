"""What the commands import, and what works without the extras."""

import json
import re
import subprocess
import sys
from pathlib import Path

from econ_baselines import cli, load_policy
from econ_baselines.commands import play
from econ_baselines.evaluation import evaluate
from econ_baselines.runs.pretrained import pretrained_available
from econ_envs.render.frames import MAX_SCALE

EXTRAS = [package for packages in cli._EXTRAS.values() for package in packages] + ["supersuit"]
HEAVY = ["econ_envs", "numpy", "numba", "llvmlite", "gymnasium", "PIL", *EXTRAS]
BLOCKING = """
import sys

class Blocker:
    def find_spec(self, name, *_):
        if name in {blocked!r}:
            print("wanted", name)
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Blocker())
from econ_baselines.cli import main
for command in sys.argv[1:]:
    try:
        main(command.split())
    except SystemExit as exit:
        print("exit", exit.code)
"""
PETTINGZOO = """
from econ_baselines import load_policy
from econ_envs import parallel_env

policy = load_policy("pretrained:free_market")
seen, infos = parallel_env(policy.recipe.scenario, **policy.recipe.env).reset(seed=0)
print("action", policy("worker_0", seen["worker_0"], infos["worker_0"]))
"""
DQN_RUN = Path(__file__).parents[1] / "released/018e5fd/runs/dqn_dropout"


def without(blocked, commands, then=""):
    code = BLOCKING.format(blocked=blocked) + then
    done = subprocess.run([sys.executable, "-c", code, *commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done, re.findall(r"^exit (\d)", done.stdout, re.MULTILINE)


def test_help_imports_nothing_heavy():
    names = [command.name or command.callback.__name__ for command in cli.app.registered_commands]
    done, codes = without(HEAVY, [f"{name} --help" for name in ["", *names]])
    assert codes == ["0"] * (1 + len(names)) and "wanted" not in done.stdout
    assert play._MAX_SCALE == MAX_SCALE


def test_without_extras_shipped_policies_play_as_they_do_with_them():
    names, short = pretrained_available(), "--set max_cycles=20"
    commands = [
        *(f"evaluate {name} {short} --worlds 5 --seed 3 --json" for name in names),
        f"play pretrained:saez pretrained:us_federal {short} --out pair.html",
        f"play pretrained:planner {short} --out kept.npz",
        "play kept.npz --frames 2 --out replay.gif",
        "play pretrained:free_market --set max_cycles=2 --out last.png",
        "play --set max_cycles=2",
        "list",
    ]
    done, codes = without(EXTRAS, commands, PETTINGZOO)
    assert codes == ["0"] * len(commands) and "wanted" not in done.stdout and done.stderr == ""
    assert re.search(r"action \d", done.stdout) and Path("replay.gif").read_bytes().startswith(b"GIF")
    for name, line in zip(names, re.findall(r"^{.*", done.stdout, re.MULTILINE), strict=True):
        assert json.loads(line)["utility"] == evaluate(load_policy(name), 5, 3, max_cycles=20)["utility"]


def test_without_extras_the_rest_name_their_extra():
    done, codes = without(EXTRAS, ["train ppo --out run", f"evaluate {DQN_RUN}"])
    assert codes == ["1", "1"] and done.stderr.count("pip install '.[train]'") == 2
