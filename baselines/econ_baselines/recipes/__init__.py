"""Recipes: the built-in ones are the YAML files here."""

from econ_baselines.recipes.request import load_recipe, recipes_available

__all__ = ["load_recipe", "recipes_available"]
