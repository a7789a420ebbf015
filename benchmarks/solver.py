"""The dedicated solver against SCS and Clarabel, on one thread, and what pruning saves.

    python benchmarks/solver.py [--orders 4 8 12]

Prints Markdown tables. Times are CPU time. The scenes are made here, so no data is needed.
"""

import argparse
from functools import partial

import cvxpy
import numpy as np
from threadpoolctl import threadpool_limits
from timing import cpu_time

from specrec.lighting.basis import harmonic_basis
from specrec.lighting.harmonics import real_harmonics, spread_directions
from specrec.papers.shirdhonkar2005.cone import gaunt_coefficients, matrix_order
from specrec.papers.shirdhonkar2005.fit import fit_lighting
from specrec.papers.shirdhonkar2005.harmonic_sdp import HarmonicSdp
from specrec.papers.shirdhonkar2005.native import solve_native
from specrec.papers.shirdhonkar2005.problem import TOLERANCE, NormalEquations, Reduced
from specrec.scene import Array, GalleryObject, Photos, Surface

MIRROR = 0.04
SIDE = 48
IMAGES = 32
PEER_IMAGES = 4
TOLERANCES = (1e-5, 1e-6, 1e-7, 1e-8, 1e-9)


def look_alike(rng: np.random.Generator) -> GalleryObject:
    """A sphere with dents and a smooth pattern of its own."""
    x, y = (np.indices((SIDE, SIDE)) + 0.5) / SIDE * 2 - 1
    mask = x**2 + y**2 < 1
    sphere = np.dstack([x, y, np.sqrt(np.maximum(1 - x**2 - y**2, 0))])
    waves = np.sin(sphere @ rng.normal(0, 5, (3, 4)) + rng.uniform(0, 7, 4))
    normals = sphere + 0.06 * waves[..., :3]
    normals *= mask[..., None] / np.linalg.norm(normals, axis=-1, keepdims=True)
    albedo = np.repeat(0.5 + 0.05 * waves[..., 3:], 3, axis=-1)
    return GalleryObject(Surface(normals, mask, np.zeros(mask.shape)), None, albedo, MIRROR)


def basis_of(item: GalleryObject, order: int) -> Array:
    assert item.albedo is not None
    mask = item.surface.mask
    return harmonic_basis(item.surface.normals[mask], item.albedo[mask][:, 0], order, MIRROR)


def photograph(item: GalleryObject, order: int, count: int, rng: np.random.Generator) -> Array:
    """(count, pixels) of unit norm: three lamps each, and 1% noise."""
    lamps = spread_directions(1000)[rng.integers(0, 600, 3 * count)]
    lighting = real_harmonics(lamps, order).reshape(count, 3, -1).sum(axis=1)
    images = lighting @ basis_of(item, order).T
    images += 0.01 * images.mean(axis=1, keepdims=True) * rng.normal(size=images.shape)
    return images / np.linalg.norm(images, axis=1, keepdims=True)


def time_peer(solver: str, reduced: Reduced, order: int, truth: Array) -> tuple[float, float]:
    """Milliseconds per solve at the loosest tolerance that is accurate enough, and the error there.

    The peer has every advantage: a triangular matrix that is compiled in, the objective that suits
    it, and no charge for compiling or for the work on pixels.
    """
    d = matrix_order(order)
    gaunt, scale = gaunt_coefficients(d, 2 * d), np.abs(reduced.matrix).max()
    lighting, target = cvxpy.Variable(gaunt.shape[2]), cvxpy.Parameter(len(reduced.matrix))
    misfit = reduced.matrix / scale @ lighting[: len(reduced.matrix)] - target
    matrix = cvxpy.reshape(gaunt.reshape(-1, lighting.size) @ lighting, gaunt.shape[:2], order="C")
    cost = cvxpy.sum_squares(misfit) if solver == "SCS" else cvxpy.norm(misfit)
    problem = cvxpy.Problem(cvxpy.Minimize(cost), [matrix >> 0])
    found = np.zeros(PEER_IMAGES)

    def solve_all(count: int, tolerance: float) -> None:
        names = (
            ["eps_abs", "eps_rel"]
            if solver == "SCS"
            else ["tol_gap_abs", "tol_gap_rel", "tol_feas"]
        )
        threads = {} if solver == "SCS" else {"max_threads": 1}
        for image in range(count):
            target.value = reduced.targets[image]
            problem.solve(solver=solver, **dict.fromkeys(names, tolerance), **threads)
            found[image] = np.hypot(np.linalg.norm(misfit.value), reduced.floors[image])

    solve_all(1, 0.01)  # compiles
    for tolerance in TOLERANCES:
        spent = 1000 * cpu_time(partial(solve_all, PEER_IMAGES, tolerance), 1) / PEER_IMAGES
        error = np.abs(found - truth[:PEER_IMAGES]).max()
        if error <= TOLERANCE:
            break
    return spent, error


def compare(order: int, model: str) -> str:
    rng = np.random.default_rng(order)
    item = look_alike(rng)
    images = photograph(item, order, IMAGES, rng)
    basis = basis_of(item if model == "right" else look_alike(rng), order)
    problem = NormalEquations(basis.T @ basis, images @ basis)
    fit = fit_lighting(basis, images)
    singles = [problem.select(np.array([image])) for image in range(IMAGES)]
    ours = [
        1000 * cpu_time(lambda: solve_native(problem)) / IMAGES,
        1000 * cpu_time(lambda: [solve_native(single) for single in singles]) / IMAGES,
        1000 * cpu_time(lambda: [fit_lighting(basis, image) for image in images]) / IMAGES,
    ]
    peers = [
        time_peer(name, problem.reduced(), order, fit.residual) for name in ("SCS", "CLARABEL")
    ]
    fastest, error = min(peers)
    cells = [f"{spent:.3f} ({fastest / spent:.0f}×)" for spent in ours]
    cells += [f"{spent:.1f}" for spent, _ in peers]
    cells += [f"{error:.0e}", f"{(fit.residual - fit.lower_bound).max():.0e}"]
    return f"| {order} | {model} | " + " | ".join(cells) + " |"


def pruning(objects: int = 50) -> None:
    rng = np.random.default_rng(0)
    gallery = [look_alike(rng) for _ in range(objects)]
    radiance = np.zeros((objects, SIDE, SIDE, 3), np.float32)
    for photo, item in zip(radiance, gallery, strict=True):
        photo[item.surface.mask] = photograph(item, 8, 1, rng).T
    valid, ahead = np.ones(radiance.shape[:3], bool), np.tile([0.0, 0, 1], (objects, 1))
    photos = Photos(radiance, valid, ~valid, ahead, ahead)
    method = HarmonicSdp()
    score = partial(method.score, [method.prepare(item) for item in gallery], photos)
    whole, ranking = (
        1000 * cpu_time(partial(score, top=objects), 2),
        score(top=objects).values.argsort(),
    )
    print("| top | pairs solved in full | time left | same top as solving all |\n|---|---|---|---|")
    for top in (1, 5, 10):
        scores, spent = score(top=top), 1000 * cpu_time(partial(score, top=top), 2)
        same = (scores.values.argsort()[:, :top] == ranking[:, :top]).all(axis=1).sum()
        solved = 1 - scores.is_bound.mean()
        print(f"| {top} | {solved:.0%} | {spent / whole:.0%} | {same} of {objects} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, nargs="+", default=[4, 5, 6, 8, 10, 12])
    orders = parser.parse_args().orders
    print(
        "| order | model | many images | one image | one image, from pixels | SCS | Clarabel ",
        end="",
    )
    print("| difference | gap |\n" + "|---" * 9 + "|")
    with threadpool_limits(1):
        for order in orders:
            for model in ("right", "wrong"):
                print(compare(order, model), flush=True)
        print()
        pruning()


if __name__ == "__main__":
    main()
