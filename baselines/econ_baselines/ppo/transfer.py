"""Carries what a network has learned into an economy whose observations or actions may differ."""

import torch

from econ_baselines.ppo.network import Network
from econ_envs import Batch

_FIRST_LAYER, _ACTOR = "features_extractor.from_flat.weight", "action_net."


@torch.no_grad()
def inherit(network: Network, batch: Batch, parent: Network, parent_batch: Batch, role: str) -> None:
    """Inputs and actions are matched by name. A new input starts with no effect, a new action untrained."""
    ours, theirs = network.weights(), parent.weights()
    del ours["features_extractor.scale"]
    first, old_first = ours.pop(_FIRST_LAYER), theirs[_FIRST_LAYER]
    new, old = _matches(_inputs(network, batch, role), _inputs(parent, parent_batch, role))
    first.zero_()[:, new] = old_first[:, old]
    new, old = _matches(batch.action_names(role), parent_batch.action_names(role))
    for name, weight in ours.items():
        if name.startswith(_ACTOR) and not network.peaks:
            weight[new] = theirs[name][old]
        elif name in theirs and weight.shape == theirs[name].shape:
            weight.copy_(theirs[name])


@torch.no_grad()
def forget_unseen(network: Network) -> None:
    """Clear the first weights of inputs that were always 0, as untaxed workers' rates are. They are noise."""
    first = network.weights()[_FIRST_LAYER]
    if moments := network.optimizer.state.get(first):
        first[:, ~moments["exp_avg_sq"].any(dim=0)] = 0


def _inputs(network: Network, batch: Batch, role: str) -> list[str]:
    """The fields of each stacked frame, oldest first, and then any inputs that the encoder adds."""
    encoder = network.features_extractor
    frame = [f"{f.name} {k}" for f in batch.fields(role) for k in range(f.slice.stop - f.slice.start)]
    names = [f"{name} {age}" for age in reversed(range(len(encoder.scale) // len(frame))) for name in frame]
    return names + [str(k) for k in range(encoder.from_flat.in_features - len(names))]


def _matches(new: list[str], old: list[str]) -> tuple[list[int], list[int]]:
    places = {name: place for place, name in enumerate(old)}
    shared = [place for place, name in enumerate(new) if name in places]
    return shared, [places[new[place]] for place in shared]
