# `econ train labor_market.yaml` makes labor_market.safetensors: it is the weights of the run's last checkpoint.
learner: ppo
scenario: labor_market_v0
