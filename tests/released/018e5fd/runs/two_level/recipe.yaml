learner: two_level
scenario: one_step_economy_v0
env:
  max_cycles: 1000
  observation: compact
  observation_scaling: true
  multi_action: false
  planner_multi_action: true
  extra_components: []
  n_workers: 4
  labor:
    max_multiplier: 10.0
    pareto_param: 4.0
    mask_first_step: true
  tax:
    model: planner
    rates: null
    period: 2
    cutoffs:
    - 0.0
    - 50.0
    spacing: us_federal
    usd_scaling: 1000.0
    n_brackets: 5
    top_cutoff: 100.0
    rate_min: 0.0
    rate_max: 1.0
    rate_step: 0.05
    annealing: null
    rebate: true
    saez:
      weights: inverse_income
      elasticity: null
      memory: 500
      pooled: false
      first_pairs: []
      first_elasticity: 0.5
  utility:
    function: coin_minus_labor_cost
    eta: 0.23
    labor_cost: 0.06
    labor_exponent: 2.0
    warmup: 0.0
    warmup_method: decay
  welfare:
    function: inverse_income_utility
    mix: 0.0
    weights: production
seed: 0
threads: 1
device: cpu
n_worlds: 2
total_steps: 96
term_cond_max_episodes: null
term_cond_avg_score: null
evaluations: 4
evaluation_worlds: 2
evaluation_seed: 4294967296
checkpoint_seconds: 30.0
hidden:
- 4
map_encoder: flat
ordered_actions: true
stack_size: 1
n_steps: 2
num_episodes_between_training: null
exploration_type: categorical
e_greedy_value: 0.05
epsilon_steps: 10000
labor_ramp:
- 0.0
- 0.02
peaks: 2
precision: float32
fused: false
batch_size: 16
num_epochs: 1
lr: 0.1
discount_factor: 0.99
gae_lambda: 0.8
clip_range: 0.2
vf_coef: 10.0
loss_type: mean squared error
beta_entropy: 0.45
final_entropy_share: 0.5
planner:
  n_steps: 2
  batch_size: 256
  num_epochs: 1
  lr: 0.1
  beta_entropy: 0.3
  discount_factor: 0.9
  ordered_actions: true
  peaks: 1
tax_ramp:
- 0.04
- 0.12
lr_ramp:
- 0.2
- 0.7
planner_final_entropy_share: 0.1
