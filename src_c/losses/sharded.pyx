"""A smooth loss over many lists, as a sum over shards of them that threads can share."""

from libc.stdint cimport int64_t

from rankqp._core.design cimport Design
from rankqp._core.lists cimport Lists
from rankqp._core.loss cimport Loss, LossValue
from rankqp._core.team cimport Team, add_up, for_each


def sharded(build, Lists lists, Team team):
    """`build` makes the loss from some lists and a team."""
    return build(lists, team) if lists.n_shards == 1 else ShardedLoss(build, lists, team)


cdef class ShardedLoss(Loss):
    cdef Team team
    cdef list shards
    cdef double total_mass
    cdef int64_t[::1] starts  # each shard's first entry, and then their number

    # The call under way.
    cdef Design design
    cdef const double[::1] scores
    cdef double[::1] out

    def __init__(self, build, Lists lists, Team team):
        self.lists, self.team = lists, team
        self.shards = [build(lists.shard(i), None) for i in range(lists.n_shards)]
        self.margin = (<Loss>self.shards[0]).margin
        self.total_mass = sum([shard.total_weight() for shard in self.shards])
        self.starts = self.pool.indices(lists.n_shards + 1)
        for i in range(lists.n_shards + 1):
            self.starts[i] = lists.bounds[lists.shard_start(i)]

    cdef double mass(self) noexcept nogil:
        return self.total_mass

    cdef int evaluate(self, const double[::1] scores, double[::1] gradient,
                      LossValue* out) except -1 nogil:
        self.scores, self.out = scores, gradient
        out[0] = LossValue(0, 0, 0, 0)
        return add_up(self.team, evaluate_shard, <void*>self, self.lists.n_shards, <double*>out, 4)

    cdef int hessian_diagonal(self, const double[::1] scores, double[::1] out) except -1 nogil:
        self.scores, self.out = scores, out
        return for_each(self.team, shard_diagonal, <void*>self, self.lists.n_shards)

    cdef int add_hessian(self, Design design, const double[::1] scores,
                         double* hessian) except -1 nogil:
        with gil:
            self.design, self.scores = design, scores
        return add_up(self.team, add_shard_hessian, <void*>self, self.lists.n_shards, hessian,
                      <Py_ssize_t>design.k * design.k)


cdef int evaluate_shard(void* context, Py_ssize_t i, double* total) except -1 with gil:
    cdef ShardedLoss whole = <ShardedLoss>context
    cdef Loss shard = whole.shards[i]
    cdef Py_ssize_t start = whole.starts[i], stop = whole.starts[i + 1]
    shard.weight, shard.smoothing = whole.weight, whole.smoothing
    with nogil:
        return shard.evaluate(whole.scores[start:stop], whole.out[start:stop], <LossValue*>total)


cdef int shard_diagonal(void* context, Py_ssize_t i, double* total) except -1 with gil:
    cdef ShardedLoss whole = <ShardedLoss>context
    cdef Loss shard = whole.shards[i]
    cdef Py_ssize_t start = whole.starts[i], stop = whole.starts[i + 1]
    with nogil:
        return shard.hessian_diagonal(whole.scores[start:stop], whole.out[start:stop])


cdef int add_shard_hessian(void* context, Py_ssize_t i, double* total) except -1 with gil:
    cdef ShardedLoss whole = <ShardedLoss>context
    cdef Loss shard = whole.shards[i]
    cdef Py_ssize_t start = whole.starts[i], stop = whole.starts[i + 1]
    with nogil:
        return shard.add_hessian(whole.design, whole.scores[start:stop], total)
