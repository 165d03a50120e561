# Evolution strategies for a tax schedule.
# `econ train es_planner` uses these values. Copy the file to change them.
learner: es_planner
scenario: one_step_economy_v0
n_worlds: 1
total_steps: 20_000
batch_size: 8
sigma: 0.2
lr: 0.015
schedule: linear
final_share: 0.03
optimizer: adam
max_to_keep: 40
correct_stale: true
synchronous: false
evaluators: 2
