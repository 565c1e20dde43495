cdef int raise_if_cancelled() except -1
