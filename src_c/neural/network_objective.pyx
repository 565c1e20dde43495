"""loss(f) + label_weight · ½ Σ (y − f − offset)² + penalty · (‖W‖² + ‖coef‖²), for a network f.

The offset is not penalised, and is always at its best value: the labels' mean residual.
"""

import numpy as np

from libc.math cimport isnan
from libc.string cimport memset

from rankqp._core.dense cimport dot
from rankqp._core.loss cimport LossValue


cdef class NetworkObjective:
    """`labels` has one for each row of Z, or NaN."""

    def __init__(self, Z, int n_units, Loss loss, labels, double label_weight):
        self.units, self.loss = Units(Z, n_units, True), loss
        self.labels, self.label_weight = labels, label_weight
        self.size, self.n_labels = (Z.shape[1] + 2) * n_units, np.count_nonzero(labels == labels)
        self.f, self.slope = np.empty((2, len(Z)))
        self.scores, self.pulls = np.zeros((2, max(1, loss.lists.n_entries)))

    cdef double evaluate(self, const double* parameters, double* gradient) except? -1 nogil:
        cdef Py_ssize_t j, h = self.units.n_units
        cdef LossValue pairs
        self.units.forward(parameters, &self.f[0])
        self.loss.lists.gather(self.f, self.scores)
        self.loss.evaluate(self.scores, self.pulls, &pairs)
        memset(&self.slope[0], 0, self.slope.shape[0] * sizeof(double))
        self.loss.lists.scatter(self.pulls, self.slope)
        cdef double value = pairs.value + (self.add_labels() if self.n_labels else 0)
        for j in range(self.size):
            gradient[j] = 2 * self.penalty * parameters[j]
        memset(gradient + self.size - 2 * h, 0, h * sizeof(double))  # the biases are free
        value += 0.5 * dot(gradient, parameters, self.size)
        self.units.backward(parameters, &self.slope[0], gradient)
        return value

    cdef double add_labels(self) noexcept nogil:
        """Their term's value. Its slopes are added to `slope`."""
        cdef Py_ssize_t row
        cdef double residual, offset = 0, squares = 0
        for row in range(self.labels.shape[0]):
            if not isnan(self.labels[row]):
                offset += (self.labels[row] - self.f[row]) / self.n_labels
        for row in range(self.labels.shape[0]):
            if not isnan(self.labels[row]):
                residual = self.f[row] + offset - self.labels[row]
                self.slope[row] += self.label_weight * residual
                squares += residual * residual
        return 0.5 * self.label_weight * squares

    def at(self, const double[:, ::1] parameters):
        """(value, gradient)."""
        result = np.empty_like(parameters)
        cdef double[:, ::1] gradient = result
        cdef double value
        with nogil:
            value = self.evaluate(&parameters[0, 0], &gradient[0, 0])
        return value, result
