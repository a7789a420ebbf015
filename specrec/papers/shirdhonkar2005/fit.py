"""Find the lighting under which a model best explains an image."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from specrec.errors import InputError
from specrec.lighting.harmonics import order_of
from specrec.papers.shirdhonkar2005.problem import (
    MAX_ORDER,
    NormalEquations,
    Reduced,
    Solution,
    Solver,
    check_choice,
)
from specrec.scene import Array

Constraint = Literal["sdp", "none", "delta"]

_ROUNDING = 1e-14  # of a Gram matrix's diagonal: adding this much keeps it definite


@dataclass(frozen=True)
class LightingFit:
    """One entry for each image, in the images' units."""

    coefficients: Array  # (q, (order + 1)²); they meet the constraint, whatever the status
    residual: Array  # (q,) ‖basis @ coefficients - image‖
    lower_bound: Array  # (q,) no lighting that meets the constraint does better
    status: Array  # (q,) "optimal" if those two are within 1e-6 of ‖image‖, else "inaccurate"


def fit_lighting(
    basis: ArrayLike,
    images: ArrayLike,
    constraint: Constraint = "sdp",
    *,
    solver: Solver = "native",
    lights: int | None = None,
) -> LightingFit:
    """Minimise ‖basis @ a - image‖ over the lighting a, for each image.

    `basis` is (pixels, (order + 1)²), as from `harmonic_basis`, and `images` is (q, pixels). One
    image may be given as (pixels,), and counts as q = 1. `constraint` is one of

    - "sdp": T(a) ⪰ 0, which every non-negative lighting meets (Shirdhonkar and Jacobs). The
      "native" `solver` hands what it cannot certify to "cvxpy";
    - "none": least squares;
    - "delta": a non-negative sum of evenly spread point lights (Basri and Jacobs). There are
      `lights` of them, by default 8 for each coefficient.
    """
    check_choice("constraint", constraint, Constraint)
    check_choice("solver", solver, Solver)
    if solver != "native" and constraint != "sdp":
        raise InputError(f"solver '{solver}' applies only to the constraint 'sdp'")
    if lights is not None:
        if constraint != "delta":
            raise InputError("lights applies only to the constraint 'delta'")
        if not isinstance(lights, int | np.integer) or lights < 1:
            raise InputError(f"lights must be a whole number, 1 or more, not {lights!r}")
    basis, images = _checked(basis, images)

    norms = np.sqrt(np.vecdot(images, images))
    if not np.isfinite(norms).all():
        raise InputError("images must be finite")
    units = images / np.where(norms > 0, norms, 1)[:, None]
    gram = basis.T @ basis
    brightness = gram.trace()
    if not np.isfinite(brightness):
        raise InputError("basis must be finite")

    if brightness < 1e-280:  # a black model: no light helps, or none that a float can hold
        dark = np.zeros((len(images), len(gram)))
        solution = Solution(dark, np.sign(norms), np.sign(norms) * (not basis.any()))
    elif constraint == "sdp" and solver == "native":
        solution = _native_then_cvxpy(basis, gram, units)
    else:
        solution = _by_svd(basis, units, constraint, lights)
    return LightingFit(
        solution.coefficients * norms[:, None],
        solution.residual * norms,
        np.minimum(solution.lower_bound, solution.residual) * norms,
        np.where(solution.certified(), "optimal", "inaccurate"),
    )


def _checked(basis: ArrayLike, images: ArrayLike) -> tuple[Array, Array]:
    basis, images = np.asarray(basis, np.float64), np.atleast_2d(np.asarray(images, np.float64))
    if basis.ndim != 2:
        raise InputError(f"basis must have shape (pixels, coefficients), not {basis.shape}")
    if order_of(basis.shape[1]) > MAX_ORDER:
        raise InputError(f"the order may be at most {MAX_ORDER}, not {order_of(basis.shape[1])}")
    if images.shape[1:] != basis.shape[:1]:
        raise InputError(
            f"images must have shape (q, {len(basis)}) to match the basis, not {images.shape}"
        )
    return basis, images


def _native_then_cvxpy(basis: Array, gram: Array, images: Array) -> Solution:
    from specrec.papers.shirdhonkar2005.native import solve_native

    # The guard is a tiny penalty on the lighting. Where it is well below the Gram matrix it barely
    # moves the optimum, and ten times the penalty there is ample to take it out of the bound.
    diagonal = gram.diagonal()
    guard = _ROUNDING * (diagonal + diagonal.sum() / len(gram))
    found = solve_native(NormalEquations(gram + np.diag(guard), images @ basis))
    bounds = np.sqrt(np.maximum(found.lower_bound**2 - 10 * found.coefficients**2 @ guard, 0))
    solution = _measured(basis, images, found.coefficients, bounds * _clear_of(guard, gram, basis))
    if solution.certified().all():
        return solution
    doubtful = np.flatnonzero(~solution.certified())
    solution.lower_bound[doubtful] = Reduced.from_images(basis, images[doubtful]).floors
    doubtful = np.flatnonzero(~solution.certified())
    if len(doubtful):
        solution.improve(doubtful, _by_svd(basis, images[doubtful], "sdp", None))
    return solution


def _clear_of(guard: Array, gram: Array, basis: Array) -> bool:
    """Whether all lighting is either seen well above the guard or not seen at all.

    Between those, as with normals in a narrow cap, far stronger lighting might fit better.
    """
    with suppress(np.linalg.LinAlgError):  # the usual case: only columns of zeros are unseen
        np.linalg.cholesky(gram - np.diag(np.where(gram.diagonal(), 10, -1) * guard))
        return True
    weakest = Reduced.from_images(basis, np.empty((0, len(basis)))).matrix[-1]
    return bool(weakest @ weakest > 10 * guard.max())


def _by_svd(basis: Array, images: Array, constraint: Constraint, lights: int | None) -> Solution:
    reduced = Reduced.from_images(basis, images)
    if constraint == "sdp":
        from specrec.papers.shirdhonkar2005.reference import solve_reference

        found = solve_reference(reduced)
    elif constraint == "delta":
        from specrec.papers.shirdhonkar2005.point_lights import solve_point_lights

        found = solve_point_lights(reduced, lights)
    else:
        found = reduced.unconstrained()
    return _measured(basis, images, found.coefficients, found.lower_bound)


def _measured(basis: Array, images: Array, coefficients: Array, bounds: Array) -> Solution:
    """Take the residuals from the pixels, rather than from any reduced form."""
    misfits = coefficients @ basis.T - images
    return Solution(coefficients, np.sqrt(np.vecdot(misfits, misfits)), bounds)
