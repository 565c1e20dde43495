"""The statistics behind RankPriorRegressor. `fit.py` names the steps in order."""

from rankqp.prior.fit import fit_prior

__all__ = ["fit_prior"]
