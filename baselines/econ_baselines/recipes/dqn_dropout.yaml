# Masked DQN that explores by dropout.
# `econ train dqn_dropout` uses these values. Copy the file to change them.
learner: dqn_dropout
scenario: one_step_economy_v0
env: {observation: compact}
n_worlds: 32
total_steps: 1_000_000
labor_ramp: [0.05, 0.4]
hidden: [64, 64]
share_policy: true
map_encoder: flat
ordered_actions: false
stack_size: 1
n_steps: 8
exploration_type: dropout
e_greedy_value: 0.05
epsilon_steps: 10_000
buffer_size: 100_000
batch_size: 256
num_epochs: 1
lr: 0.002
discount_factor: 0.95
loss_type: huber
target_update_interval: 50
keep_initial: 0.7
keep_final: 0.9
keep_steps: 500_000

scenarios:  # Values that apply only in one scenario.
  gather_trade_build_v0:
    env: {tax: none}
  one_step_economy_v0:
    env: {tax: none}
    ordered_actions: true
    n_worlds: 8
    n_steps: 2
    total_steps: 8_000
    keep_steps: 8_000
    epsilon_steps: 4_000
    buffer_size: 20_000
    labor_ramp: [0, 0]
