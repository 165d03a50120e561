# `econ train free_market.yaml` makes free_market.safetensors: it is the weights of the run's last checkpoint.
learner: ppo
seed: 301
fused: true
hidden: [128, 128]  # as in every release, since a run that starts from these weights must name their widths
