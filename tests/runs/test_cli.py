import json
import sys
from pathlib import Path

import pytest
from PIL import Image

from econ_baselines import load_policy, train
from econ_baselines.evaluation import evaluate
from runs.kills import TINY


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(TINY, tmp_path_factory.mktemp("run")).folder


def test_evaluate_prints_the_policys_figures(econ, run):
    expected = evaluate(load_policy(run, "last"), 3, 5, starting_coin=40)
    arguments = (
        "evaluate",
        run,
        "--worlds",
        3,
        "--seed",
        5,
        "--checkpoint",
        "last",
        "--set",
        "starting_coin=40",
    )
    assert json.loads(econ(*arguments, "--json").out).items() >= expected.items()
    assert expected["productivity"] >= 160 - 1e-6
    text = econ(*arguments).out
    assert f"productivity  {expected['productivity']:,.0f}\nequality      {expected['equality']:.3f}" in text
    rows = [line.replace("│", " ").split() for line in text.splitlines() if line.startswith("│")]
    by_rank = enumerate(zip(expected["houses"], expected["utility"], strict=True), start=1)
    assert rows == [[str(rank), f"{houses:.1f}", f"{utility:.1f}"] for rank, (houses, utility) in by_rank]


def test_evaluate_does_not_reuse_the_seed_that_chose_the_checkpoint(econ, run):
    seed = json.loads(econ("evaluate", run, "--json", "--worlds", 1).out)["seed"]
    recipe = load_policy(run).recipe
    assert seed not in (recipe.seed, recipe.evaluation_seed)


def test_play_draws_an_episode_that_follows_from_the_seed(econ, run):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        assert econ("play", run, "--out", f"gifs/{name}.gif", "--frames", 3, "--seed", seed).code == 0
    with Image.open("gifs/a.gif") as gif:
        assert gif.n_frames == 4
    assert (
        Path("gifs/a.gif").read_bytes() == Path("gifs/b.gif").read_bytes() != Path("gifs/c.gif").read_bytes()
    )


def test_s3_names_its_extra(econ, toy_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    done = econ("train", toy_file, "--out", "s3://bucket/run")
    assert done.err == "error: this needs boto3: pip install '.[s3]'\n"


def test_each_run_without_out_gets_a_new_folder(econ, toy_file, stopped_clock):
    runs = [econ("train", toy_file) for _ in range(2)]
    assert [run.code for run in runs] == [0, 0]
    folders = [path.parent for path in Path().glob("runs/toy-20300102-030405*/last_checkpoint")]
    assert sorted(folders) == sorted(Path(run.out.split()[-1]) for run in runs)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train", "name a recipe"),
        ("train ppo --resume", "needs the run's --out"),
        ("train ppo --out gs://bucket/run", "should be a folder, or s3://"),
        ("train ppo --out run --set scenario=gather_trade_bild_v0", "did you mean 'gather_trade_build_v0'"),
        ("train ppo --out run --set tax=us_fedral", "did you mean 'us_federal'"),
        ("train ppo --out run --set n_steps=1e9 --set total_steps=1e12", "over the limit"),
        ("train ppo --out run --hyperparameters absent.json", "absent.json: No such file"),
        ("train ppo --out RUN/run.json", "cannot write"),
        ("train ppo --out run --cluster somewhere", "runs on one machine only"),
        ("evaluate absent", "there is no run at absent"),
        ("evaluate .", "holds no best_checkpoint"),
        ("evaluate RUN --checkpoint latest", "did you mean 'last'"),
        ("evaluate RUN --set seed=1", "unknown setting 'seed'"),
        ("evaluate RUN --import absent", "no module 'absent'"),
        ("play gather_trade_build", "did you mean 'gather_trade_build_v0'"),
        ("play --out movie.mp4", "name of a .gif file"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(econ, run, tmp_path, command, message):
    done = econ(*(word.replace("RUN", str(run)) for word in command.split()))
    assert (done.code, done.out, len(done.err.splitlines()), list(tmp_path.iterdir())) == (1, "", 1, [])
    assert message in done.err
