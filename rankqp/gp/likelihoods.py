"""How the labels observe s · t ~ N(h, P⁻¹), where t is a linked label and s an unknown scale.

A likelihood names some labels that it treats specially. It gets t, h and those labels' indicator
vectors, whitened so that dot products are forms in P, and gives the forms that the evidence needs.
"""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

import numpy as np

from rankqp._core.censoring import impute
from rankqp.gp.hyperpriors import PRIORS
from rankqp.gp.points import median_deviation
from rankqp.inputs.checks import Floats, Indices

SIGNS = np.array([1.0, -1.0])  # the index may be upside down
SWEEPS, TOLERANCE = 30, 0.03  # of imputation; the tolerance is in standard deviations


class Labels(NamedTuple):
    rows: Indices
    y: Floats
    side: Any  # 1 where y is a lower bound, −1 an upper bound, and 0 a measurement
    supported: Any = False  # whether the ranking vouches for a far label

    def take(self, which: Any) -> Labels:
        return Labels(
            self.rows[which],
            self.y[which],
            self.side[which],
            np.broadcast_to(self.supported, len(self.y))[which],
        )


class Forms(NamedTuple):
    """All but the last broadcast to [case, sign, setting, link]."""

    tt: Floats
    th: Floats
    hh: Floats
    dof: Any
    log_factor: Floats
    moves: Floats  # [sign, setting, link, special label]: from its given value to its imputed one
    undecided: Floats  # the same: the share of its variance that its bound leaves

    def scale(self) -> Floats:
        """The most probable s, whose logarithm has a flat prior."""
        return _scale(self.tt, self.th, self.dof)

    def log_evidence(self) -> Floats:
        """Less the determinant. log s is integrated out by Laplace's method."""
        s = self.scale()
        misfit, curvature = (self.tt * s - 2 * self.th) * s + self.hh, self.tt * s * s + self.dof
        return self.dof * np.log(s) - (misfit + np.log(curvature)) / 2 + self.log_factor


class Likelihood(Protocol):
    @property
    def labels(self) -> Labels: ...

    @property
    def special(self) -> Indices: ...

    def forms(self, t: Floats, h: Floats, indicators: Floats, log_slopes: Floats) -> Forms:
        """The first three are [setting, direction, ·], and the last is [label, link]."""


class Contaminated(NamedTuple):
    """A label is wild with a small probability (Box and Tiao, 1968). In case k, the first k of
    the suspects are: they say nothing about the rest. With no suspects it is plain Gaussian."""

    labels: Labels
    special: Indices

    def forms(self, t: Floats, h: Floats, indicators: Floats, log_slopes: Floats) -> Forms:
        y, log_factor = self.labels.y, np.tile(log_slopes.sum(axis=0), (len(t), 1))
        width = PRIORS.wild_scale * (median_deviation(y) or 1.0)
        cases = [(_dots(t, t), _dots(t, h), _dots(h, h), log_factor)]
        for k, label in enumerate(self.special):  # integrating a label out projects it away
            norm = np.linalg.norm(indicators[:, :, [k]], axis=1, keepdims=True)
            unit = indicators[:, :, [k]] / norm
            t, h, indicators = (v - unit * _dots(unit, v)[:, None] for v in (t, h, indicators))
            cauchy = -np.log(np.pi * width) - 2 * np.log(
                np.hypot(1, (y[label] - np.median(y)) / width)
            )
            wild = np.log(PRIORS.wild * np.sqrt(2 * np.pi) / norm[:, 0]) + cauchy
            log_factor = log_factor + wild - log_slopes[label]
            cases.append((_dots(t, t), _dots(t, h), _dots(h, h), log_factor))
        tt, th, hh, log_factor = np.array(cases).swapaxes(0, 1)[:, :, None]
        dof = len(y) - 1 - np.arange(len(cases))[:, None, None, None]
        none = np.zeros((2, *tt.shape[2:], len(self.special)))
        return Forms(tt + 1e-200, SIGNS[:, None, None] * th, hh, dof, log_factor, none, none)


class Censored(NamedTuple):
    """Some labels are only bounds (Tobin, 1958). Their values are inferred by mean field, and
    the evidence is its lower bound."""

    labels: Labels

    @property
    def special(self) -> Indices:
        return np.flatnonzero(self.labels.side)

    def forms(self, t: Floats, h: Floats, indicators: Floats, log_slopes: Floats) -> Forms:
        side, dof = self.labels.side[self.special].astype(float), len(self.labels.y) - 1
        tt, th = _dots(t, t), _dots(t, h)
        solved = []
        for k, columns in enumerate(indicators):
            precision, pull_t, pull_h = columns.T @ columns, t[k].T @ columns, h[k].T @ columns
            # Start from what the measurements alone predict. From the bounds, it would crawl.
            ridged = precision + 1e-9 * np.diag(precision.diagonal())
            free_t, free_h = np.split(np.linalg.solve(ridged, np.vstack([pull_t, pull_h]).T).T, 2)
            own_tt = np.maximum(tt[k] - np.sum(pull_t * free_t, axis=1), 1e-6 * tt[k])
            own_th = th[k] - np.sum(pull_t * free_h, axis=1)
            for sign in SIGNS:  # the sign that the labels speak against needs only a rough bound
                scale = _scale(own_tt, sign * own_th, max(dof - len(side), 1))
                start = side * np.maximum(side * (sign * free_h / scale[:, None] - free_t), 0)
                stop = SWEEPS if sign * th[k].sum() >= 0 else SWEEPS // 10, TOLERANCE
                forms = pull_t, sign * pull_h, tt[k], sign * th[k]
                solved.append(
                    impute(precision, side, np.ascontiguousarray(start), *forms, dof, *stop)
                )
        moves, undecided, tt, th, entropy = (
            np.array([each[0::2], each[1::2]]) for each in zip(*solved, strict=True)
        )
        log_factor = entropy + log_slopes[self.labels.side == 0].sum(axis=0)
        return Forms(tt[None], th[None], _dots(h, h), dof, log_factor, moves, undecided)


def _scale(tt: Floats, th: Floats, dof: Any) -> Floats:
    root = np.sqrt(th**2 + 4 * dof * tt) + np.abs(th)  # each sign has a form that does not cancel
    return np.where(th > 0, root / (2 * tt), 2 * dof / root)


def _dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("sdv,sdv->sv", *np.broadcast_arrays(a, b))
