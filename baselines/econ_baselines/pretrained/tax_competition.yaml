# `econ train tax_competition.yaml` makes tax_competition.safetensors: the weights of the run's last checkpoint.
learner: ppo
scenario: tax_competition_v0
