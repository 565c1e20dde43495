from libc.stdint cimport int64_t

from rankqp._core.design cimport Design
from rankqp._core.ridge cimport Ridge
from rankqp._core.woodbury cimport Woodbury


cdef class ImplicitRidge(Ridge):
    cdef Design design
    cdef const int64_t[::1] rows  # the labelled ones
    cdef const double[::1] labels, roots  # Sy, and S
    cdef Py_ssize_t n_factored  # how many of them `woodbury` holds: all, or none
    cdef Woodbury woodbury
    cdef double[::1] remainder
