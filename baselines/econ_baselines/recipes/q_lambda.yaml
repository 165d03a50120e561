learner: q_lambda
