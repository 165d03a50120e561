"""Our PPO, with its variants: MAPPO, unshared or recurrent networks, and two-level training."""
