"""The hinge problem, set up for general solvers. Their matrices are built before the clock starts.

Whitened, it is: minimise ½‖u‖² + Σ cost · (need − (A u)_a + (A u)_b)₊.
"""

import clarabel
import numpy as np
import piqp
from rehline import ReHLine
from scipy import linalg, sparse

from rankqp import Ranking
from rankqp.inputs.checks import Floats


class HingeProblem:
    def __init__(
        self,
        Phi: Floats,
        y: Floats,
        ranking: Ranking,
        alpha: float,
        rank_weight: float,
        margin: float,
    ) -> None:
        known, (n, k) = ~np.isnan(y), Phi.shape
        root = linalg.cholesky(Phi[known].T @ Phi[known] + alpha * np.eye(k))
        A = linalg.solve_triangular(root, Phi.T, trans="T").T
        ridge = A[known].T @ y[known]
        self.floor = 0.5 * (y[known] @ y[known] - ridge @ ridge)
        upper, lower, c = ranking.pairs()
        self.Psi, self.cost = A[upper] - A[lower], rank_weight * c / margin
        self.need = margin - self.Psi @ ridge

        # The sparse form has the variables (u, scores, slacks), so a pair's row has three entries.
        m, pick = len(c), sparse.eye(n, format="csr")
        self.P = sparse.diags(np.r_[np.ones(k), np.zeros(n + m)], format="csc")
        self.q = np.r_[np.zeros(k + n), self.cost]
        rows = sparse.bmat(
            [[A, -pick, None], [None, pick[lower] - pick[upper], -sparse.eye(m)]], "csc"
        )
        self.equalities, self.inequalities = rows[:n], rows[n:]
        self.with_bounds = sparse.vstack([rows, -sparse.eye(m, k + n + m, k + n)], "csc")

    def objective(self, u: Floats) -> float:
        u = np.asarray(u[: self.Psi.shape[1]])
        return self.floor + 0.5 * u @ u + self.cost @ np.maximum(self.need - self.Psi @ u, 0)

    def piqp(self) -> Floats:
        (n, size), m = self.equalities.shape, len(self.cost)
        least = np.r_[np.full(size - m, -np.inf), np.zeros(m)]
        solver = piqp.SparseSolver()
        solver.setup(
            self.P, self.q, self.equalities, np.zeros(n), self.inequalities, None, -self.need, least
        )
        solver.solve()
        return solver.result.x.copy()

    def clarabel(self) -> Floats:
        n, m = self.equalities.shape[0], len(self.cost)
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads = False, 1
        limits = np.r_[np.zeros(n), -self.need, np.zeros(m)]
        cones = [clarabel.ZeroConeT(n), clarabel.NonnegativeConeT(2 * m)]
        solver = clarabel.DefaultSolver(self.P, self.q, self.with_bounds, limits, cones, settings)
        return solver.solve().x

    def rehline(self) -> Floats:
        U, V = -self.cost[None], (self.cost * self.need)[None]
        solver = ReHLine(U=U, V=V, C=1.0, tol=1e-8, max_iter=20_000)
        solver.fit(self.Psi)
        return solver.coef_
