learner: sarsa
scenario: commons_v0
env:
  max_cycles: 10
  observation: compact
  observation_scaling: true
  multi_action: false
  planner_multi_action: true
  extra_components: []
  n_workers: 2
  layout:
    kind: map
    rows:
    - '.............'
    - '....WWWWW....'
    - ..WWWWWWWWW..
    - ..WWWWWWWWW..
    - .WWWW...WWWW.
    - .WWW.....WWW.
    - .WWW..@..WWW.
    - .WWW.....WWW.
    - .WWWW...WWWW.
    - ..WWWWWWWWW..
    - ..WWWWWWWWW..
    - '....WWWWW....'
    - '.............'
  period: 50
  fee: planner
  quota: planner
  vision:
    radius: 4
    whole_map: false
    planner_sees_map: false
  harvest:
    move_labor: 0.5
    collect_labor: 1.0
    skills: pareto
    price: 5.0
  stock:
    probability: 0.05
    halfwidth: 3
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
total_steps: 120
term_cond_max_episodes: null
term_cond_avg_score: null
evaluations: 4
evaluation_worlds: 2
evaluation_seed: 4294967296
checkpoint_seconds: 30.0
lr: null
lr_schedule: linear
final_lr_share: 0.0
discount_factor: 0.9
loss_type: mean squared error
batch_size: null
num_episodes_between_training: null
model: tile_coding
tile_coding:
  tilings: 2
  tiles: 3
  groups: null
  traces: replacing
  initial_weight: 0.0
mlp:
  hidden:
  - 32
exploration_type: e-greedy
temperature: 1.0
stack_size: 1
independent: true
labor_ramp:
- 0.0
- 0.0
initial_epsilon: 1.0
e_greedy_value: 0.1
epsilon_steps: 5000
evaluation_epsilon: 0.05
trace_decay: 0.7
num_epochs: 1
