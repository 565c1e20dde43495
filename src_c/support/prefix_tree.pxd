# Running sums of (weight, weight · score) over the positions 0 … n − 1.
#
# It does a Fenwick tree's job with eight children to a node. Each slot holds the sum of its earlier
# siblings, so a query reads one slot a level, with no branch to mispredict and few cache misses.
# The levels lie end to end from the leaves up, and one whose last index is n has (n | 7) + 1 slots.

from libc.string cimport memset


cdef extern from "prefix_tree.h" nogil:
    ctypedef struct Sum:
        double weight
        double moment

    void add_to_later_siblings(Sum* node, Py_ssize_t child, double weight, double moment)
    void insert_at_level(int level, Sum* tree, Py_ssize_t n, Py_ssize_t position, double weight,
                         double score)
    Sum* aligned(double* memory)
    void prefetch(const void* address)
    void expect_query(const Sum* tree, Py_ssize_t n, Py_ssize_t stop)
    void expect_insert(const Sum* tree, Py_ssize_t n, Py_ssize_t position)


cdef enum:
    LOOK_AHEAD = 12  # entries: about as long as main memory takes to answer


cdef inline Py_ssize_t tree_doubles(Py_ssize_t n) noexcept nogil:
    """The room that a tree takes."""
    cdef Py_ssize_t slots = 0
    while n:
        slots += (n | 7) + 1
        n >>= 3
    return 2 * slots


cdef inline void clear(Sum* tree, Py_ssize_t n) noexcept nogil:
    memset(tree, 0, tree_doubles(n) * sizeof(double))


cdef inline void insert(Sum* tree, Py_ssize_t n, Py_ssize_t position, double weight,
                        double score) noexcept nogil:
    while n:
        add_to_later_siblings(tree + (position & ~7), position & 7, weight, weight * score)
        tree, n, position = tree + (n | 7) + 1, n >> 3, position >> 3


cdef inline Sum before_and_between(const Sum* tree, Py_ssize_t n, Py_ssize_t start, Py_ssize_t stop,
                                   Sum* between) noexcept nogil:
    """The sums over [0, start) and [start, stop). The slots that they share cancel exactly."""
    cdef Sum total, difference
    total.weight = total.moment = difference.weight = difference.moment = 0
    while n:
        total.weight += tree[start].weight
        total.moment += tree[start].moment
        difference.weight += tree[stop].weight - tree[start].weight
        difference.moment += tree[stop].moment - tree[start].moment
        tree, n, start, stop = tree + (n | 7) + 1, n >> 3, start >> 3, stop >> 3
    between[0] = difference
    return total


cdef inline Sum before(const Sum* tree, Py_ssize_t n, Py_ssize_t stop) noexcept nogil:
    cdef Sum nothing
    return before_and_between(tree, n, stop, stop, &nothing)


cdef inline Py_ssize_t select(const Sum* tree, Py_ssize_t n, double* rank) noexcept nogil:
    """With unit weights: the occupied position that has `rank` occupied positions before it."""
    cdef Py_ssize_t position = 8 * select(tree + (n | 7) + 1, n >> 3, rank) if n > 7 else 0
    cdef Py_ssize_t child, n_passed = 0
    for child in range(1, 8):
        n_passed += tree[position + child].weight <= rank[0]
    rank[0] -= tree[position + n_passed].weight
    return position + n_passed
