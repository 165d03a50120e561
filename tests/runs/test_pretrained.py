"""The policies in the package, and the warning of any policy that meets another tax or map."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from econ_baselines import load_policy, load_recipe
from econ_baselines.rollout.saez_memory import saez_memory, with_saez_memory
from econ_baselines.runs import pretrained
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_baselines.schedule import SchedulePolicy
from econ_baselines.study.resolve import resolve_study
from econ_envs import make_batch, parallel_env
from econ_envs.layouts import read_map
from training.small import learner_of

pytestmark = pytest.mark.filterwarnings("error:the policy was trained")
FEDERAL = [0.1, 0.12, 0.22, 0.24, 0.32, 0.35, 0.37]
SAEZ = {"model": "saez", "period": 4, "saez": {"pooled": True, "memory": 16}}
SMALL = {"scenario": "gather_trade_build_v0", "n_worlds": 4, "max_cycles": 12, "evaluation_worlds": 2}


def untrained(recipe="ppo", state=(), **settings):
    learner = load_recipe(recipe, settings=SMALL | settings).make_learner()
    return learner.recipe.make_policy(learner.state() | dict(state))


def rates(batch):
    return batch.world(0).array("PeriodicBracketTax.rates")


def test_the_package_has_small_policies():
    names = [f"pretrained:{name}" for name in ("free_market", "planner", "saez", "us_federal")]
    others = [f"pretrained:{name}" for name in ("labor_market", "savings", "tax_competition")]
    assert pretrained.pretrained_available() == sorted(names + others)
    assert sum(path.stat().st_size for path in pretrained.FOLDER.iterdir()) < 5e6
    batches = [load_policy(name).make_batch() for name in names]
    assert [batch.settings.tax.model for batch in batches] == ["none", "fixed", "saez", "us_federal"]
    saez = batches[2].settings.tax.saez
    assert len(saez.first_pairs) == saez.memory


def test_the_recipes_in_the_package_are_those_of_its_policies():
    for name in "free_market", "savings", "tax_competition":
        assert load_recipe(pretrained.FOLDER / f"{name}.yaml") == load_policy(f"pretrained:{name}").recipe
    study = resolve_study(YAML(typ="safe").load(pretrained.FOLDER / "study.yaml"))
    for name in study.built_in:
        made = load_policy(f"pretrained:{name}").recipe
        assert (made.total_steps, made.evaluation_seed) == (study.regime_steps, 2**33 + 2 * study.seeds[0])


def test_the_commands_take_a_pretrained_name(econ, tmp_path, monkeypatch):
    learner = learner_of(SMALL)
    weights = {name: array for name, array in learner.state().items() if "/weights/" in name}
    saved = Checkpoint(learner.recipe.model_dump(mode="json"), Progress(), weights)
    Path("idlers.safetensors").write_bytes(saved.encode())
    monkeypatch.setattr(pretrained, "FOLDER", tmp_path)
    warnings.simplefilter("always")

    assert json.loads(econ("list", "--json").out)["policies"] == ["pretrained:idlers"]
    named, by_path = (econ("evaluate", run, "--json") for run in ("pretrained:idlers", "idlers.safetensors"))
    assert named == by_path and (named.code, named.err) == (0, "")
    for command in "evaluate", "play":
        taxed = econ(command, "pretrained:idlers", "--set", "tax=us_federal")
        assert taxed.code == 0 and taxed.err.count("warning") == 1
        assert "trained under no tax, but runs under the US federal tax" in taxed.err
    for name in "idler", "../idlers", "":
        assert "did you mean 'pretrained:idlers'" in econ("evaluate", f"pretrained:{name}").err


@pytest.mark.parametrize(
    ("trained", "changes", "message"),
    [
        ("none", {"tax": "saez"}, "under no tax, but runs under Saez's tax"),
        ("us_federal", {"tax": [0.3] * 7}, "under the US federal tax, but runs under a flat tax of 30%"),
        (FEDERAL, {"tax": {"rates": FEDERAL, "period": 6}}, r"\(period=100\), but .* \(period=6\)"),
        ("saez", {"tax": {"model": "saez", "saez": {"elasticity": 2}}}, r"=None\), but .*\(elasticity=2.0\)"),
        ("none", {"wealth_tax": {}}, "under no tax, but runs under a wealth tax of 2%"),
        ("none", {"layout": "quadrant"}, "on the map open_quadrant, but runs on random quadrant maps"),
        ("none", {"layout": "split"}, "on the map open_quadrant, but runs on a map of 25 by 25 cells"),
    ],
)
def test_another_tax_or_map_is_named_beside_the_trained_one(trained, changes, message):
    policy = untrained(tax=trained)
    with pytest.warns(UserWarning, match=message) as caught:
        policy.act(policy.make_batch(2, **changes).reset())
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("trained", "same"),
    [
        ("none", [0] * 7),
        ("none", {"model": "us_federal", "rate_max": 0}),
        ("us_federal", {"rates": FEDERAL, "cutoffs": [0, 9.7, 39.475, 84.2, 160.725, 204.1, 510.3]}),
        ([0.3] * 7, {"rates": [0.9] * 7, "rate_max": 0.3}),
        ({"model": "saez", "saez": {"pooled": True}}, "saez"),
    ],
)
def test_equal_settings_in_other_words_give_no_warning(trained, same):
    Path("copy.txt").write_text(";".join(read_map("open_quadrant")).replace(".", " ").lower())
    policy = untrained(tax=trained)
    batch = policy.make_batch(2, tax=same, layout="copy.txt", max_cycles=5)
    observations = batch.reset()
    while not batch.done.all():
        observations = batch.step(policy.act(observations))[0]


@pytest.mark.parametrize("recipe", ["ppo", "dqn_dropout", "sarsa"])
def test_rates_that_workers_see_are_noticed_once_but_an_empty_slot_is_no_tax_cut(recipe):
    policy = untrained(recipe, tax="us_federal", max_arrivals=1)
    batch = policy.make_batch(3)
    policy.act(batch.reset())
    batch.set(worlds=[2], tax_rates=0.5)
    with pytest.warns(UserWarning, match="the US federal tax, but runs under a flat tax of 50%"):
        policy.act(batch.reset())
    policy.act(batch.reset())
    with pytest.warns(UserWarning, match="random quadrant maps"):
        policy.make_batch(layout="quadrant")


@pytest.mark.parametrize(
    ("recipe", "observation"), [("ppo", "structured"), ("ppo", "flat"), ("sarsa", "compact")]
)
def test_a_pettingzoo_loop_warns_too(recipe, observation):
    policy = untrained(recipe, tax="us_federal", observation=observation)

    def first_action(**changes):
        seen, infos = parallel_env(policy.recipe.scenario, **policy.recipe.env | changes).reset(seed=0)
        return policy("worker_0", seen["worker_0"], infos["worker_0"])

    first_action()
    with pytest.warns(UserWarning, match="under the US federal tax, but runs under no tax"):
        first_action(tax="none")


def test_a_learned_schedule_warns_of_other_brackets():
    policy = SchedulePolicy(load_recipe("es_planner"), [0.2] * 7)
    with pytest.warns(UserWarning, match=r"\(cutoffs=\[0, 9.7, .* \(cutoffs=\[0, 19.4, "):
        policy.make_batch(tax=policy.recipe.env["tax"] | {"usd_scaling": 500})


def test_a_policy_brings_saezs_memory_to_every_seeded_episode():
    source = make_batch(SMALL["scenario"], 3, seed=0, tax=SAEZ, observation="compact", starting_coin=20)
    source.reset()
    assert saez_memory(source)["saez/pairs"].shape == (0, 2)
    for _ in range(40):
        source.step(source.sample_actions())
    memory = saez_memory(source)
    source.step({})

    policy = untrained(state=memory, tax=SAEZ)
    respelled = policy.make_batch(2, tax=SAEZ)
    from_recipe = make_batch(policy.recipe.scenario, **policy.recipe.env)
    for batch in policy.make_batch(1), respelled, from_recipe, respelled:
        batch.reset(seed=5)
        assert rates(batch).any() and rates(batch) == pytest.approx(rates(source), abs=0.05)
        assert all(np.array_equal(array, memory[name]) for name, array in saez_memory(batch).items())
        batch.step({})
        assert rates(batch) == pytest.approx(rates(source))
        for _ in range(5):
            batch.step({})

    untaxed = make_batch(SMALL["scenario"], tax="none")
    assert saez_memory(untaxed) == {} and with_saez_memory(untaxed.settings, memory) is untaxed.settings
