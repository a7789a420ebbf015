"""The least-squares problem min ‖Ma - r‖, made independent of the number of pixels.

Every image r has unit norm here, or is black, so that one tolerance suits all.
"""

from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from specrec.errors import InputError
from specrec.scene import Array

Solver = Literal["native", "cvxpy"]
MAX_ORDER = 16
TOLERANCE = 1e-6
"""A solve is certified when its residual is this close to its bound."""


def check_choice(name: str, value: object, choices: Any) -> None:
    """Refuse a value that the Literal type `choices` does not list."""
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


class Solution(NamedTuple):
    coefficients: Array  # (q, k), feasible
    residual: Array  # (q,)
    lower_bound: Array  # (q,): no feasible lighting has a smaller residual

    def certified(self) -> Array:
        return self.residual - self.lower_bound <= TOLERANCE

    def improve(self, images: Array, other: Solution) -> None:
        """Keep the better lighting and the better bound, given `other` for these images."""
        better = other.residual < self.residual[images]
        self.coefficients[images[better]] = other.coefficients[better]
        self.residual[images[better]] = other.residual[better]
        self.lower_bound[images] = np.maximum(self.lower_bound[images], other.lower_bound)


class Reduced(NamedTuple):
    """‖Ma - r‖² = ‖matrix a - target‖² + floor², where the matrix has full row rank."""

    matrix: Array  # (rank, k)
    targets: Array  # (q, rank)
    floors: Array  # (q,): the unconstrained residual

    @staticmethod
    def from_images(basis: Array, images: Array) -> Reduced:
        """By SVD, which takes any basis. Directions at the level of rounding are dropped."""
        left, values, right = np.linalg.svd(basis, full_matrices=False)
        rank = np.count_nonzero(values > values[0] * max(basis.shape) * np.finfo(float).eps)
        targets = images @ left[:, :rank]
        floors = np.linalg.norm(images - targets @ left[:, :rank].T, axis=1)
        return Reduced(values[:rank, None] * right[:rank], targets, floors)

    def residuals(self, coefficients: Array) -> Array:
        misfit = np.linalg.norm(coefficients @ self.matrix.T - self.targets, axis=1)
        return np.hypot(misfit, self.floors)

    def bounds(self, certificates: Array) -> Array:
        """What each y (q, rank) proves, given that y·(matrix a) ≥ 0 for every feasible a."""
        along = np.minimum(np.einsum("ij,ij->i", certificates, self.targets), 0)
        lengths = np.linalg.norm(certificates, axis=1)
        return np.hypot(along / np.where(lengths > 0, lengths, 1), self.floors)

    def unconstrained(self) -> Solution:
        coefficients = self.targets @ np.linalg.pinv(self.matrix, rtol=0).T
        return Solution(coefficients, self.floors.copy(), self.floors.copy())


class NormalEquations(NamedTuple):
    """‖Ma - r‖² = 1 - 2 correlation·a + aᵀ gram a. Far cheaper to form than an SVD."""

    gram: Array  # (k, k), positive definite
    correlations: Array  # (q, k)

    def select(self, images: Array) -> NormalEquations:
        return NormalEquations(self.gram, self.correlations[images])

    def unconstrained(self) -> Solution:
        coefficients = np.linalg.solve(self.gram, self.correlations.T).T
        explained = np.einsum("ij,ij->i", coefficients, self.correlations)
        residual = np.sqrt(np.maximum(1 - explained, 0))
        return Solution(coefficients, residual, residual.copy())

    def reduced(self) -> Reduced:
        upper = np.linalg.cholesky(self.gram).T
        coefficients, floors, _ = self.unconstrained()
        return Reduced(upper, coefficients @ upper.T, floors)
