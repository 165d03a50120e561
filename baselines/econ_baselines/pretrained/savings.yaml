# `econ train savings.yaml` makes savings.safetensors: it is the weights of the run's last checkpoint.
learner: ppo
scenario: savings_v0
