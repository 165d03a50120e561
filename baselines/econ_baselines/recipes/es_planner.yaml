learner: es_planner
