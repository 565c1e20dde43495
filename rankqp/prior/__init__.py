"""The statistics behind RankPriorRegressor. `fit.py` names the steps, and each has a file."""

from rankqp.prior.fit import fit_prior

__all__ = ["fit_prior"]
