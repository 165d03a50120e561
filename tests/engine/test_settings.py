"""What all settings share: nested dicts, "None", and the refusal of a setting without effect."""

import warnings

import pytest
from pydantic import Field

from econ_envs import scenario_settings
from econ_envs.core.settings import RootSettings, Settings, dropping_unused, keeping_unused


class Blade(Settings):
    length: int = 1
    width: int = 1


class Fan(Settings):
    on: bool = True
    speed: int = 1
    blade: Blade = Blade()

    def without_effect(self):
        if not self.on:
            yield ("speed", "blade"), "the fan is off"


class Room(RootSettings):
    cold: bool = False
    fan: Fan | None = Fan(speed=2, blade=Blade(length=5))
    spare: Fan = Field(default_factory=lambda: Fan(speed=7))
    label: str | None = None

    def without_effect(self):
        if self.cold:
            yield "fan.blade.width", "it is cold"


def test_a_dict_keeps_its_siblings_defaults_at_every_depth():
    room = Room(fan={"blade": {"width": 3}}, spare={"blade": {"width": 4}})
    assert room.fan == Fan(speed=2, blade=Blade(length=5, width=3))
    assert room.spare == Fan(speed=7, blade=Blade(width=4))


def test_changes_keep_the_other_values_of_a_settings_object():
    before = scenario_settings(
        "gather_trade_build_v0",
        tax={"model": "saez", "period": 20, "saez": {"memory": 50}},
        layout={"kind": "uniform", "height": 12},
        build={"payment": 7},
    )
    after = scenario_settings(
        before, tax={"saez": {"pooled": True}}, layout={"width": 9}, build={"recipe": {"Wood": 2}}
    )
    tax = after.tax
    assert (tax.model, tax.period, tax.saez.memory, tax.saez.pooled) == ("saez", 20, 50, True)
    assert after.layout.terrain().shape == (12, 9)
    assert (after.build.payment, after.build.recipe) == (7, {"Wood": 2})
    assert scenario_settings(before, tax="None").tax is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"fan": {"on": False, "speed": 3}}, "fan.speed=3 has no effect: the fan is off"),
        ({"fan": {"on": False, "speed": 1}}, "fan.speed=1 has no effect: the fan is off"),
        ({"fan": Fan(on=False, blade=Blade(width=2))}, "fan.blade.width=2 has no effect: the fan is off"),
        ({"cold": True, "fan": {"blade": {"width": 2}}}, "fan.blade.width=2 has no effect: it is cold"),
    ],
)
def test_a_setting_without_effect_is_refused(values, message):
    with pytest.raises(ValueError, match=f"^{message}$"):
        Room(**values)


def test_a_default_is_never_refused():
    stored = Room(fan={"on": False}).model_dump(mode="json")
    assert Room(**stored).fan.speed == 2
    assert Room(fan=Fan(on=False)).model_dump(mode="json") == stored


def test_stored_settings_open_with_a_warning_and_are_valid_afterwards():
    with dropping_unused(), pytest.warns(UserWarning, match="fan.speed=3 has no effect"):
        room = Room(fan={"on": False, "speed": 3})
    assert Room(**room.model_dump()) == Room(fan={"on": False})
    with pytest.raises(ValueError, match="no effect"):
        Room(fan={"on": False, "speed": 3})


def test_a_change_may_leave_earlier_values_without_effect_but_not_its_own():
    room = Room(fan={"speed": 3})
    assert room.with_changes(fan={"on": False}) == Room(fan={"on": False})
    with pytest.raises(ValueError, match="speed=4 has no effect"):
        room.with_changes(fan={"on": False, "speed": 4})


def test_settings_to_derive_others_from_keep_what_is_unused():
    with keeping_unused():
        room = Room(fan={"speed": 3}).with_changes(fan={"on": False})
    assert room.with_changes(fan={"on": True}).fan.speed == 3


@pytest.mark.parametrize(
    ("scenario", "given", "message"),
    [
        (
            "gather_trade_build_v0",
            {"tax": {"saez": {"memory": 20}}},
            "tax.saez.memory=20 has no effect: the tax",
        ),
        ("one_step_economy_v0", {"max_cycles": 50}, "max_cycles=50 has no effect: .* always 2 steps"),
    ],
)
def test_a_setting_that_economies_share_is_kept_with_a_warning(scenario, given, message):
    with pytest.warns(UserWarning, match=message):
        settings = scenario_settings(scenario, **given)
    assert settings.model_dump(exclude_unset=True).keys() == given.keys()
    assert settings != scenario_settings(scenario)
    with warnings.catch_warnings(action="error"), dropping_unused(warn=False):
        assert scenario_settings(scenario, **settings.model_dump(mode="json")) == settings


def test_pythons_none_as_text():
    assert Room(fan="None").fan is None
    assert Room(label="None").label == "None"
    assert scenario_settings("commons_v0", quota="None").quota is None
    with pytest.raises(ValueError, match="null"):
        Room(fan="none")
