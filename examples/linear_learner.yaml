learner: linear_learner:LinearRecipe
scenario: commons_v0
partners: {planner: idle}  # This learner picks one action, and a planner has several heads.
n_worlds: 32
total_steps: 200_000
