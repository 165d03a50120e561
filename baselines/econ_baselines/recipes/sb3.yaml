# The reference: SuperSuit and stock MaskablePPO.
# `econ train sb3` uses these values. Copy the file to change them.
learner: sb3
scenario: gather_trade_build_v0
env: {observation: compact}
n_worlds: 64
total_steps: 1_600_000
labor_ramp: [0.1, 0.6]
n_steps: 32
batch_size: 2048
num_epochs: 3
lr: 0.003
discount_factor: 0.99
gae_lambda: 0.8
clip_range: 0.2
vf_coef: 0.5
beta_entropy: 0.1
final_entropy_share: 0.3
masks: true
hidden: [64, 64]

scenarios:  # Values that apply only in one scenario.
  gather_trade_build_v0:
    env: {tax: none}
  one_step_economy_v0:
    env: {tax: none}
    n_worlds: 8
    n_steps: 2
    batch_size: 800
    total_steps: 16_000
    labor_ramp: [0, 0]
