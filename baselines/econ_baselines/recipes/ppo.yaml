# Our masked PPO. `econ train ppo` uses these values. Copy the file to change them.
learner: ppo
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
beta_entropy: 0.1
final_entropy_share: 0.3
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

scenarios:  # Values that apply only in one scenario.
  gather_trade_build_v0:
    env: {tax: none}
    total_steps: 16_000_000
    batch_size: 2048
    final_lr_share: 0.5
    averaged_share: 0.15
    evaluations: 4
    evaluation_worlds: 256
    long_horizon:
      after_steps: 4_000_000
      n_steps: 100
      batch_size: 4096
      discount_factor: 0.998
      gae_lambda: 0.98
      lr: 0.002
      beta_entropy: 0.01
  one_step_economy_v0:
    ordered_actions: true
    precision: float32
    n_steps: 2
    batch_size: 800
    vf_coef: 10
    n_worlds: 16
    total_steps: 16_000
    lr: 0.003
    beta_entropy: 0.3
    final_entropy_share: 0
    labor_ramp: [0, 0]
    planner: {ordered_actions: true, n_steps: 4, num_epochs: 1, beta_entropy: 0.1}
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
  savings_v0:  # Its rewards are discounted already.
    ordered_actions: true
    precision: float32
    n_worlds: 64
    total_steps: 1_000_000
    n_steps: 10
    batch_size: 1600
    lr: 0.003
    discount_factor: 1
    gae_lambda: 0.95
    vf_coef: 10
    beta_entropy: 0.05
    final_entropy_share: 0
    labor_ramp: [0, 0]
    evaluations: 4
    planner: {ordered_actions: true, discount_factor: 1, beta_entropy: 0.05}
  tax_competition_v0:
    env: {extra_components: ["econ_envs.components:TaxAccrual"]}
    total_steps: 5_000_000
    long_horizon:
      after_steps: 2_000_000
      n_steps: 50
      batch_size: 4096
      discount_factor: 0.998
      gae_lambda: 0.95
      lr: 0.002
      beta_entropy: 0.01
    planner: {ordered_actions: true, n_steps: 1, discount_factor: 1}
  commons_planner_v0: &planner_alone  # A benchmark task's part comes after its scenario's.
    n_worlds: 64
    gae_lambda: 0.95
    planner: {lr: 0.003, discount_factor: 1}
  public_works_planner_v0: *planner_alone
  migration_planner_v0: *planner_alone
