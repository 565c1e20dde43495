"""The probability model behind RankPriorRegressor. docs/prior.md states it; start at fit.py."""
