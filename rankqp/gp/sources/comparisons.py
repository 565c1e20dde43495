"""From a source's comparisons to a Gaussian observation of each row's latent score.

The likelihood is Thurstone's (1927). A list shows the order of its entries' performances, and a
performance is ρ · score + noise, with a reliability ρ for each judge.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri, softmax
from scipy.stats import rankdata

from rankqp._core.thurstone import Comparisons
from rankqp.gp.priors import Priors
from rankqp.gp.sources.scores import Scores
from rankqp.inputs.checks import Floats, Indices
from rankqp.ranking.tiers import TieredLists, run_bounds

RELIABILITIES = np.cos(np.pi * np.r_[0.0003, 0.002, 0.01, 0.04, np.arange(0.08, 0.93, 0.07)])
ROUNDS, RANKED_ROUNDS = 8, 3  # of the scores and then the judges; the first few fix the scale
ENTRY_VISITS, SWEEPS, TOLERANCE = 10**5, (3, 200), 1e-5  # a round's budget, and its limits
MOST_VOTES = 16.0  # that two rows' games can count for, beside those of a typical two
MOST_TYPICAL_VOTES = 1e4  # with far more, taking one vote out of a message would be all rounding


class Inferred(NamedTuple):
    scores: Scores
    judges: dict[Any, float]
    noise: float  # the variance with which a typical judge sees a latent score


def infer_scores(lists: TieredLists, n_rows: int, priors: Priors) -> Inferred:
    """Where no row is in two lists, the posterior is known: that of order statistics."""
    mean, variance, group = np.zeros(n_rows), np.ones(n_rows), np.zeros(n_rows, dtype=np.int64)
    reliability = np.zeros(max(len(lists.judge_ids), 1))
    is_plain = lists.pair_weight is None and lists.judge is None and lists.draws is None
    if len(lists.rows) and is_plain and np.bincount(lists.rows).max() == 1:
        mean[lists.rows], variance[lists.rows] = order_statistics(lists)
        group[lists.rows] = lists.list_id
    elif len(lists.rows):
        lists = _as_votes(_with_draws(lists))
        group = linked(lists.rows, lists.list_id, n_rows)
        mean, variance, reliability = _propagate(lists, group, priors)
    judges = dict(zip(lists.judge_ids, reliability.tolist(), strict=False))
    noise = 1 / np.mean(reliability**2).clip(0.1) - 1 if reliability.any() else priors.vote_noise
    return Inferred(Scores.from_posterior(mean, variance, group), judges, noise)


def linked(rows: Indices, sets: Indices, n_rows: int) -> Indices:
    """A number for each row, equal for rows that a chain of the sets connects."""
    size = n_rows + sets.max() + 1
    graph = coo_array((np.ones(len(rows)), (rows, n_rows + sets)), shape=(size, size))
    return connected_components(graph, directed=False)[1][:n_rows]


def normal_scores(values: Floats) -> Floats:
    return ndtri((rankdata(values) - 3 / 8) / (len(values) + 1 / 4))


def order_statistics(lists: TieredLists) -> tuple[Floats, Floats]:
    """Each entry's mean (Blom, 1958) and variance, if its list is a standard normal sample."""
    n = lists.per_entry(lists.sizes)
    share = (lists.per_entry(lists.bounds[1:]) - np.arange(len(n)) - 3 / 8) / (n + 1 / 4)
    mean = ndtri(share)
    variance = share * (1 - share) / (n + 1) * 2 * np.pi * np.exp(mean**2)
    # Within one list most of this only bends the scale: the k-th from an end owns about 2 / k.
    variance *= 1 - n / len(n) * np.maximum(1 - 2 / (n * share * (1 - share)), 0)
    tiers = run_bounds(lists.below)  # a tied entry is equally likely to have any of its places
    sizes = np.diff(tiers)
    tier_mean = np.repeat(np.add.reduceat(mean, tiers[:-1]) / sizes, sizes)
    spread = np.add.reduceat(variance + (mean - tier_mean) ** 2, tiers[:-1]) / sizes
    return tier_mean, np.repeat(spread, sizes)


def _with_draws(lists: TieredLists) -> TieredLists:
    """The draws, as lists of one tier after the others."""
    if (draws := lists.draws) is None:
        return lists
    weight = None if lists.pair_weight is None else np.r_[lists.pair_weight, draws.pair_weight]
    judge = None if lists.judge is None else np.r_[lists.judge, draws.judge]
    rows, n = np.r_[lists.rows, draws.rows], len(lists.rows)
    below, bounds = np.r_[lists.below, n + draws.below], np.r_[lists.bounds, n + draws.bounds[1:]]
    return TieredLists(rows, below, bounds, weight, judge, lists.judge_ids)


def _as_votes(lists: TieredLists) -> TieredLists:
    """A judge's copies of a pair as one pair, whose weight is a number of votes.

    The median pair given is one vote. A cap on the total of two rows keeps its outcomes' ratios.
    """
    if lists.sizes.max() > 2:
        return lists
    pairs = lists.rows.reshape(-1, 2)
    weight = np.ones(len(pairs)) if lists.pair_weight is None else lists.pair_weight
    votes = np.minimum(weight, 1e100 * np.median(weight)) / np.median(weight)
    match = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)[1].ravel()
    totals = np.bincount(match, votes)
    most = MOST_VOTES * np.clip(np.median(totals), 1, MOST_TYPICAL_VOTES)
    votes *= (most / np.maximum(totals, most))[match]
    judge = np.zeros(len(pairs), np.int64) if lists.judge is None else lists.judge
    below = (lists.below - lists.per_entry(lists.bounds[:-1])).reshape(-1, 2)
    keys = np.c_[pairs, judge, below]
    _, first, pair = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    kept, bounds = np.sort(first), lists.bounds[: len(first) + 1]
    return replace(
        lists,
        rows=pairs[kept].ravel(),
        below=(below[kept] + bounds[:-1, None]).ravel(),
        bounds=bounds,
        pair_weight=np.bincount(pair.ravel(), votes)[np.argsort(first)].astype(float),
        judge=judge[kept],
    )


def _propagate(lists: TieredLists, group: Indices, priors: Priors) -> tuple[Floats, Floats, Floats]:
    """The scores' means and variances, and the judges' reliabilities. Unnamed judges are one."""
    judge = np.zeros(len(lists.sizes), np.int64) if lists.judge is None else lists.judge
    n_judges, compared = max(len(lists.judge_ids), 1), np.unique(lists.rows)
    comparisons = factor_graph(lists, n_rows := len(group))
    n_sweeps = int(np.clip(ENTRY_VISITS // len(lists.rows), *SWEEPS))
    belief = softmax(2 * RELIABILITIES)
    prior, reliability = belief, np.full(n_judges, RELIABILITIES[1])
    active = np.bincount(judge, minlength=n_judges) > 0
    # Scores fit the votes that made them too well, so pairs are judged held out. But only a cycle
    # can test a vote: a chain's links, held out, would all look wrong.
    on_cycles = 1 - (len(compared) - 1) / len(lists.sizes)
    held_out = (lists.sizes.max() == 2) * (1 - min(1 - on_cycles, 1) ** 4)
    for repeat in range(ROUNDS):
        comparisons.propagate(reliability[judge], n_sweeps, TOLERANCE)
        _standardise(comparisons, group, compared)
        # Judges are assessed by the scores' ranks. Cycles draw the scores themselves together,
        # which would hide the contradictions.
        places = np.zeros(n_rows)
        places[compared] = normal_scores(comparisons.moments()[0][compared].round(9))
        fit = comparisons.judge_likelihoods(places, lists.below, judge, n_judges, RELIABILITIES)
        if held_out and repeat >= RANKED_ROUNDS:
            fit += held_out * (
                comparisons.held_out_likelihoods(judge, n_judges, RELIABILITIES) - fit
            )
        posterior = softmax(fit + np.log(prior), axis=1)
        reliability = np.einsum("ij,j", posterior, RELIABILITIES)
        if active.sum() == 1:  # a lone judge has no one to oppose
            reliability = np.abs(reliability)
        prior = posterior[active].sum(axis=0) + priors.judge_votes * belief  # empirical Bayes
        prior /= prior.sum()
    comparisons.propagate(reliability[judge], n_sweeps, TOLERANCE)
    for _ in range(2):  # the variances move with the scale
        _standardise(comparisons, group, compared)
    return *comparisons.moments(), reliability


def _standardise(comparisons: Comparisons, group: Indices, compared: Indices) -> None:
    """Only the prior fixes the scores' level and scale, and beside many votes it acts too slowly.

    So they are set directly, as in parameter expansion (Liu, Rubin and Wu, 1998).
    """
    mean, variance = comparisons.moments()
    gain = np.bincount(group, 1 - variance).clip(1e-6)  # votes that say nothing set no level
    offset = (np.bincount(group, mean) / gain)[group]
    explained = np.sum((mean - offset * (1 - variance))[compared] ** 2)
    expected = np.sum(1 - variance[compared])
    comparisons.move(offset, np.sqrt((explained + 1e-12) / max(expected, 1e-12)))


def factor_graph(lists: TieredLists, n_rows: int) -> Comparisons:
    """Two tiers meet at a pivot: an entry that is a tier by itself, or else a cut point."""
    tiers, entries = run_bounds(lists.below), np.arange(len(lists.rows))
    sizes = np.diff(tiers)
    tier = np.repeat(np.arange(len(sizes)), sizes)
    goes_on = ~np.isin(tiers[1:], lists.bounds)  # per tier: whether one follows in its list
    has_cut = goes_on & (sizes > 1) & (np.roll(sizes, -1) > 1)
    pivot = np.where(has_cut, len(entries) + np.cumsum(has_cut) - 1, tiers[1:] - (sizes == 1))
    over = entries[goes_on[tier] & (pivot[tier] != entries)]
    under = entries[goes_on[tier - 1] & (pivot[tier - 1] != entries)]
    order = np.argsort(np.r_[2 * tier[over], 2 * tier[under] - 1], kind="stable")
    upper, lower = np.r_[over, pivot[tier[under] - 1]], np.r_[pivot[tier[over]], under]
    # A draw's entries meet at a cut point of its own.
    is_draw = lists.below[lists.bounds[:-1]] == lists.bounds[1:]
    drawn, first_draw = entries[lists.per_entry(is_draw)], int(np.sum(~is_draw))
    cuts = len(entries) + has_cut.sum() + lists.list_id[drawn] - first_draw
    edges = lists.list_id[np.r_[np.r_[over, under][order], drawn]]
    votes = np.ones(len(lists.sizes)) if lists.pair_weight is None else lists.pair_weight
    # The margin at which two random rows would draw as often as these did.
    comparisons = votes * (lists.sizes - 1)
    margin = np.sqrt(2) * ndtri(0.5 + comparisons[is_draw].sum() / (2 * comparisons.sum() + 2))
    return Comparisons(
        lists.rows,
        lists.bounds,
        votes,
        np.r_[upper[order], drawn],
        np.r_[lower[order], cuts],
        np.searchsorted(edges, np.arange(len(lists.bounds))),
        n_rows,
        first_draw,
        margin,
    )
