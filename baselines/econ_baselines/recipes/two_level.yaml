# PPO for the workers, and for a planner who joins them late.
# `econ train two_level` uses these values. Copy the file to change them.
learner: two_level
scenario: gather_trade_build_v0
env: {observation: compact}
n_worlds: 256
total_steps: 2_000_000
labor_ramp: [0.05, 0.4]
hidden: [64, 64]
share_policy: true
map_encoder: flat
ordered_actions: false
stack_size: 1
n_steps: 16
exploration_type: categorical
batch_size: 4096
num_epochs: 1
lr: 0.004
discount_factor: 0.99
gae_lambda: 0.8
clip_range: 0.2
vf_coef: 0.5
recurrent: false
central_critic: false
peaks: 1
precision: auto
fused: auto
loss_type: mean squared error
final_lr_share: 0
averaged_share: 0
long_horizon: null
planner:
  n_steps: 2
  batch_size: 256
  num_epochs: 4
  lr: 0.001
  beta_entropy: 0.01
  discount_factor: 0.9
  ordered_actions: false
  peaks: 1
tax_ramp: [0.4, 0.7]
lr_ramp: [0.5, 1.0]
planner_final_entropy_share: 0.05

scenarios:  # Values that apply only in one scenario.
  gather_trade_build_v0:
    planner: {ordered_actions: true}
    n_worlds: 512
    total_steps: 8_000_000
  one_step_economy_v0:  # The workers' entropy follows from the welfare function.
    ordered_actions: true
    precision: float32
    n_steps: 2
    batch_size: 800
    vf_coef: 10
    peaks: 2
    n_worlds: 32
    total_steps: 96_000
    lr: 0.005
    lr_ramp: [0.2, 0.7]
    labor_ramp: [0, 0.02]
    tax_ramp: [0.04, 0.12]
    planner: {ordered_actions: true, n_steps: 2, num_epochs: 1, lr: 0.0006, beta_entropy: 0.3}
    planner_final_entropy_share: 0.1
  public_works_v0: {total_steps: 4_000_000}
  migration_v0: {total_steps: 1_500_000}
  labor_market_v0:  # No action affects a later round, so the discount is 0.
    total_steps: 400_000
    n_steps: 6
    batch_size: 2048
    discount_factor: 0
    beta_entropy: 0.3
    final_entropy_share: 0
    labor_ramp: [0, 0]
    planner: {discount_factor: 0, beta_entropy: 0.1}
