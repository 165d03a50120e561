import numpy as np
import pytest
import torch
from econ_baselines.sb3.rows import split_mask
from gymnasium import spaces

from econ_baselines import load_recipe
from econ_baselines.dqn.algorithm import DropoutDQN
from econ_baselines.networks.buffer import DecisionReplay
from family.tiny import QUIZ, learner_of, trained
from training.small import GRID, advance, policy_of


def fix(network, value, scores):
    """Make a network give these outputs whatever it sees."""
    for layer, bias in (network.value_net, [value]), (network.action_net, scores):
        layer.weight.data.zero_()
        layer.bias.data[:] = torch.tensor(bias)


def test_targets_take_the_best_legal_action_of_the_target_network():
    model = learner_of("dqn_dropout", n_worlds=1, discount_factor=0.5).trainers["local"].model
    fix(model.q_net, 0, [0, 9, 0, 1, 0, 0])
    fix(model.q_net_target, 10, [0, 1, 8, 2, 4, 3])
    seen = torch.ones(2, *model.observation_space.shape)
    first = model.decide(seen, torch.tensor([[1, 1, 1, 1, 1, 1], [1, 0, 1, 1, 1, 1]]))
    model.rollout_buffer.credit(np.array([1.0, 2]), np.array([False, False]))
    model.decide(seen, torch.tensor([[1, 1, 0, 1, 1, 1], [1, 1, 0, 1, 0, 0]]))
    model.rollout_buffer.credit(np.array([5.0, 7]), np.array([True, False]))
    assert first.tolist() == [[1], [3]]
    assert model.rollout_buffer.closed().tolist() == [0, 1, 2]
    assert model.targets(np.arange(3)).tolist() == [1 + 0.5 * (10 + 4), 2 + 0.5 * (10 + 2), 5]


def test_several_heads_add_their_scores():
    network = learner_of("dqn_dropout", **GRID).trainers["planner"].model.q_net
    scores, mask = torch.arange(7.0 * 22)[None], torch.tensor([([1] * 3 + [0] * 19) * 7])
    best = network.best(scores, mask)
    assert best.tolist() == [[2] * 7]
    assert network.q_values(torch.tensor([100.0]), scores, best) == 100 + sum(22 * h + 2 for h in range(7))


def test_replay_forgets_the_oldest_and_keeps_the_links():
    replay = DecisionReplay(1, spaces.Box(0, 1), spaces.Discrete(2), "cpu", n_envs=2)
    for step, rows in enumerate([[0, 1], [0], [0], [0]]):
        replay.record(torch.tensor(rows), {"step": torch.tensor([step, step])})
        replay.credit(np.array([10.0 * step, 1]), np.array([step == 2, False]))
    replay.keep_latest(3)
    replay.credit(np.array([1.0, 100]), np.array([True, True]))  # the second row's decision is forgotten
    rewards, going_on, after = replay.outcomes(replay.closed())
    assert (rewards.tolist(), going_on.tolist()) == ([10, 20, 31], [True, False, False])
    assert after["step"][0] == 2


@pytest.mark.parametrize(("initial", "final"), [(0.5, 0.9), (0.9, 0.5)])
def test_the_keep_probability_moves_linearly_and_stops(initial, final):
    learner = learner_of("dqn_dropout", keep_initial=initial, keep_final=final, keep_steps=80)
    logged = [figures["keep_probability"] for figures in advance(learner, 6)]
    last_steps = np.array([16, 36, 56, 76, 80, 80])  # before each round's last step, up to keep_steps
    assert logged == pytest.approx(initial + (final - initial) * last_steps / 80)
    assert learner.trainers["local"].model.keep_probability == final


def test_dropout_varies_training_actions_and_never_evaluation():
    learner = learner_of("dqn_dropout", keep_initial=0.5, keep_final=0.5)
    advance(learner, 1)
    policy, model = policy_of(learner), learner.trainers["local"].model
    seen = learner.observations["local"]
    arrays, mask = split_mask(seen)
    assert len({model.decide(arrays, mask).numpy().tobytes() for _ in range(10)}) > 1
    model.keep_probability = 1
    greedy = model.decide(arrays, mask).ravel().tolist()
    model.keep_probability = 0.5
    for seed in range(5):
        policy.seed(seed)
        assert policy.act({"local": seen})["local"].ravel().tolist() == greedy
    policy.sb3_model("local").save("model")
    for each in model, DropoutDQN.load("model"):
        assert each.predict(arrays["flat"].numpy(), action_masks=mask.numpy())[0].tolist() == greedy


def test_dropout_keeps_the_stated_share_of_units_and_the_mean():
    network = learner_of("dqn_dropout").trainers["local"].model.q_net
    network.features_extractor.embed = lambda inputs: torch.ones(4000, 16)
    network.action_net = torch.nn.Identity()
    _, units = network.run({}, 0.8, torch.Generator().manual_seed(0))
    assert units.unique().tolist() == [0, 1.25]
    assert (units > 0).float().mean().item() == pytest.approx(0.8, abs=0.01)


def test_e_greedy_has_no_dropout_and_spreads_epsilon_over_legal_actions():
    learner = learner_of("dqn_dropout", exploration_type="e-greedy")
    assert advance(learner, 1)[0]["keep_probability"] == 1
    model = learner_of("dqn_dropout", n_worlds=2000, total_steps=2000).trainers["local"].model
    fix(model.q_net, 0, [0, 9, 5, 0, 0, 0])
    model.epsilon = 0.4
    mask = torch.tensor([1, 0, 1, 1, 1, 0]).expand(4000, -1)
    actions = model.decide(torch.ones(4000, *model.observation_space.shape), mask)
    shares = np.bincount(actions.ravel(), minlength=6) / 4000
    assert shares == pytest.approx([0.1, 0, 0.7, 0.1, 0.1, 0], abs=0.025)
    assert shares[[1, 5]].sum() == 0


@pytest.mark.parametrize("exploration", ["dropout", "e-greedy"])
@pytest.mark.parametrize("observation", ["compact", "structured"])
def test_no_masked_action_is_taken_in_a_gridworld(exploration, observation):
    learner = learner_of("dqn_dropout", **GRID, observation=observation, exploration_type=exploration)
    for _ in range(2):
        assert "loss/worker" in advance(learner, 1)[0]
        assert not learner.batch.metrics()["masked_actions"].any()


def test_every_role_of_a_users_scenario_learns_its_best_play():
    settings = QUIZ | {"total_steps": 1500, "keep_steps": 1500, "batch_size": 32, "discount_factor": 0.5}
    rewards = trained("dqn_dropout", **settings, hidden=[32], lr=0.01, keep_initial=0.2).evaluate()["rewards"]
    assert (rewards["local"], rewards["planner"]) == (12, 3)


@pytest.mark.slow
def test_workers_meet_the_regret_bound():
    assert (
        trained("dqn_dropout", tax="us_federal", total_steps=3000, keep_steps=3000).evaluate()["regret"]
        < 0.03
    )


def test_a_replay_buffer_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="over the limit of 1 GiB: lower buffer_size"):
        load_recipe("dqn_dropout", settings={"buffer_size": 10**9}).make_learner()
