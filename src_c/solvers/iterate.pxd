from rankqp._core.certificate cimport Certificate
from rankqp._core.design cimport Design
from rankqp._core.lists cimport Lists
from rankqp._core.loss cimport Loss, LossValue
from rankqp._core.pool cimport Pool
from rankqp._core.ridge cimport Ridge
from rankqp._core.termination cimport Termination


cdef class Iterate:
    # The problem.
    cdef Design design
    cdef readonly Ridge ridge
    cdef Loss loss
    cdef Lists lists
    cdef int k
    cdef Certificate certificate
    cdef Termination termination

    # Set by `move` and `place`.
    cdef double[::1] coef, residuals
    cdef double[::1] scores  # per entry, less `centre`
    cdef double ridge_value, centre

    # Set by `evaluate`, or in part by `record_minorant`.
    cdef double[::1] slope  # per entry: the loss's gradient
    cdef double[::1] gradient  # the objective's, in the ridge's coordinates
    cdef LossValue loss_value
    cdef double value  # of the smoothed objective
    cdef double excess  # ½ gradientᵀ H⁻¹ gradient, or more

    cdef Pool pool
    cdef double[::1] per_row

    cdef bint place(self, const double* coef) except -1 nogil
    cdef bint move(self, const double* origin, double length, const double* step) except -1 nogil
    cdef bint start_cold(self) except -1 nogil
    cdef bint rescore(self) except -1 nogil
    cdef bint evaluate(self) except -1 nogil
    cdef double evaluate_exactly(self) except? -1 nogil
    cdef int record_minorant(self, double minorant) except -1 nogil
    cdef int record_linear_term(self, double minorant, const double* gradient) except -1 nogil
    cdef bint record_bound(self, double minorant) except -1 nogil
    cdef bint is_near_enough(self) noexcept nogil
    cdef double allowed_gap(self) noexcept nogil
    cdef double smoothing_gap(self) noexcept nogil
    cdef bint is_lost_in_rounding(self) noexcept nogil
    cdef int allow_for_rounding(self) except -1 nogil
    cdef double floor_at(self, const double* coef) except? -1 nogil
    cdef double rounding_floor(self) except? -1 nogil
    cdef double score_spread(self) noexcept nogil
