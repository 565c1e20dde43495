"""What a solve returns, and the one warning for a solve that fell short."""

from dataclasses import dataclass
from typing import Literal

from rankqp.caller import warn_caller
from rankqp.exceptions import NotConvergedWarning
from rankqp.inputs.checks import Floats

ADVICE = {
    "max_iter": "Raise max_iter.",
    "max_time": "Raise max_time.",
    "stalled": "Rounding stopped progress: raise alpha, margin or tol, or lower rank_weight.",
}


@dataclass(frozen=True, eq=False)
class Solution:
    """The result of `solve`.

    Attributes:
        coef: The weights w.
        objective: J(coef), over all pairs.
        gap: A bound on (objective − optimum) / objective, from a feasible dual point.
        converged: Whether gap ≤ tol.
        n_iter: Newton, gradient and active-set steps, in all.
        status: "optimal"; "max_iter" or "max_time"; "stalled", when rounding stopped progress;
            "stopped", by the callback; or, within the callback, "running".
        multipliers: With solver="active_set", Θ in pair order. Otherwise None.
    """

    coef: Floats
    objective: float
    gap: float
    converged: bool
    n_iter: int
    status: Literal["optimal", "max_iter", "max_time", "stalled", "stopped", "running"]
    multipliers: Floats | None = None


def warn_not_converged(what: str, gap: float, tol: float, status: str) -> None:
    message = f"{what} did not converge: the gap is {gap:.1e}, and tol is {tol:g}. {ADVICE[status]}"
    warn_caller(message, NotConvergedWarning)
