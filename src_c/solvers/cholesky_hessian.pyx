"""Newton's model: the loss's own columns × columns Hessian, whitened and factorised."""

from libc.string cimport memset

from rankqp._core.cholesky cimport cholesky_with_shift
from rankqp._core.dense cimport add_scaled, solve_lower, solve_transposed
from rankqp._core.iterate cimport Iterate

cdef enum:
    SECANTS = 6


cdef class CholeskyHessian(InverseHessian):
    def __init__(self, Iterate iterate):
        cdef Py_ssize_t size = <Py_ssize_t>iterate.k * iterate.k
        InverseHessian.__init__(self, iterate, SECANTS)
        self.ridge = iterate.ridge
        self.hessian, self.earlier = iterate.pool.reals(size), iterate.pool.reals(size)
        self.cholesky = iterate.pool.reals(size)

    cdef int update(self) except -1 nogil:
        cdef Py_ssize_t size = <Py_ssize_t>self.k * self.k
        self.hessian, self.earlier = self.earlier, self.hessian
        memset(&self.hessian[0], 0, size * sizeof(double))
        self.iterate.loss.add_hessian(self.iterate.design, self.iterate.scores, &self.hessian[0])
        self.whiten()
        if self.memory > 0:
            add_scaled(&self.hessian[0], self.memory, &self.earlier[0], size)
        cholesky_with_shift(&self.hessian[0], self.k, &self.cholesky[0])
        self.forget()
        return 0

    cdef int whiten(self) except -1 nogil:
        """H ← R⁻ᵀ H R⁻¹, from H's lower triangle."""
        cdef Py_ssize_t i, j, k = self.k
        cdef double* H = &self.hessian[0]
        for i in range(k):
            for j in range(i):
                H[j * k + i] = H[i * k + j]
        self.ridge.whiten_rows(H, k)
        for i in range(k):
            for j in range(i):
                H[i * k + j], H[j * k + i] = H[j * k + i], H[i * k + j]
        return self.ridge.whiten_rows(H, k)

    cdef int solve_model(self, double* x) except -1 nogil:
        solve_lower(&self.cholesky[0], self.k, self.k, x)
        solve_transposed(&self.cholesky[0], self.k, self.k, x)
        return 0
