"""Mean-field inference for the entries of a Gaussian vector that are known only by a bound."""

import numpy as np

from libc.math cimport M_PI, log, sqrt

from rankqp._core.interrupt cimport check_interrupt
from rankqp._core.truncation cimport Truncated, above, log_normal_cdf


def impute(const double[:, ::1] precision, const double[::1] side, const double[:, ::1] start,
           const double[:, ::1] pull_t, const double[:, ::1] pull_h, const double[::1] tPt,
           const double[::1] tPh, double dof, Py_ssize_t n_sweeps, double tolerance):
    """Coordinate ascent on the evidence's lower bound, for several problems s · t ~ N(h, P⁻¹).

    `precision` is the censored entries' block of P, and `side` is 1 for a lower bound and −1 for an
    upper. The rest have a row for each problem, and are taken with t at its bounds: `pull_t` and
    `pull_h` are the censored entries of Pt and Ph. The entries begin `start` from their bounds.
    It returns their mean moves from the bounds, the shares of their variances that are left, the
    expectations of tᵀPt and tᵀPh, and the entropy.
    """
    cdef Py_ssize_t n = side.shape[0], problem, _sweep, i, j
    moved_pull = np.dot(start, precision) + pull_t
    results = (np.array(start), np.zeros_like(start),
               np.sum((moved_pull + pull_t) * start, axis=1) + tPt,
               np.sum(np.multiply(pull_h, start), axis=1) + tPh, np.zeros(start.shape[0]))
    cdef double[:, ::1] mean = results[0], undecided = results[1]
    cdef double[:, ::1] variance = np.zeros_like(start), pull = moved_pull
    cdef double[::1] a = results[2], b = results[3], entropy = results[4]
    cdef double[::1] z = np.empty(n), unit = 1 / np.sqrt(np.diagonal(precision))
    cdef double scale = 1, spread, centre, step, widening, moved, work = 0
    cdef Truncated part
    with nogil:
        for problem in range(start.shape[0]):
            for _sweep in range(n_sweeps):
                scale = ((b[problem] + sqrt(b[problem] * b[problem] + 4 * dof * a[problem]))
                         / (2 * a[problem]))
                moved = 0
                for i in range(n):
                    spread = unit[i] / scale
                    centre = (mean[problem, i]
                              - (pull[problem, i] - pull_h[problem, i] / scale) / precision[i, i])
                    z[i] = side[i] * centre / spread
                    part = above(z[i])
                    step = centre + side[i] * spread * part.mean - mean[problem, i]
                    widening = spread * spread * part.variance - variance[problem, i]
                    a[problem] += (2 * step * pull[problem, i]
                                   + precision[i, i] * (step * step + widening))
                    b[problem] += step * pull_h[problem, i]
                    mean[problem, i] += step
                    variance[problem, i] += widening
                    undecided[problem, i] = part.variance
                    for j in range(n):
                        pull[problem, j] += step * precision[i, j]
                    moved = max(moved, abs(step) / spread)
                check_interrupt(&work, n * (n + 100.0))
                if moved < tolerance:
                    break
            for i in range(n):
                entropy[problem] += (log(unit[i] / scale) + log_normal_cdf(z[i])
                                     + 0.5 * (log(2 * M_PI) + 1 - z[i] * above(z[i]).mean))
    return results
