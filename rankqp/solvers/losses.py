"""Each loss by name: its compiled form, and the algorithms that minimise it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from rankqp._core.algorithm import Algorithm
from rankqp._core.constraint_generation import ConstraintGeneration
from rankqp._core.constraints import Constraints
from rankqp._core.gradient_descent import GradientDescent
from rankqp._core.hinge_dual import AllPairsHinge
from rankqp._core.hinge_path import HingePath
from rankqp._core.iterate import Iterate
from rankqp._core.lists import Lists
from rankqp._core.loss import Loss
from rankqp._core.multiplier_method import MultiplierMethod
from rankqp._core.proximal_hinge import ProximalHinge
from rankqp._core.quasi_newton import QuasiNewton
from rankqp.losses import PAIR_LOSSES


class NamedLoss(NamedTuple):
    build: Callable[[Lists, float, str], Loss]  # from the lists, the margin and the weighting
    solvers: Mapping[str, Callable[[Iterate, int], Algorithm]]  # from the iterate and max_iter
    is_smooth: bool = False


LOSSES = {
    "hinge": NamedLoss(
        PAIR_LOSSES["hinge"],
        {"auto": HingePath, "active_set": AllPairsHinge},
    ),
    "logistic": NamedLoss(
        PAIR_LOSSES["logistic"],
        {"auto": QuasiNewton, "gradient_descent": GradientDescent},
        is_smooth=True,
    ),
    "listwise": NamedLoss(
        PAIR_LOSSES["listwise"],
        {"auto": QuasiNewton},
        is_smooth=True,
    ),
    "hard": NamedLoss(
        lambda lists, *_: Constraints(lists),
        {
            "auto": lambda iterate, steps: ConstraintGeneration(iterate, steps, every_pair=False),
            "active_set": lambda iterate, steps: ConstraintGeneration(
                iterate, steps, every_pair=True
            ),
        },
    ),
}

MATRIX_FREE_LOSSES = LOSSES | {
    "hinge": NamedLoss(
        lambda lists, margin, _: ProximalHinge(lists, margin), {"auto": MultiplierMethod}
    )
}
