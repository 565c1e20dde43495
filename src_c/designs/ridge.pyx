"""The labels' part of the objective, E(w) = ½‖S(y − Φ_L w)‖² + ½ alpha ‖w‖², whose Hessian is H.

S is diagonal, with each label's *root weight*.
"""


cdef class Ridge:
    """Abstract. A subclass chooses the coordinates in which gradients and directions are given."""

    cdef int set_alpha(self, double alpha) except -1 nogil:
        raise NotImplementedError

    cdef int cold_start(self, double* coef) except -1 nogil:
        """The minimiser of E, or the best guess at it that is cheap."""
        raise NotImplementedError

    cdef double value(self, const double* coef, const double* row_scores,
                      double* residuals) except? -1 nogil:
        """E(w), given w and Φw. Fills the `n_residuals` values that `gradient` needs."""
        raise NotImplementedError

    cdef int gradient(self, Design design, const double* coef, const double* residuals,
                      double* row_gradient, double* out) except -1 nogil:
        """out = the gradient of E(w) + row_gradient · Φw. Overwrites `row_gradient`."""
        raise NotImplementedError

    cdef double excess(self, const double* gradient) except? -1 nogil:
        """At least ½ gᵀH⁻¹g, which is how far E plus a linear term lies above its minimum."""
        raise NotImplementedError

    cdef int to_step(self, double* direction) except -1 nogil:
        """Turn a direction into a change of w."""
        raise NotImplementedError

    cdef int to_coef_gradient(self, const double* gradient, double* out) except -1 nogil:
        """out = the same gradient, taken with respect to w."""
        raise NotImplementedError
