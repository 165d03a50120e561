"""A built-in recipe's file shows the values that it has, and a setting has its effect or is refused."""

import json
from pathlib import Path

import pytest

import econ_envs
from econ_baselines import load_recipe, recipes, recipes_available


@pytest.mark.parametrize("name", recipes_available())
def test_the_file_gives_the_built_in_recipe(name):
    file, compared = Path(recipes.__file__).with_name(f"{name}.yaml"), 0
    for scenario in [*(each for each in econ_envs.__all__ if each.endswith("_v0")), "MountainCar-v0"]:
        try:
            built_in = load_recipe(name, settings={"scenario": scenario})
        except ValueError:
            continue
        assert load_recipe(file, settings={"scenario": scenario}) == built_in
        compared += 1
    assert compared and "lr: " in file.read_text()


@pytest.mark.parametrize(
    ("name", "settings", "reason"),
    [
        ("ppo", {"peaks": 2}, "ordered_actions"),
        ("ppo", {"planner.lr": 0.1}, "no planner learns"),
        ("ppo", {"map_encoder": "conv"}, "structured"),
        ("ppo", {"e_greedy_value": 0.5}, "e-greedy"),
        ("dqn_dropout", {"epsilon_steps": 5}, "e-greedy"),
        ("sarsa", {"mlp.hidden": [3]}, "model=tile_coding"),
        ("sarsa", {"temperature": 2}, "exploration_type=e-greedy"),
        ("sarsa", {"scenario": "CartPole-v1", "independent": False}, "not an economy"),
    ],
)
def test_a_setting_without_effect_is_refused(name, settings, reason):
    with pytest.raises(ValueError, match=f"has no effect.*{reason}"):
        load_recipe(name, settings=settings)


def test_it_gets_a_warning_in_a_file_or_beside_the_setting_that_turns_it_off():
    with pytest.warns(UserWarning, match="peaks=2 has no effect"):
        load_recipe({"learner": "ppo", "peaks": 2})
    with pytest.warns(UserWarning, match="keep_final=0.5 has no effect"):
        load_recipe("dqn_dropout", settings={"exploration_type": "e-greedy", "keep_final": 0.5})


def test_a_dotted_key_keeps_its_siblings():
    usual = load_recipe("two_level", settings={"scenario": "one_step_economy_v0"})
    changed = load_recipe("two_level", settings={"scenario": "one_step_economy_v0", "planner.lr": 0.5})
    assert changed.planner == usual.planner.model_copy(update={"lr": 0.5}) != usual.planner


@pytest.mark.parametrize("name", ["ppo", "sb3"])
def test_sb3s_names_are_ours_too(name):
    recipe = load_recipe(
        name, settings={"gamma": 0.5, "ent_coef": 0.25, "learning_rate": 0.125, "n_epochs": 7}
    )
    assert (recipe.discount_factor, recipe.beta_entropy, recipe.lr, recipe.num_epochs) == (
        0.5,
        0.25,
        0.125,
        7,
    )
    with pytest.raises(ValueError, match="two names of one setting"):
        load_recipe(name, settings={"gamma": 0.5, "discount_factor": 0.6})


def test_a_deepracer_jobs_own_keys_are_passed_over(tmp_path):
    (file := tmp_path / "job.json").write_text(
        json.dumps({"s3_bucket": "b", "aws_region": "r", "lr": "0.25"})
    )
    with pytest.warns(UserWarning, match="s3_bucket, aws_region"):
        assert load_recipe("ppo", file).lr == 0.25
