learner: q_lambda
scenario: CartPole-v1
env:
  max_episode_steps: 20
  options: {}
seed: 0
threads: 1
device: cpu
n_worlds: 2
total_steps: 400
term_cond_max_episodes: null
term_cond_avg_score: null
evaluations: 4
evaluation_worlds: 2
evaluation_seed: 4294967296
checkpoint_seconds: 30.0
lr: null
lr_schedule: linear
final_lr_share: 0.0
discount_factor: 0.99
loss_type: mean squared error
batch_size: null
num_episodes_between_training: null
model: mlp
tile_coding:
  tilings: 8
  tiles: 8
  groups: null
  traces: replacing
  initial_weight: 0.0
mlp:
  hidden:
  - 32
exploration_type: e-greedy
temperature: 1.0
stack_size: 2
independent: true
labor_ramp:
- 0.0
- 0.0
initial_epsilon: 1.0
e_greedy_value: 0.05
epsilon_steps: 10000
evaluation_epsilon: 0.0
trace_decay: 0.9
num_epochs: 1
