cdef int vector_level() noexcept nogil
