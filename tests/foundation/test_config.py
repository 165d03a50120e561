import json
import math
import sys

import pytest

import econ_envs
from econ_baselines.bench.rival import CONFIG
from econ_envs.foundation import settings_from_foundation
from econ_envs.layouts import read_map
from stage import GTB, assert_same, play

MAP = ";".join(read_map("open_quadrant")).replace(".", " ")
TRAINING_YAML = """\
env:
  components:
  - Build: {build_labor: 10, payment: 10, payment_max_skill_multiplier: 3, skill_dist: pareto}
  - ContinuousDoubleAuction: {max_bid_ask: 10, max_num_orders: 5, order_duration: 50, order_labor: 25e-2}
  - Gather: {collect_labor: 1, move_labor: 1, skill_dist: pareto}
  - PeriodicBracketTax:
      bracket_spacing: us-federal
      disable_taxes: no
      fixed_bracket_rates: null
      tax_model: model_wrapper
  dense_log_frequency: 20
  world_dense_log_frequency: 50
  env_layout_file: ours.txt
  fixed_four_skill_and_loc: True
  flatten_masks: true
  flatten_observations: true
  n_agents: 4
  planner_gets_spatial_info: false
  scenario_name: layout_from_file/simple_wood_and_stone
  seed: 3
  world_size: [25, 25]
general: {train_planner: true}
trainer: {num_workers: 15}
"""
UNIFORM = {
    "scenario_name": "uniform/simple_wood_and_stone",
    "world_size": [9, 7],
    "n_agents": 3,
    "components": [],
}


def assert_is_the_default_economy(env, seed=None):
    default = econ_envs.make_batch(GTB, seed=3)
    env.reset(seed=seed), default.reset()
    assert_same(play(env.batch, 120)[0], play(default, 120)[0])


@pytest.mark.parametrize("saved", [TRAINING_YAML, "\ufeff" + TRAINING_YAML.replace("\n", "\r\n")])
@pytest.mark.filterwarnings("ignore:the config's dense_log_frequency")
def test_a_training_file_with_its_map_beside_it(tmp_path, saved):
    (tmp_path / "ours.txt").write_text(MAP)
    (tmp_path / "config.yaml").write_bytes(saved.encode())
    assert_is_the_default_economy(econ_envs.from_foundation(tmp_path / "config.yaml"))


def test_the_benchmarks_rival_runs_the_default_economy(tmp_path):
    (tmp_path / "ours.txt").write_text(MAP)
    (tmp_path / "config.json").write_text(json.dumps(CONFIG | {"env_layout_file": "ours.txt"}))
    assert_is_the_default_economy(econ_envs.from_foundation(str(tmp_path / "config.json")), seed=3)


def test_a_map_is_found_in_an_installed_foundation_without_importing_it(tmp_path, monkeypatch):
    maps = tmp_path / "ai_economist/foundation/scenarios/simple_wood_and_stone/map_txt"
    maps.mkdir(parents=True)
    (tmp_path / "ai_economist/__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "ai_economist", raising=False)
    with pytest.raises(
        ValueError, match=r"cannot find the map 'quadrant_25x25.*copy the file beside the config"
    ):
        econ_envs.from_foundation(CONFIG)
    (maps / "quadrant_25x25_20each_30clump.txt").write_text(MAP)
    assert_is_the_default_economy(econ_envs.from_foundation(CONFIG), seed=3)
    with pytest.raises(ValueError, match=r"world_size is \[30, 30\], but the map .* \[25, 25\]"):
        econ_envs.from_foundation(CONFIG | {"world_size": [30, 30]})


def test_omitted_keys_have_foundations_defaults():
    components = [("Gather", {}), ["ContinuousDoubleAuction", {"order_duration": 7}], {"Build": None}]
    settings = settings_from_foundation(UNIFORM | {"components": components})
    assert (settings.build.max_multiplier, settings.build.skills, settings.gather.skills) == (
        1,
        "none",
        "none",
    )
    assert (settings.auction.max_orders, settings.tax, settings.vision.planner_sees_map) == (7, None, True)
    assert econ_envs.make_batch(settings).action_names("worker")[:2] == ["nothing", "move left"]


def test_our_own_settings_can_be_added():
    env = econ_envs.from_foundation(UNIFORM, observation="flat", render_mode="ansi")
    assert env.reset(seed=0)[0]["worker_0"].ndim == 1
    assert env.world.shape == (9, 7)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"episode_lenght": 5}, "did you mean 'episode_length'"),
        ({"isoelastic_eta": -1}, "isoelastic_eta=-1.*nearest valid value is 0"),
        ({"n_agents": 1}, "n_agents=1"),
        ({"n_agents": None}, "no n_agents"),
        ({"scenario_name": "CovidAndEconomySimulation"}, "unknown scenario_name"),
        ({"components": [{"Biuld": {}}]}, "did you mean 'Build'"),
        ({"components": [{"Build": {"paymant": 1}}]}, "did you mean 'payment'"),
        ({"components": [{"Build": {}}, {"Build": {}}]}, "Build twice"),
        ({"components": {"Build": {}}}, "must be a list"),
        ({"components": [{"PeriodicBracketTax": {"tax_model": "saes"}}]}, "did you mean 'saez'"),
        (
            {"components": [{"PeriodicBracketTax": {"tax_model": "fixed-bracket-rates"}}]},
            "rates must be given",
        ),
        ({"fixed_four_skill_and_loc": True}, "unknown key of a uniform config"),
    ],
)
def test_a_bad_config_is_refused_in_its_own_words(change, message):
    with pytest.raises(ValueError, match=message):
        econ_envs.from_foundation(UNIFORM | change)


def taxed(**tax):
    return {"components": [{"PeriodicBracketTax": tax}]}


@pytest.mark.parametrize(
    ("change", "key"),
    [
        ({"full_observability": True, "mobile_agent_observation_range": 3}, "mobile_agent_observation_range"),
        ({"components": [{"Build": {"payment_max_skill_multiplier": 3}}]}, "payment_max_skill_multiplier"),
        ({"energy_warmup_method": "auto"}, "energy_warmup_method"),
        ({"flatten_observations": "no"}, "flatten_observations"),
        ({"dense_log_frequency": 20}, "dense_log_frequency"),
        (taxed(n_brackets=3), "n_brackets"),
        (taxed(saez_fixed_elas=3), "saez_fixed_elas"),
        (taxed(tax_model="saez", rate_disc=0.1), "rate_disc"),
        (taxed(fixed_bracket_rates=[0.1] * 7), "fixed_bracket_rates"),
    ],
)
def test_a_key_without_effect_gets_one_warning_in_the_configs_own_words(change, key):
    with pytest.warns(UserWarning) as caught:
        settings_from_foundation(UNIFORM | change)
    assert [str(each.message).partition("=")[0] for each in caught] == [f"the config's {key}"]


@pytest.mark.filterwarnings("error")
def test_disabled_taxes_leave_their_other_keys_unremarked():
    assert settings_from_foundation(UNIFORM | taxed(disable_taxes=True, rate_disc=0.1)).tax.is_off


def test_a_config_of_the_wrong_shape_is_told_so():
    with pytest.raises(ValueError, match=r"env should hold names with values, but is a list .*dashes"):
        econ_envs.from_foundation({"env": [{key: value} for key, value in UNIFORM.items()]})
    with pytest.raises(TypeError, match="not a list"):
        econ_envs.from_foundation([UNIFORM])
    with pytest.warns(UserWarning, match="episode_length=5 has no effect: it stands outside `env`"):
        econ_envs.from_foundation({"env": UNIFORM, "episode_length": 5})


def test_tax_metrics_before_any_collection_and_with_taxes_disabled():
    def metrics(**tax):
        env = econ_envs.from_foundation(UNIFORM | {"components": [{"PeriodicBracketTax": tax}]})
        env.reset(seed=0)
        env.step({})
        return {name[12:]: value for name, value in env.metrics().items() if name.startswith("PeriodicTax/")}

    early, disabled = metrics(tax_model="saez"), metrics(tax_model="saez", disable_taxes=True, period=1)
    assert (early["bracket_occupancy/000"], early["saez/estimated_elasticity"]) == (0, 0.5)
    assert math.isnan(early["avg_bracket_rate/000"])
    assert (disabled["bracket_occupancy/000"], disabled["avg_bracket_rate/000"], len(disabled)) == (1, 0, 14)
