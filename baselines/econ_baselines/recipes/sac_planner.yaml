# SAC for a tax schedule. `econ train sac_planner` uses these values. Copy the file to change them.
learner: sac_planner
scenario: one_step_economy_v0
env: {observation: compact}
n_worlds: 32
total_steps: 4800
hidden: [64, 64]
buffer_size: 1000
learning_starts: 256
batch_size: 128
num_epochs: 48
lr: 0.002
sac_alpha: 0.1
