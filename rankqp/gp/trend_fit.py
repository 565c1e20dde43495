"""Fits a source's trend. No label is used here: the source has far more rows to learn from."""

import numpy as np

from rankqp.gp import nystrom
from rankqp.gp.kernels import Kernel, Separation
from rankqp.gp.points import Points
from rankqp.gp.replicates import without_copies
from rankqp.gp.scores import Scores
from rankqp.gp.trend import Trend
from rankqp.gp.tuning import OFFSET_VARIANCE, Tuned, tune
from rankqp.inputs.checks import Indices

MAX_CENTRES = 512  # time grows as its square, and so does a saved model
MAX_ROWS = 20_000  # by then the centres limit the error


def fit_trend(points: Points, scores: Scores) -> tuple[Trend, Scores, float]:
    """The trend; the scores less their groups' offsets; and the log Bayes factor of any trend."""
    scored = np.flatnonzero(scores.precision)
    rows = scored[points[scored].sample(MAX_ROWS, scores.value[scored])]
    rows = rows[without_copies(points[rows], scores.value[rows])]
    few = points[rows].sample(MAX_CENTRES, scores.value[rows])
    value, precision, group = scores.take(rows[few])
    known = OFFSET_VARIANCE * (group[:, None] == group) + np.diag(1 / precision)
    tuned, log_bayes_factor = tune(points[rows[few]], value, known)
    trend = _condition(tuned, points[rows], scores.take(rows), few)
    if not np.ptp(scores.group[scored]):
        return trend, scores, log_bayes_factor
    fitted = [
        trend.rows(points[rows], scores.take(rows), are_new=False).trend for rows in points.blocks()
    ]
    weight = scores.precision / (1 + trend.residual * scores.precision)
    level = np.concatenate(fitted)
    residual = scores.centred((scores.value - level)[:, None], weight)[:, 0]
    return trend, scores._replace(value=level + residual), log_bayes_factor


def _condition(tuned: Tuned, points: Points, scores: Scores, few: Indices) -> Trend:
    (kernel, shared, own), centres = tuned, points[few]
    replicates = Kernel.replicates(points).scaled(shared)

    separation = Separation(points, centres)
    smooth = kernel(separation)
    cross = smooth + replicates(separation)
    whitening = nystrom.whitening(cross[few])
    features = cross @ whitening
    # What the centres cannot express joins the residual.
    captured = np.vdot(features, features) / len(features)
    own += max(kernel.variance + replicates.variance - captured, 0)
    weight = 1 / (own + 1 / scores.precision)
    design = scores.centred(np.c_[features, scores.value], weight)
    design *= np.sqrt(weight)[:, None]
    covariance = nystrom.weight_covariance(design[:, :-1])
    coef = whitening @ (covariance @ (design[:, -1] @ design[:, :-1]))
    reduction, level = nystrom.reduction(whitening, covariance), smooth[few].mean(axis=0)
    anchor = 1 / len(few) - reduction @ level
    return Trend(
        kernel,
        centres,
        coef,
        reduction,
        anchor,
        anchor_variance=anchor @ level,
        offset=np.average(scores.value - smooth @ coef, weights=weight),
        residual=own + replicates.variance,
        leverage=(len(covariance) - np.trace(covariance)) / len(points),
    )
