cdef enum:
    MOST_PARTS = 32

# One part of a job. If the job is a sum, the part adds its share to `total`.
ctypedef int (*Task)(void* context, Py_ssize_t part, double* total) except -1 nogil


cdef class Team:
    cdef readonly Py_ssize_t n_threads
    cdef object helpers


cdef int for_each(Team team, Task task, void* context, Py_ssize_t n_parts) except -1 nogil
cdef int add_up(Team team, Task task, void* context, Py_ssize_t n_parts, double* total,
                Py_ssize_t size) except -1 nogil


cdef inline Py_ssize_t count_parts(double work, double most=MOST_PARTS) noexcept nogil:
    """For about `work` nanoseconds. A part must repay waking a thread, and a power of two divides
    evenly among the usual numbers of threads."""
    cdef Py_ssize_t n = 1
    while 2 * n <= most and 2 * n * 4e5 <= work:
        n *= 2
    return n


cdef inline Py_ssize_t part_start(Py_ssize_t n, Py_ssize_t part, Py_ssize_t n_parts) noexcept nogil:
    return n // n_parts * part + min(part, n % n_parts)
