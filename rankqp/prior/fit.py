"""The whole fit: scores, then trends, then accounts of the labels, then their average."""

from dataclasses import dataclass

import numpy as np

from rankqp._checks import Floats
from rankqp.models.mixture import MixtureModel
from rankqp.prior import report
from rankqp.prior.accounts import Labels, unrelated
from rankqp.prior.averaging import Transduction, average, constant
from rankqp.prior.kernels import Space, bases
from rankqp.prior.numerics import log_sum
from rankqp.prior.scores import from_lists
from rankqp.prior.trust import Hypothesis, following, pools
from rankqp.prior.warp import Warps
from rankqp.ranking import Ranking
from rankqp.scaling import mean_and_spread


@dataclass(frozen=True, eq=False)
class Fit:
    model: MixtureModel
    transduction: Transduction
    report: report.Report


def fit_prior(X: Floats, y: Floats, ranking: Ranking, feature_names: list[str]) -> Fit:
    """Fit checked data, with y NaN where unmeasured."""
    labelled = np.flatnonzero(~np.isnan(y))
    if len(labelled) < 2:
        raise ValueError(
            "a ranking fixes neither the level nor the scale of y, so at least 2 labels are "
            "needed, and 10 or more are advisable; y has 1 sample with a label"
        )
    if not mean_and_spread(y[labelled])[1]:
        nothing = dict.fromkeys(ranking._sources, report.Finding("no evidence", 0.0, 0.0))
        return Fit(*constant(X, float(y[labelled[0]]), feature_names), report.Report(nothing))

    space = Space.of(X, np.flatnonzero(~np.isnan(y) | ranking._is_ranked()))
    labels = Labels(labelled, Warps.of(y[labelled]))
    labels_alone = _labels_alone(space, labels)
    scores = {name: from_lists(s) for name, s in ranking._sources.items() if len(s.rows)}
    singles = {
        name: following(space, labels, source, {name: 1.0})
        for name, source in scores.items()
        if source.value.any()  # a cycle orders nothing
    }
    hypotheses = [labels_alone, *singles.values(), *pools(space, labels, singles, labels_alone)]
    model, transduction, weights = average(space, labels, hypotheses, feature_names)

    findings = {}
    for name, lists in ranking._sources.items():
        forwards, backwards = singles[name].directions(labels_alone) if name in singles else (0, 0)
        weight = float(weights @ [hypothesis.shares.get(name, 0.0) for hypothesis in hypotheses])
        agreement = report.agreement(lists, transduction.from_features)
        findings[name] = report.finding(forwards, backwards, weight, agreement)
        end = report.labelled_end(scores[name], labelled) if name in singles else None
        report.warn(name, findings[name], end)
    return Fit(model, transduction, report.Report(findings))


def _labels_alone(space: Space, labels: Labels) -> Hypothesis:
    centers = space.centers(labels.rows, labels.rows)
    accounts, priors = zip(
        *(unrelated(space, labels, b) for b in bases(space, centers)), strict=True
    )
    return Hypothesis(None, {}, list(accounts), -log_sum(priors))
