"""What policies make of stored observations."""

import numpy as np
import torch


def actions(policy, observations):
    """From a fixed seed, on arrays named "role/key" whose first axis is the step."""
    policy.seed(0)
    policy.reset()
    if "gymnasium" in observations:
        return {"gymnasium": np.array([policy(seen) for seen in observations["gymnasium"]])}
    steps = []
    for step in range(len(next(iter(observations.values())))):
        seen = {role: {} for role in policy.roles}
        for name, values in observations.items():
            role, key = name.split("/")
            seen[role][key] = values[step]
        steps.append(policy.act(seen))
    return {role: np.array([step[role] for step in steps]) for role in policy.roles}


@torch.no_grad()
def outputs(network, observations):
    """An SB3 policy's probabilities and values, its Q-values, or else its actions."""
    inputs = network.obs_to_tensor(observations)[0]
    if hasattr(network, "get_distribution"):
        choices = network.get_distribution(inputs)
        heads = getattr(choices, "distributions", [choices])
        chances = [getattr(head, "distribution", head).probs for head in heads]
        return torch.cat([*chances, network.predict_values(inputs)], dim=1).numpy()
    if hasattr(network, "q_net"):
        return network.q_net(inputs).numpy()
    return network.predict(observations, deterministic=True)[0]


def section(arrays, name):
    return {key.removeprefix(f"{name}/"): arrays[key] for key in arrays if key.startswith(f"{name}/")}
