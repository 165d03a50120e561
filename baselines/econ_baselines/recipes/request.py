"""Loads recipes. A hyperparameter file overrides the recipe, and single settings override both."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from econ_baselines.recipes.hyperparameters import read_hyperparameters
from econ_baselines.recipes.recipe import Recipe
from econ_baselines.recipes.registry import LEARNERS
from econ_baselines.recipes.resolve import check_effects, import_modules, resolve
from econ_envs.core.settings import read_mapping, unknown

Source = str | os.PathLike[str] | Mapping[str, Any]


def recipes_available() -> list[str]:
    """Return the names of the built-in recipes, in alphabetical order."""
    return sorted(LEARNERS)


def load_recipe(
    recipe: Source,
    hyperparameters: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Recipe:
    """Load and validate a recipe, and fill in every default.

    SB3's names `gamma`, `ent_coef`, `learning_rate` and `n_epochs` are accepted for `discount_factor`,
    `beta_entropy`, `lr` and `num_epochs`.

    Args:
        recipe: A built-in name, a YAML or JSON file, or a mapping with the key `learner`.
        hyperparameters: A flat JSON file in the format of AWS DeepRacer, which overrides the recipe.
        settings: Values that override both, as `--set` does. Keys may be dotted, and a scenario's settings
            need no `env.` before them.

    Returns:
        An instance of the learner's subclass of `Recipe`, such as `PPORecipe`.

    Raises:
        ValueError: If a name or a value is invalid, or one of the `settings` would have no effect.
    """
    return Request(recipe, hyperparameters, settings).recipe()


class Request:
    def __init__(
        self,
        source: Source | None,
        hyperparameters: str | os.PathLike[str] | None,
        settings: Mapping[str, Any] | None,
    ) -> None:
        self.source = source
        self._built_in = isinstance(source, str) and source in recipes_available()
        self._values = {"learner": source} if self._built_in else _read(source)
        self._file = read_hyperparameters(hyperparameters) if hyperparameters is not None else {}
        self._settings = dict(settings or {})

    def recipe(self) -> Recipe:
        if self.source is None:
            raise ValueError(f"name a recipe: a file, or one of {', '.join(recipes_available())}")
        recipe = resolve(self._values, self._file, self._settings)
        check_effects(recipe, refuse=self._settings)
        return recipe

    def applied_to(self, stored: Recipe) -> Recipe:
        """A run's recipe, changed only by what the user wrote."""
        asked = self._values | self._settings
        for key in "learner", "scenario":
            if key in asked and asked[key] != getattr(stored, key):
                raise ValueError(f"the run has {key}={getattr(stored, key)!r}, not {asked[key]!r}")
        return resolve({}, self._values, self._file, self._settings, stored=stored.model_dump(mode="json"))

    def import_modules(self) -> None:
        import_modules(self._values | self._settings)


def _read(source: Source | None) -> dict[str, Any]:
    if source is None or isinstance(source, Mapping):
        return dict(source or {})
    path = Path(source).expanduser()
    if path.name == str(source) and not path.suffix and not path.exists():
        raise ValueError(unknown("recipe", source, recipes_available()))
    return read_mapping(path)
