learner: linear_learner:LinearRecipe
scenario: commons_v0
