"""The panel, and the ledger in recordings."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from econ_baselines.evaluation import evaluate
from econ_envs import make_batch
from econ_envs.core.policy import RandomPolicy, episode
from econ_envs.recording import Panel, Recording, record
from stage import SCENARIOS


def followed(scenario, period=None, **settings):
    batch = make_batch(scenario, 3, seed=0, ledger=True, **settings)
    steps = episode(batch, None)
    next(steps)
    start, panel = batch.agent_metrics()["wealth"], Panel(batch, period)
    for _ in steps:
        panel.capture()
    return batch, start, panel


@pytest.mark.filterwarnings("ignore:.*has no effect")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_panels_rows_add_up_to_the_ledger(scenario):
    batch, _, panel = followed(scenario, max_cycles=230)
    rows = pd.DataFrame(panel.columns())
    assert not rows.duplicated(["world", "period", "agent"]).any()
    totals = rows.groupby("world").sum(numeric_only=True)
    for account, flows in batch.ledger().items():
        assert totals[f"account_{account}"].to_numpy() == approx(flows.sum(axis=1)), account
    taxes = sum(flows for name, flows in batch.budget().items() if batch.accounts[name] == "tax")
    assert totals["tax"].to_numpy() == approx(taxes)
    last = (
        rows[rows["world"] == 0].groupby("agent").agg({"wealth": "last", "utility": "last", "labor": "sum"})
    )
    for agent, slot in batch.world(0).agents.items():
        assert last.loc[agent].to_dict() == approx({k: batch.agent_metrics()[k][0, slot] for k in last})


def test_those_who_come_and_go_have_rows_of_their_own():
    batch, _, panel = followed("migration_v0", admission=3, leave_chance=1)
    rows, metrics = pd.DataFrame(panel.columns()), batch.metrics()
    assert rows.groupby("world")["agent"].nunique().tolist() == (6 + metrics["arrivals"]).tolist()
    gone = rows[rows["account_departures"] != 0]
    assert len(gone) > 10 and gone["wealth"].to_numpy() == approx(-gone["account_departures"].to_numpy())


def test_a_period_is_that_of_the_tax_unless_given():
    for period, expected in (None, [1, 2, 3]), (125, [1, 2]):
        columns = followed("gather_trade_build_v0", period, max_cycles=250)[2].columns()
        assert np.unique(columns["period"]).tolist() == expected


def test_pandas_reads_an_evaluations_panel_in_either_format(tmp_path, econ):
    policy = RandomPolicy(make_batch("commons_v0", fee=0.5))
    plain = evaluate(policy, 2, 0, scenario="commons_v0", fee=0.5)
    for name in "panel.csv", "panel.parquet":
        assert evaluate(policy, 2, 0, scenario="commons_v0", fee=0.5, panel=tmp_path / name) == plain
    rows = pd.read_csv(tmp_path / "panel.csv")
    pd.testing.assert_frame_equal(rows, pd.read_parquet(tmp_path / "panel.parquet"))
    assert len(rows) == 2 * 10 * 6 and rows["income"].sum() > 0
    assert rows["tax"].to_numpy() == approx(0.5 * rows["income"].to_numpy())
    assert econ("evaluate", "pretrained:us_federal", "--worlds", 2, "--panel", tmp_path / "us.csv").code == 0
    assert pd.read_csv(tmp_path / "us.csv")["tax"].sum() > 100
    assert ".csv or .parquet" in econ("evaluate", "pretrained:us_federal", "--panel", "x.xlsx").err


def test_a_recording_has_every_flow_of_coin(tmp_path):
    batch = make_batch("migration_v0", seed=0, ledger=True, admission=3, leave_chance=1)
    record(batch, observations=False).save(tmp_path / "episode.npz")
    flows = pd.DataFrame(Recording.load(tmp_path / "episode.npz").table("ledger"))
    booked = {account: amounts.sum() for account, amounts in batch.ledger().items() if amounts.any()}
    assert flows.groupby("account")["amount"].sum().to_dict() == approx(booked)
    gone = flows[flows["account"] == "departures"]["agent"]
    newcomers = flows[
        flows["agent"].isin(gone) & flows["agent"].isin(flows[flows["account"] == "arrivals"]["agent"])
    ]
    assert len(newcomers) and newcomers.groupby("agent")["amount"].sum().to_numpy() == approx(0, abs=1e-9)
