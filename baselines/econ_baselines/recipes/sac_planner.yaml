learner: sac_planner
