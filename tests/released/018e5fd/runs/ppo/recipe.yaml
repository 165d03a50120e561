learner: ppo
scenario: gather_trade_build_v0
env:
  max_cycles: 12
  observation: compact
  observation_scaling: true
  multi_action: false
  planner_multi_action: true
  extra_components: []
  n_workers: 4
  max_arrivals: 0
  max_workers: null
  layout:
    kind: map
    rows:
    - ..WW..W.....@....W...W...
    - .WW.WW......@...W.WW.....
    - '...WW.W.....@.....W..W...'
    - ..W.........@.......W.W..
    - .S.S........@............
    - S.S......................
    - ..S.S....................
    - .S.......................
    - S........................
    - '............@............'
    - '............@............'
    - '............@............'
    - '@@@@@....@@@@@@@....@@@@@'
    - '............@............'
    - S.S.........@............
    - .S..S.......@............
    - ..SS.....................
    - S........................
    - ..S......................
    - .S.S.....................
    - S...........@............
    - '............@............'
    - .S..........@............
    - '............@............'
    - '............@............'
  spare_sources: 32
  start: auto
  starting_coin: 0.0
  vision:
    radius: 5
    whole_map: false
    planner_sees_map: false
  build:
    payment: 10.0
    max_multiplier: 3.0
    skills: pareto
    labor: 10.0
    recipe:
      Stone: 1
      Wood: 1
    landmark: House
  auction:
    max_price: 10
    order_labor: 0.25
    order_duration: 50
    max_orders: 5
  gather:
    move_labor: 1.0
    collect_labor: 1.0
    skills: pareto
  tax:
    model: planner
    rates: null
    period: 4
    cutoffs: null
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
  redistribution: false
  wealth_tax: null
  government: null
  order:
  - build
  - auction
  - gather
  - tax
  - redistribution
  - wealth_tax
  - government
  regrowth:
    probability: 0.01
    halfwidth: 0
    max_units: 1
    goods: {}
  utility:
    function: isoelastic
    eta: 0.23
    labor_cost: 0.21
    labor_exponent: 2.0
    warmup: 0.0
    warmup_method: decay
  welfare:
    function: equality_times_productivity
    mix: 0.0
    weights: wealth
seed: 0
threads: 1
device: cpu
n_worlds: 2
total_steps: 192
term_cond_max_episodes: null
term_cond_avg_score: null
evaluations: 4
evaluation_worlds: 2
evaluation_seed: 4294967296
checkpoint_seconds: 30.0
hidden:
- 4
map_encoder: flat
ordered_actions: false
stack_size: 2
n_steps: 8
num_episodes_between_training: null
exploration_type: categorical
e_greedy_value: 0.05
epsilon_steps: 10000
labor_ramp:
- 0.05
- 0.4
peaks: 1
precision: float32
fused: false
batch_size: 16
num_epochs: 1
lr: 0.1
discount_factor: 0.99
gae_lambda: 0.8
clip_range: 0.2
vf_coef: 0.5
loss_type: mean squared error
beta_entropy: 0.1
final_entropy_share: 0.3
planner:
  n_steps: 8
  batch_size: 256
  num_epochs: 4
  lr: 0.1
  beta_entropy: 0.01
  discount_factor: 0.9
  ordered_actions: false
  peaks: 1
