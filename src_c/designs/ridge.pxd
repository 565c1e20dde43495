from rankqp._core.design cimport Design


cdef class Ridge:
    cdef int k
    cdef Py_ssize_t n_residuals
    cdef double alpha
    cdef double largest_label  # of Sy, which sets the rounding error of a residual

    cdef int set_alpha(self, double alpha) except -1 nogil
    cdef int cold_start(self, double* coef) except -1 nogil
    cdef double value(self, const double* coef, const double* row_scores,
                      double* residuals) except? -1 nogil
    cdef int gradient(self, Design design, const double* coef, const double* residuals,
                      double* row_gradient, double* out) except -1 nogil
    cdef double excess(self, const double* gradient) except? -1 nogil
    cdef int to_step(self, double* direction) except -1 nogil
    cdef int to_coef_gradient(self, const double* gradient, double* out) except -1 nogil
