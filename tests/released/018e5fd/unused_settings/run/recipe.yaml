learner: es_planner
scenario: one_step_economy_v0
env:
  max_cycles: 1000
  observation: structured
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
    eta: 0.5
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
n_worlds: 1
total_steps: 96
term_cond_max_episodes: null
term_cond_avg_score: null
evaluations: 4
evaluation_worlds: 2
evaluation_seed: 4294967296
checkpoint_seconds: 30.0
batch_size: 2
sigma: 0.2
lr: 0.03
schedule: linear
final_share: 0.03
optimizer: adam
max_to_keep: 2
correct_stale: true
synchronous: true
evaluators: 0
num_episodes_between_training: null
