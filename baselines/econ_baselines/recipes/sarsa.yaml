# Sarsa(lambda). `econ train sarsa` uses these values. Copy the file to change them.
learner: sarsa
scenario: gather_trade_build_v0
n_worlds: 1
total_steps: 1_000_000
labor_ramp: [0.0, 0.0]
lr_schedule: constant
final_lr_share: 0.0
discount_factor: 0.99
loss_type: mean squared error
model: tile_coding
tile_coding: {tilings: 8, tiles: 8, groups: null, traces: replacing, initial_weight: 0.0}
mlp: {hidden: [32]}
exploration_type: e-greedy
temperature: 1.0
stack_size: 1
independent: true
initial_epsilon: 1.0
e_greedy_value: 0.05
epsilon_steps: 10_000
evaluation_epsilon: 0.0
trace_decay: 0.9
num_epochs: 1

scenarios:  # Values that apply only in one scenario, or one kind of scenario.
  gymnasium: {total_steps: 50_000, lr_schedule: linear}
  economy:
    env: {observation: compact}
    total_steps: 30_000
    n_worlds: 4
    tile_coding: {tilings: 2, tiles: 3}
    lr_schedule: linear
    discount_factor: 0.9
    trace_decay: 0.7
    e_greedy_value: 0.1
    epsilon_steps: 5_000
    evaluation_epsilon: 0.05  # A greedy worker can pace between two cells for ever.
    evaluations: 5
    evaluation_worlds: 16
  # Values start at 0, above any return, so little more exploration is needed.
  MountainCar-v0: {lr: 0.5, discount_factor: 1, initial_epsilon: 0.1, e_greedy_value: 0}
  gather_trade_build_v0:
    env: {tax: none}
  one_step_economy_v0:  # Each worker has one decision, always in the same state.
    env: {tax: none}
    total_steps: 1_200
    n_worlds: 1
    tile_coding: {tilings: 1, tiles: 1}
    lr: 1
    final_lr_share: 0.3
    discount_factor: 0
    epsilon_steps: 1_000
    evaluation_epsilon: 0
