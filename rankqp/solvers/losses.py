"""Each loss by name: its compiled form, the algorithms that minimise it, and what those need."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from rankqp._core.algorithm import Algorithm
from rankqp._core.constraint_generation import ConstraintGeneration
from rankqp._core.constraints import Constraints
from rankqp._core.gradient_descent import GradientDescent
from rankqp._core.hinge_dual import AllPairsHinge
from rankqp._core.hinge_path import HingePath
from rankqp._core.iterate import Iterate
from rankqp._core.multiplier_method import MultiplierMethod
from rankqp._core.proximal_hinge import ProximalHinge
from rankqp._core.quasi_newton import QuasiNewton
from rankqp._core.zero import ZeroLoss
from rankqp.losses import PAIR_LOSSES, LossBuilder


class Solver(NamedTuple):
    factored: Callable[[Iterate], Algorithm]
    matrix_free: Callable[[Iterate], Algorithm] | None = None  # None if it must whiten the problem
    lists_pairs: bool = False  # so its memory grows with their number
    takes_short_cuts: bool = False  # a start from a sample, and a trial without a factor
    max_iter: int = 10**7


class NamedLoss(NamedTuple):
    build: LossBuilder
    solvers: Mapping[str, Solver]
    is_smooth: bool = False
    is_constraint: bool = False  # so it is on or off, has no margin, and needs labels
    build_matrix_free: LossBuilder | None = None  # if another form is needed for that


NEWTON = Solver(QuasiNewton, QuasiNewton, takes_short_cuts=True)
LOSSES = {
    "hinge": NamedLoss(
        PAIR_LOSSES["hinge"],
        {
            "auto": Solver(HingePath, MultiplierMethod, takes_short_cuts=True),
            "active_set": Solver(AllPairsHinge, lists_pairs=True),
        },
        build_matrix_free=lambda lists, margin, _, team: ProximalHinge(lists, margin, team),
    ),
    "logistic": NamedLoss(
        PAIR_LOSSES["logistic"],
        {
            "auto": NEWTON,
            "gradient_descent": Solver(GradientDescent, GradientDescent, max_iter=10**5),
        },
        is_smooth=True,
    ),
    "listwise": NamedLoss(PAIR_LOSSES["listwise"], {"auto": NEWTON}, is_smooth=True),
    "hard": NamedLoss(
        lambda lists, *_: Constraints(lists),
        {
            "auto": Solver(partial(ConstraintGeneration, every_pair=False)),
            "active_set": Solver(partial(ConstraintGeneration, every_pair=True), lists_pairs=True),
        },
        is_constraint=True,
    ),
}
RIDGE = NamedLoss(lambda lists, *_: ZeroLoss(lists, 1), {"auto": NEWTON}, is_smooth=True)
