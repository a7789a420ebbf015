"""Non-negative lighting as the poster writes it, through cvxpy: the reference and the fallback."""

import warnings
from functools import cache
from typing import Any

import cvxpy
import numpy as np

from specrec.lighting.harmonics import order_of
from specrec.papers.shirdhonkar2005.cone import gaunt_coefficients, matrix_order
from specrec.papers.shirdhonkar2005.problem import Reduced, Solution
from specrec.scene import Array


class Program:
    """min ‖Ra - b‖ subject to T_d(a) ⪰ 0, compiled once for all R and b.

    The lighting has coefficients up to `lighting_order`, and the image depends on those up to
    `order`.
    """

    def __init__(self, order: int, d: int, lighting_order: int) -> None:
        size, side = (order + 1) ** 2, (d + 1) ** 2
        self.gaunt = gaunt_coefficients(d, lighting_order)
        self.matrix = cvxpy.Parameter((size, size))
        self.target = cvxpy.Parameter(size)
        self.lighting: Any = cvxpy.Variable((lighting_order + 1) ** 2)
        entries = self.gaunt.reshape(side**2, -1) @ self.lighting
        self.constraint = cvxpy.reshape(entries, (side, side), order="C") >> 0
        misfit = self.matrix @ self.lighting[:size] - self.target
        self.problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.norm(misfit)), [self.constraint])

    def solve(self, reduced: Reduced) -> Solution:
        """Solve for each image, and check the answers: solvers are only nearly feasible."""
        rank, size = reduced.matrix.shape
        scale = np.linalg.norm(reduced.matrix, axis=0).max()
        self.matrix.value = np.pad(reduced.matrix / scale, ((0, size - rank), (0, 0)))
        unseen = self.gaunt.shape[2] - size
        matrix = np.pad(reduced.matrix, ((0, 0), (0, unseen)))
        inverse = np.linalg.pinv(matrix, rtol=0)
        coefficients = np.zeros((len(reduced.targets), size))
        certificates = np.zeros_like(reduced.targets)
        for image, target in enumerate(reduced.targets):
            self.target.value = np.pad(target, (0, size - rank))
            if self._run():
                coefficients[image] = self._feasible(self.lighting.value)[:size] / scale
                certificates[image] = self._certificate(self.constraint.dual_value, matrix, inverse)
        return Solution(coefficients, reduced.residuals(coefficients), reduced.bounds(certificates))

    def _run(self) -> bool:
        """Call Clarabel on the current parameters. False if it gives no answer."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")  # the bounds will say
            try:
                self.problem.solve(solver=cvxpy.CLARABEL, max_threads=1)
            except cvxpy.SolverError:
                return False
        return self.lighting.value is not None and bool(np.isfinite(self.lighting.value).all())

    def _feasible(self, lighting: Array) -> Array:
        """Add the ambient light that lifts the least eigenvalue to zero."""
        lifted = lighting.copy()
        lifted[0] -= min(np.linalg.eigvalsh(self.gaunt @ lighting)[0], 0) * np.sqrt(4 * np.pi)
        return lifted

    def _certificate(self, dual: Array, matrix: Array, inverse: Array) -> Array:
        """A y with Rᵀy = T*(Z) exactly, for some Z ⪰ 0 near `dual`; zero if none is found."""
        weights = np.einsum("ijk,ijk->k", self.gaunt, self.gaunt)  # T*T, which is diagonal
        for _ in range(3):
            adjoint = np.tensordot(dual, self.gaunt)
            certificate = adjoint @ inverse
            dual = dual + self.gaunt @ ((certificate @ matrix - adjoint) / weights)
            least = np.linalg.eigvalsh(dual)[0]
            if least >= 0:
                return certificate
            dual = dual + (1e-14 - 1.5 * least) * np.eye(len(dual))
        return np.zeros(len(matrix))


def solve_reference(reduced: Reduced) -> Solution:
    """Solve for each image under T_d(a) ⪰ 0, with any order above the basis's left free."""
    return _program(order_of(reduced.matrix.shape[1])).solve(reduced)


@cache
def _program(order: int) -> Program:
    return Program(order, matrix_order(order), 2 * matrix_order(order))
