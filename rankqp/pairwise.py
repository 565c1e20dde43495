"""The pair term on its own: its value and derivatives, and the matrix Ψ."""

from typing import Literal, overload

from numpy.typing import ArrayLike

from rankqp.inputs import checks, frames
from rankqp.inputs.checks import Floats
from rankqp.losses import PAIR_LOSSES, SMOOTH_LOSSES
from rankqp.ranking import Ranking, aligned_sources


@overload
def pairwise_loss(
    scores: ArrayLike,
    ranking: Ranking | ArrayLike,
    *,
    loss: str,
    margin: float = ...,
    weighting: str = ...,
    hessian: Literal[False] = ...,
) -> tuple[float, Floats]: ...
@overload
def pairwise_loss(
    scores: ArrayLike,
    ranking: Ranking | ArrayLike,
    *,
    loss: str,
    margin: float = ...,
    weighting: str = ...,
    hessian: Literal[True],
) -> tuple[float, Floats, Floats]: ...
def pairwise_loss(
    scores: ArrayLike,
    ranking: Ranking | ArrayLike,
    *,
    loss: str,
    margin: float = 1.0,
    weighting: str = "uniform",
    hessian: bool = False,
) -> tuple[float, Floats] | tuple[float, Floats, Floats]:
    """Σ c_ab · ℓ((f_a − f_b) / margin) over all pairs, and its gradient in the scores f.

    `loss` is "hinge", ℓ(t) = max(0, 1 − t), or "logistic", ℓ(t) = log(1 + e^−t); or it is
    "listwise", the Plackett–Luce loss of each item against all those below it. For the last two,
    `hessian=True` adds the Hessian's diagonal. No pair is listed: a list of p items costs
    O(p log p) at most. `weighting` sets c_ab, as for `solve`.
    """
    checks.one_of(loss, "loss", PAIR_LOSSES)
    margin = checks.positive(margin, "margin")
    frames.same_row_order(scores=scores, ranking=ranking)
    scores = checks.reals(scores, "scores")
    lists = aligned_sources(ranking, len(scores), "scores").compiled(weighting)
    if hessian and loss not in SMOOTH_LOSSES:
        raise ValueError("hessian=True needs a smooth loss: the hinge has no curvature")
    return PAIR_LOSSES[loss](lists, margin, weighting, None).at(scores, hessian)


def pair_matrix(Phi: ArrayLike, ranking: Ranking | ArrayLike) -> Floats:
    """Ψ, with the row Phi[a] − Phi[b] for each pair, in the order of `ranking.pairs()`."""
    frames.same_row_order(Phi=Phi, ranking=ranking)
    Phi = checks.reals(Phi, "Phi", 2)
    lists = aligned_sources(ranking, len(Phi), "Phi").compiled("uniform")
    checks.within_memory(
        8 * lists.n_pairs * Phi.shape[1],
        f"the pair matrix of {lists.n_pairs:,} pairs × {Phi.shape[1]} columns",
        "solve and pairwise_loss use all the pairs without forming it.",
    )
    return lists.pair_matrix(Phi)
