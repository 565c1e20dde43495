"""Exact, fast regression from a few measurements plus a ranking."""

from rankqp.pairwise import pair_matrix, pairwise_loss
from rankqp.ranking import Ranking
from rankqp.solvers import Solution, solve

__version__ = "0.1.0"
