"""What a solve returns, and the one warning for a solve that fell short."""

from dataclasses import dataclass
from typing import Literal

from rankqp.caller import warn_caller
from rankqp.exceptions import NotConvergedWarning
from rankqp.inputs.checks import Floats


@dataclass(frozen=True, eq=False)
class Solution:
    """The result of `solve`.

    Attributes:
        coef: The weights w.
        objective: J(coef), over all pairs.
        gap: A bound on (objective − optimum) / objective, from a feasible dual point.
        converged: Whether gap ≤ tol.
        n_iter: Newton, gradient and active-set steps, in all.
        status: "optimal"; "max_iter"; or "stalled", when rounding stopped progress.
        multipliers: With solver="active_set", Θ in pair order. Otherwise None.
    """

    coef: Floats
    objective: float
    gap: float
    converged: bool
    n_iter: int
    status: Literal["optimal", "max_iter", "stalled"]
    multipliers: Floats | None = None


def warn_not_converged(what: str, gap: float, tol: float, out_of_steps: bool) -> None:
    advice = (
        "Raise max_iter."
        if out_of_steps
        else "Rounding stopped progress: raise alpha, margin or tol, or lower rank_weight."
    )
    message = f"{what} did not converge: the gap is {gap:.1e}, and tol is {tol:g}. {advice}"
    warn_caller(message, NotConvergedWarning)
