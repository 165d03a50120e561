"""Finds the keys of a config that have no effect."""

from collections.abc import Iterator, Mapping
from typing import Any

from econ_envs.foundation import keys
from econ_envs.foundation.keys import _flag

_TAX = "PeriodicBracketTax"
# For each of our sections: the component that holds its keys, or None for the config itself, and those keys.
_SECTIONS: dict[str, tuple[str | None, keys.Keys]] = {
    "": (None, keys.GRIDWORLD),
    "vision.": (None, keys.VISION),
    "utility.": (None, keys.UTILITY | keys.ONE_STEP_UTILITY),
    "welfare.": (None, keys.WELFARE),
    "tax.": (_TAX, keys.TAX),
    "tax.saez.": (_TAX, keys.SAEZ),
}
# The value of each flag that asks for another form of output, and what to use in its place.
_FORMS = {
    "flatten_observations": (False, "`env.fields(agent)` gives each name's slice of the vector"),
    "flatten_masks": (False, "`env.action_names(agent)` names each entry of the mask"),
    "collate_agent_step_and_reset_data": (True, "for arrays over agents, use make_batch"),
}


def passed_over(
    config: Mapping[str, Any], components: Mapping[str, Mapping[str, Any]], reasons: Mapping[str, str]
) -> Iterator[tuple[str, Any, str]]:
    """Each key, its value and the reason. `reasons` are those of our settings, by dotted name."""
    tax, scenario = components.get(_TAX, {}), config["scenario_name"]
    is_disabled = _flag(tax, "disable_taxes")  # which says plainly that the tax's other keys do nothing
    for section, (component, names) in _SECTIONS.items():
        given = config if component is None else components.get(component, {})
        for theirs, key in names.items():
            reason = reasons.get(section + key.name)
            if (
                reason
                and given.get(theirs, key.default) != key.default
                and not (given is tax and is_disabled)
            ):
                yield theirs, given[theirs], reason
    build = components.get("Build", {})
    multiplier = build.get("payment_max_skill_multiplier", 1)
    if multiplier != 1 and build.get("skill_dist", "none").lower() == "none":
        yield "payment_max_skill_multiplier", multiplier, "with no skill_dist, all builders get the same pay"
    if tax.get("fixed_bracket_rates") is not None and tax.get("tax_model") != "fixed-bracket-rates":
        yield "fixed_bracket_rates", tax["fixed_bracket_rates"], "the tax_model is not 'fixed-bracket-rates'"
    if scenario.startswith("multi_zone") and config.get("gradient_steepness", 8) != 8:
        yield "gradient_steepness", config["gradient_steepness"], "zones have no gradient"
    if scenario.startswith("one-step") and config.get("world_size") not in (None, [1, 1], (1, 1)):
        yield "world_size", config["world_size"], "the one-step economy has no map"
    if config.get("dense_log_frequency"):
        yield "dense_log_frequency", config["dense_log_frequency"], "for logs, record an episode"
    for name, (other, instead) in _FORMS.items():
        if config.get(name) is not None and _flag(config, name) is other:
            yield name, config[name], instead
