"""Each column's share of the variation in the predictions."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rankqp.gp.mixture import Mixture
from rankqp.gp.predictor import Predictor
from rankqp.gp.process.points import even_sample
from rankqp.inputs.checks import Floats, Indices
from rankqp.inputs.columns import Cells, Columns

N_TRIALS = 610  # pairs of rows. It and the stride are Fibonacci numbers, which mix well
STRIDE = 377


class Importances:
    """A column's total effect (Jansen, 1999): the mean squared change in a row's prediction when
    it takes another row's value there."""

    def __init__(self, predictor: Predictor, columns: Columns, cells: Cells, keys: Floats) -> None:
        """It keeps only a sample of the cells. `keys` order them."""
        self.predictor, self.columns = predictor, columns
        self.cells = cells.take(even_sample(keys, N_TRIALS))

    @cached_property
    def shares(self) -> Floats:
        trials = np.arange(N_TRIALS)
        ours, theirs = (
            self.cells.take(order * self.cells.n_rows // N_TRIALS)
            for order in (trials, (STRIDE * trials + N_TRIALS // 2) % N_TRIALS)
        )
        before, effects = self._predicted(ours), np.zeros(self.columns.n_features)
        unit = np.ptp(before) or np.inf
        for column, rows, changed in self._swaps(ours, theirs):
            effects[column] = np.sum(((self._predicted(changed) - before[rows]) / unit) ** 2)
        effects /= effects.sum() or 1.0
        return effects

    def _predicted(self, cells: Cells) -> Floats:
        return Mixture(self.predictor.view(cells, {}, True)).mean()

    def _swaps(self, ours: Cells, theirs: Cells) -> Iterator[tuple[Any, Indices, Cells]]:
        """For each column, the rows that it changes, and their cells after the change."""
        for block, positions in ((0, self.columns.number_columns), (1, self.columns.levels)):
            for j, column in enumerate(positions):
                changed = ours.take(
                    rows := np.flatnonzero(ours[block][:, j] != theirs[block][:, j])
                )
                changed[block][:, j] = theirs[block][rows, j]
                yield column, rows, changed
        if ours.fingerprints is not None:
            taken = theirs.fingerprints.tocsc()
            for j in np.unique((ours.fingerprints != theirs.fingerprints).indices):
                values = taken[:, [j]].toarray()[:, 0]
                rows = np.flatnonzero(ours.fingerprints[:, [j]].toarray()[:, 0] != values)
                changed, at = ours.take(rows), (np.arange(len(rows)), np.full(len(rows), j))
                flags = changed.fingerprints
                flags.data[flags.indices == j] = 0
                flags = flags + csr_array((values[rows], at), flags.shape)
                yield (
                    self.columns.fingerprint_columns[j],
                    rows,
                    changed._replace(fingerprints=flags),
                )
