"""The whole fit: scores, then trends, then accounts of the labels, then their average."""

from dataclasses import dataclass

import numpy as np

from rankqp.inputs.checks import Floats
from rankqp.models.mixture import MixtureModel
from rankqp.prior import report
from rankqp.prior.averaging import average, constant, mixture
from rankqp.prior.kernels import Space
from rankqp.prior.labels import Labels
from rankqp.prior.reconciling import from_lists
from rankqp.prior.threads import one_blas_thread
from rankqp.prior.transduction import Transduction, transduce
from rankqp.prior.trust import following, labels_alone, rivals
from rankqp.ranking import Sources
from rankqp.scaling import mean_and_spread


@dataclass(frozen=True, eq=False)
class Fit:
    model: MixtureModel
    transduction: Transduction
    report: report.Report


def fit_prior(X: Floats, y: Floats, ranking: Sources, feature_names: list[str]) -> Fit:
    """Fit checked data, with y NaN where unmeasured."""
    labelled = np.flatnonzero(~np.isnan(y))
    if len(labelled) < 2:
        raise ValueError(
            "a ranking fixes neither the level nor the scale of y, so at least 2 labels are "
            "needed, and 10 or more are advisable; y has 1 sample with a label"
        )
    space = Space.of(X, np.flatnonzero(~np.isnan(y) | ranking.is_ranked()))
    findings = dict.fromkeys(ranking.lists, report.Finding("no evidence", 0.0, 0.0))
    if not mean_and_spread(y[labelled])[1]:
        model = constant(y[labelled[0]], X.shape[1], feature_names)
        return Fit(model, transduce(space, model, [], np.zeros(1)), report.Report(findings))

    labels = Labels.of(space, labelled, y[labelled])
    with one_blas_thread():
        scores = {name: from_lists(s) for name, s in ranking.lists.items() if len(s.rows)}
        alone = labels_alone(space, labels)
        singles = {
            name: following(space, labels, source, {name: 1.0})
            for name, source in scores.items()
            if source.value.any()  # a cycle orders nothing
        }
        components, warp = average(rivals(space, labels, singles, alone))
        model = mixture(space, labels, components, warp, feature_names)
        transduction = transduce(space, model, components, labels.warps.targets[:, warp])

    for name, single in singles.items():
        findings[name] = report.Finding(
            report.verdict(*single.directions(alone)),
            float(sum(part.weight * part.hypothesis.shares.get(name, 0) for part in components)),
            report.agreement(ranking.lists[name], transduction.from_features),
        )
        report.warn(name, findings[name], report.labelled_end(scores[name], labelled))
    return Fit(model, transduction, report.Report(findings))
