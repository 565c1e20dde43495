"""Exact minimisation of the labels' ridge loss plus a pair loss."""

from rankqp.solvers.solution import Solution
from rankqp.solvers.solve import solve

__all__ = ["Solution", "solve"]
