import json
import re
from pathlib import Path

import pytest

from econ_baselines import Recipe, load_recipe, recipes_available
from econ_baselines.commands.options import changed_env, parse_settings
from econ_baselines.recipes.hyperparameters import HYPERPARAMETERS
from runs.toy import TOY

YAML = f"learner: {TOY['learner']}\nlr: 0.001\ntotal_steps: 2000\nenv:\n  tax: us_federal\n"
JSON = json.dumps({**TOY, "lr": 0.001, "total_steps": 2000, "env": {"tax": "us_federal"}}, indent=2)


def saved(tmp_path, name, text, encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("r.yaml", YAML, "utf-8"),
        ("r.yaml", YAML.replace("\n", "\r\n"), "utf-8-sig"),
        ("r.yml", YAML, "utf-16"),
        ("r.yaml", YAML.replace("0.001", "1e-3").replace("2000", "2e3"), "utf-8"),
        ("r.yaml", "---\n# café\n" + YAML.replace("2000", "2_000").replace("0.001", "'0.001'"), "utf-8"),
        ("r.json", JSON, "utf-8"),
        ("R.JSON", JSON.replace("\n", "\r\n").replace("  ", "\t"), "utf-8-sig"),
        ("r.json", JSON, "utf-16"),
    ],
)
def test_recipe_files_as_people_save_them(tmp_path, name, text, encoding):
    recipe = load_recipe(saved(tmp_path, name, text, encoding))
    assert (recipe.lr, recipe.total_steps, recipe.env["tax"]) == (0.001, 2000, "us_federal")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("size", [64, 64.0, "64", " 64 ", "64.0", "6.4e1"])
def test_hyperparameter_files_as_people_save_them(tmp_path, size, encoding):
    text = json.dumps({"batch_size": size, "lr": "3e-4", "loss_type": "Huber"}, indent=1).replace(
        "\n", "\r\n"
    )
    recipe = load_recipe(TOY, saved(tmp_path, "h.json", text, encoding))
    assert (recipe.batch_size, recipe.lr, recipe.loss_type) == (64, 0.0003, "huber")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"batchsize": 64}', "unknown hyperparameter 'batchsize'; did you mean 'batch_size'"),
        ('{"lr": "0,001"}', "lr='0,001': should be a number"),
        ('{"lr": NaN}', "lr=nan"),
        ('{"batch_size": "6.5"}', "batch_size=6.5"),
        ('{"term_cond_max_episodes": true}', "term_cond_max_episodes=True"),
        ('{"loss_type": "hubber"}', "did you mean 'huber'"),
        ('{"lr": 1, "lr": 2}', "'lr' appears twice"),
        ("[1]", "should hold names with values"),
        ('{"lr": ', "cannot read"),
    ],
)
def test_bad_hyperparameters_are_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        load_recipe(TOY, saved(tmp_path, "h.json", text))


def test_a_known_key_without_a_use_gets_one_warning(tmp_path, caplog):
    load_recipe({**TOY, "sac_alpha": 1}, saved(tmp_path, "h.json", '{"sac_alpha": "0.2", "lr": 1}'))
    assert [message.split()[0] for message in caplog.messages] == ["sac_alpha"]


def test_settings_go_over_hyperparameters_over_the_recipe(tmp_path):
    file = saved(tmp_path, "h.json", '{"lr": 2, "batch_size": 2}')
    recipe = load_recipe({**TOY, "lr": 1, "batch_size": 1, "seed": 1}, file, {"lr": 3})
    assert (recipe.seed, recipe.batch_size, recipe.lr) == (1, 2, 3)


def test_scenario_settings_are_merged_and_filled_in():
    settings = parse_settings(["build.payment=2e1", "env.n_workers = 6"])
    recipe = load_recipe({**TOY, "env": {"build": {"labor": 5}}}, settings=settings)
    assert recipe.env == {"n_workers": 6, "tax": "none", "build": {"payment": 20, "labor": 5}}


def test_a_dotted_key_keeps_the_rest_of_a_shorthand():
    tax = load_recipe("ppo", settings=parse_settings(["tax=saez", "tax.period=50"])).env["tax"]
    assert (tax["model"], tax["period"]) == ("saez", 50)
    tax = changed_env("gather_trade_build_v0", {"tax": "none"}, ["env.tax.period=50"])["tax"]
    assert (tax["model"], tax["period"]) == ("none", 50)


def test_a_learners_preferences_give_way_to_a_scenario_that_lacks_them():
    assert load_recipe(TOY, settings={"scenario": "untaxed"}).env == {"n_workers": 9}


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("pppo", "unknown recipe 'pppo'; did you mean 'ppo'"),
        ("missing.yaml", "cannot read the file missing.yaml"),
        ({"lr": 1}, "needs the key `learner`"),
        ({"learner": "po"}, "did you mean 'ppo'"),
        ({"learner": "json:loads"}, "not a subclass"),
        ({"learner": "no_such_module:Recipe"}, "no module 'no_such_module'"),
        ({**TOY, "total_step": 1}, "did you mean 'total_steps'"),
        ({**TOY, "nworkers": 1}, "did you mean 'n_workers'"),
        ({**TOY, "env": {"taxes": 1}}, "did you mean 'tax'"),
        ({**TOY, "env": "commons_v0"}, "should hold the scenario's settings"),
        ({**TOY, "seed": -1}, "seed=-1"),
    ],
)
def test_bad_recipes_are_named(recipe, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        load_recipe(recipe)


@pytest.mark.parametrize("item", ["lr", "=1", "lr=", "lr=[1"])
def test_a_malformed_setting_is_named(item):
    with pytest.raises(ValueError, match=re.escape(f"--set {item}")):
        parse_settings([item])


@pytest.mark.parametrize("name", recipes_available())
def test_a_resolved_built_in_recipe_resolves_to_itself(name):
    recipe = load_recipe(name)
    assert load_recipe(recipe.model_dump(mode="json")) == recipe


def test_the_manual_lists_every_shared_key():
    manual = (Path(__file__).parents[2] / "docs/runs.md").read_text()
    assert {*Recipe.model_fields, *HYPERPARAMETERS} <= set(
        re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)
    )
