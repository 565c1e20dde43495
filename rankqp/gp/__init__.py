"""The probability model behind RankPriorRegressor. docs/model.md states it; start at fit.py."""
