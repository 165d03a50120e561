learner: reinforce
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
lr: 0.1
lr_schedule: linear
final_lr_share: 0.0
discount_factor: 0.99
loss_type: mean squared error
batch_size: 40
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
exploration_type: categorical
temperature: 1.0
stack_size: 1
independent: true
labor_ramp:
- 0.0
- 0.0
baseline: value
normalize_advantages: true
beta_entropy: 0.0
optimizer: adam
max_grad_norm: null
weight_decay: 0.0
initial_std: 0.5
