# REINFORCE. `econ train reinforce` uses these values. Copy the file to change them.
learner: reinforce
scenario: gather_trade_build_v0
n_worlds: 1
total_steps: 1_000_000
labor_ramp: [0.0, 0.0]
lr_schedule: constant
final_lr_share: 0.0
discount_factor: 0.99
loss_type: mean squared error
batch_size: 500
model: mlp
tile_coding: {tilings: 8, tiles: 8, groups: null, traces: replacing, initial_weight: 0.0}
mlp: {hidden: [32]}
exploration_type: categorical
temperature: 1.0
stack_size: 1
independent: true
baseline: value
normalize_advantages: true
beta_entropy: 0.0
optimizer: adam
weight_decay: 0.0
initial_std: 0.5

scenarios:  # Values that apply only in one scenario, or one kind of scenario.
  gymnasium: {total_steps: 200_000, n_worlds: 8, lr: 0.02, lr_schedule: linear}
  economy:
    env: {observation: compact}
    total_steps: 200_000
    n_worlds: 16
    num_episodes_between_training: 16
    baseline: time
    lr: 0.03
    lr_schedule: linear
    discount_factor: 0.9
    beta_entropy: 0.02
    evaluations: 5
    evaluation_worlds: 16
  # With long episodes, or costly labour from the start, workers learn to idle before they find building.
  gather_trade_build_v0:
    env: {tax: none, max_cycles: 200}
    total_steps: 400_000
    independent: false
    labor_ramp: [0.3, 0.7]
  one_step_economy_v0:
    env: {tax: none}
    total_steps: 16_000
    n_worlds: 64
    num_episodes_between_training: 64
    batch_size: null
    mlp: {hidden: []}
    lr: 0.07
    beta_entropy: 0.05
