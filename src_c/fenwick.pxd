# A Fenwick tree of (Σ weight, Σ weight · score) over positions 0 … n − 1, in rows 1 … n.

from libc.string cimport memset


cdef struct Sum:
    double weight
    double moment


cdef inline void clear(Sum* tree, Py_ssize_t n) noexcept nogil:
    memset(tree, 0, (n + 1) * sizeof(Sum))


cdef inline void insert(Sum* tree, Py_ssize_t n, Py_ssize_t position, double weight,
                        double score) noexcept nogil:
    cdef double moment = weight * score
    position += 1
    while position <= n:
        tree[position].weight += weight
        tree[position].moment += moment
        position += position & -position


cdef inline Py_ssize_t descend(const Sum* tree, Py_ssize_t node, Py_ssize_t floor,
                               Sum* total) noexcept nogil:
    """Add the nodes above `floor` on the path down from `node`; return the first one left."""
    while node > floor:
        total.weight += tree[node].weight
        total.moment += tree[node].moment
        node &= node - 1
    return node


cdef inline Sum before(const Sum* tree, Py_ssize_t stop) noexcept nogil:
    """The sum over positions 0 … stop − 1."""
    cdef Sum total = Sum(0, 0)
    descend(tree, stop, 0, &total)
    return total


cdef inline Sum before_and_between(const Sum* tree, Py_ssize_t start, Py_ssize_t stop,
                                   Sum* between) noexcept nogil:
    """The sums over [0, start) and [start, stop). The nodes that they share never cancel."""
    cdef Sum total = Sum(0, 0)
    between[0] = total
    cdef Py_ssize_t shared = descend(tree, stop, start, between)
    descend(tree, start, shared, &total)
    between.weight -= total.weight
    between.moment -= total.moment
    descend(tree, shared, 0, &total)
    return total


cdef inline Py_ssize_t select(const Sum* tree, Py_ssize_t n, double rank) noexcept nogil:
    """With unit weights: the occupied position that has `rank` occupied positions before it."""
    cdef Py_ssize_t position = 0, step = 1
    while 2 * step <= n:
        step *= 2
    while step:
        if position + step <= n and tree[position + step].weight <= rank:
            position += step
            rank -= tree[position].weight
        step //= 2
    return position
