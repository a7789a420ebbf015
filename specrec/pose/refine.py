"""Robust Gauss-Newton refinement of many poses at once. `terms` defines a pose."""

from dataclasses import dataclass

import numpy as np

from specrec.pose.equations import (
    LIGHT_TERMS,
    POSE_TERMS,
    outline_equations,
    shading_equations,
)
from specrec.pose.evidence import Evidence
from specrec.scene import Array

# Standard deviations of a pose's turn, tilt, perspective and offset of the edges.
FACING = np.array([0.005, 0.005, 0.05, 0.15])
NEARLY_FACING = np.array([0.04, 0.04, 0.05, 0.15])
TURNING = np.array([0.1, 0.1, 0.05, 0.15])
_LIMITS = np.array([0.25, 0.25, 0.3, 1.5])

_EDGE_NOISE, _EDGE_TOLERANCE, _CLICK_NOISE = 0.35, 0.5, 1.0  # pixels
_SAMPLES = 30  # neighbours err alike, so an outline is worth about this many independent points
_SHADING_WEIGHT = 6.0  # the shading is worth this many outlines
_LEAST_NOISE = 0.005  # in log grey
_OUTLINE_COST = 2.0
_PIXELS_MOVED = np.array([1, 1, 1, 1, 30, 30, 20, 0])  # roughly, by a unit of each term


@dataclass(frozen=True)
class Problem:
    """A picture, the shapes' samples for each of n poses, and how far those poses may stray."""

    evidence: Evidence
    clicks: Array  # (k,) the picture's landmarks in the evidence, as x + iy; k may be 0
    landmarks: Array  # (n, k, 3)
    outlines: Array  # (n, 5, points) float32
    freedom: Array  # (4,) such as `FACING`


def fit_outline(
    problem: Problem, poses: Array, *, readings: Array, reaches: tuple[float, ...]
) -> tuple[Array, Array]:
    """Move (n, 8) poses onto edges, one step for each reach in pixels. Returns poses and costs.

    `readings` (n,) says which of the evidence's readings each pose follows.
    """
    for reach in reaches:
        equations, support = _outline(problem, poses, readings, reach, reach / 3)
        poses = _moved(poses, _solve(equations / (reach / 3) ** 2 + _prior(problem, poses)))
    return poses, 1 - support


def fit_shading(problem: Problem, poses: Array, pairs: Array, *, steps: int) -> tuple[Array, Array]:
    """Fit outline and shading together. Returns the poses and their costs.

    Pose and lighting are solved in the same equations, since a shift can mimic a change of light.
    The cost is the log of the share of the shading left unexplained, plus the missing outline.
    """
    count, shading = len(poses), problem.evidence.shading
    pairs = np.ascontiguousarray(pairs, np.float32).reshape(count, 6, -1)
    lenient = np.zeros(count, int)
    lamps, lighting = np.tile([0.0, 0.0, 1.0, 0.1], (count, 1)), np.zeros((count, LIGHT_TERMS))
    noise, gain, heading = np.full(count, 0.1), np.ones((count, 1)), np.zeros_like(poses)
    for step in range(-2, steps):
        equations, lamp_equations, residual, _ = shading_equations(
            poses, pairs, shading, lamps, lighting, noise
        )
        lamps, noise = _solve(lamp_equations), 1.5 * residual + _LEAST_NOISE
        if step < 0:  # the lighting alone, to begin with
            lighting = _solve(equations[:, POSE_TERMS:, POSE_TERMS:])
            continue
        outline, _ = _outline(problem, poses, lenient, 2.0, _EDGE_TOLERANCE)
        geometric = (outline / _EDGE_NOISE**2 + _prior(problem, poses)) / _SHADING_WEIGHT
        # The shading's equations take terms away from log grey, so they solve for minus the move.
        equations[:, :POSE_TERMS, :POSE_TERMS] += geometric[..., :-1]
        equations[:, :POSE_TERMS, -1] -= geometric[..., -1]
        solution = _solve(equations)
        move, lighting = -solution[:, :POSE_TERMS], solution[:, POSE_TERMS:].copy()

        # Reweighted steps fall short, so they are lengthened while they keep their heading.
        before, heading = heading, move * _PIXELS_MOVED
        heading /= np.linalg.norm(heading, axis=1, keepdims=True) + 1e-12
        gain = np.where((before * heading).sum(1, keepdims=True) > 0.6, np.minimum(2 * gain, 4), 1)
        poses = _moved(poses, gain * move)
    *_, residual, contrast = shading_equations(poses, pairs, shading, lamps, lighting, noise)
    _, support = _outline(problem, poses, lenient, 2.0, _EDGE_TOLERANCE)
    return poses, np.log(residual / contrast) + _OUTLINE_COST * (1 - support)


def _outline(
    problem: Problem, poses: Array, which: Array, reach: float, tolerance: float
) -> tuple[Array, Array]:
    edges, readings = problem.evidence.edges, problem.evidence.readings
    return outline_equations(poses, problem.outlines, edges, readings, which, reach, tolerance)


def _prior(problem: Problem, poses: Array) -> Array:
    """Equations that keep each pose near a similarity, and its landmarks near the clicks.

    Both have heavy tails, so that clear evidence overrules them.
    """
    p, q, tx, ty, a, b, k, _ = poses.T[..., None]
    factor, shift = p + 1j * q, tx + 1j * ty
    # Off the optical axis, a camera with perspective sees the object a little from one side.
    aside = ((shift - problem.evidence.middle) / factor)[:, 0]
    rows = np.zeros((len(poses), 4, POSE_TERMS + 1))
    rows[:, :, 4:-1] = np.eye(4)
    rows[:, 0, 6], rows[:, 1, 6] = -aside.real, -aside.imag
    rows[..., -1] = -np.einsum("nij,nj->ni", rows[..., :-1], poses)
    rows /= np.sqrt(problem.freedom**2 + rows[..., -1] ** 2 / 4)[..., None]
    if len(problem.clicks):
        x, y, z = np.moveaxis(problem.landmarks, 2, 0)
        point = (x + a * z + 1j * (y + b * z)) / (1 - k * z)
        gap = problem.clicks - factor * point - shift
        lever, one = factor * z / (1 - k * z), np.ones_like(gap)
        slopes = point, 1j * point, one, 1j * one, lever, 1j * lever, lever * point, 0 * one
        marks = np.stack([*slopes, gap], 2) / np.hypot(_CLICK_NOISE, abs(gap) / 2)[..., None]
        rows = np.concatenate([rows, marks.real, marks.imag], 1)
    return rows[..., :-1].transpose(0, 2, 1) @ rows / _SAMPLES


def _solve(equations: Array) -> Array:
    """Solve each [A | b], with enough damping to leave alone what the picture does not fix."""
    matrix = equations[..., :-1].copy()
    diagonal = np.einsum("nii->ni", matrix)
    diagonal += 1e-5 * diagonal + 1e-4
    return np.linalg.solve(matrix, equations[..., -1:])[..., 0]


def _moved(poses: Array, step: Array) -> Array:
    poses = poses + step
    poses[:, 4:] = np.clip(poses[:, 4:], -_LIMITS, _LIMITS)
    return poses
