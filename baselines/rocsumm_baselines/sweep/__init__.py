"""Learning curves: train recipes at several budgets and seeds."""
