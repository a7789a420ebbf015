"""Gauss-Newton refinement of many poses at once. `equations` defines a pose's eight terms."""

from dataclasses import dataclass

import numpy as np

from specrec.geometry.pose.equations import (
    LIGHT_TERMS,
    POSE_TERMS,
    outline_equations,
    shading_equations,
)
from specrec.geometry.pose.evidence import Evidence
from specrec.scene import Array

_EDGE_NOISE = 0.35  # pixels
_SHADING_WEIGHT = 8.0
_OUTLINE_COST = 2.0
_CLICK_NOISE = 1.0
_LIMITS = np.array([0.25, 0.25, 0.3, 1.5])  # of turn, tilt, perspective and the edges' offset
_SAMPLES = 30
TOL = 0.8


@dataclass(frozen=True)
class Problem:
    """The picture, and how far a pose may stray from a similarity."""

    evidence: Evidence
    turning: bool
    clicks: Array  # (k,) the picture's landmarks in the evidence, as x + iy; k may be 0


def fit_outline(
    problem: Problem,
    poses: Array,
    outlines: Array,
    landmarks: Array,
    readings: Array,
    reaches: tuple[float, ...],
) -> tuple[Array, Array]:
    """Move (n, 8) poses onto edges, one step for each reach in pixels. Returns poses and costs."""
    outlines = np.ascontiguousarray(outlines, np.float32)
    for reach in reaches:
        tolerance = reach / 3
        equations, support = outline_equations(
            poses, outlines, readings, problem.evidence.edges, reach, tolerance
        )
        equations = equations / tolerance**2 + _prior(problem, poses, landmarks)
        poses = _moved(poses, _solve(equations))
    return poses, 1 - support


def fit_shading(
    problem: Problem,
    poses: Array,
    outlines: Array,
    pairs: Array,
    landmarks: Array,
    *,
    steps: int,
    loose: bool,
) -> tuple[Array, Array, Array]:
    """Fit outline and shading together. Returns the poses, their costs and the outlines' support.

    The lighting is fitted with the pose, in the same equations, so neither lags behind the other.
    """
    outlines, pairs = (np.ascontiguousarray(x, np.float32) for x in (outlines, pairs))
    lamps = np.tile([0.0, 0.0, 1.0, 0.1], (len(poses), 1))
    weights, noise = np.zeros((len(poses), LIGHT_TERMS)), np.full(len(poses), 0.1)
    for step in range(-2, steps + 1):  # the first two find the lighting alone
        equations, lamp_equations, residual, contrast = shading_equations(
            poses, pairs, problem.evidence.shading, lamps, weights, noise, GM, RT
        )
        if step >= 0:
            outline, support = outline_equations(
                poses, outlines, np.zeros(len(poses), int), problem.evidence.edges, 2.0, TOL
            )
        if step == steps:
            break
        lamps, noise = _solve(lamp_equations), 1.5 * residual
        if step < 0:
            weights = _solve(equations[:, POSE_TERMS:, POSE_TERMS:])
            continue
        geometric = outline / _EDGE_NOISE**2 + _prior(problem, poses, landmarks, loose)
        equations *= _SHADING_WEIGHT
        equations[:, :POSE_TERMS, :POSE_TERMS] += geometric[..., :-1]
        equations[:, :POSE_TERMS, -1] += geometric[..., -1]
        solution = _solve(equations)
        poses, weights = (
            _moved(poses, OVER * solution[:, :POSE_TERMS]),
            solution[:, POSE_TERMS:].copy(),
        )
    return poses, np.log(residual / contrast) + _OUTLINE_COST * (1 - support), support


OVER = 1.5


def _prior(problem: Problem, poses: Array, landmarks: Array, loose=False) -> Array:
    """Equations that keep the pose near a similarity, and its (n, k, 3) landmarks near the clicks."""
    # Off the optical axis, a camera with perspective sees the object a little from one side.
    aside = (poses[:, 2:4] @ [1, 1j] - problem.evidence.middle) / (poses[:, :2] @ [1, 1j])
    rows = np.zeros((len(poses), 4, POSE_TERMS + 1))
    rows[:, :, 4:-1] = np.eye(4)
    rows[:, 0, 6], rows[:, 1, 6] = -aside.real, -aside.imag
    rows[:, :, -1] = -np.einsum("nij,nj->ni", rows[:, :, :-1], poses)
    rows /= np.sqrt(
        _SAMPLES
        * (
            np.array(TF if problem.turning else LF if loose else FF) ** 2
            + TAIL * rows[:, :, -1] ** 2
        )
    )[..., None]
    equations = rows[:, :, :-1].transpose(0, 2, 1) @ rows
    if len(problem.clicks):
        p, q, tx, ty, a, b, k, _ = poses.T[..., None]
        x, y, z = np.moveaxis(landmarks, 2, 0)
        near, factor = 1 / (1 - k * z), p + 1j * q
        point = (x + a * z + 1j * (y + b * z)) * near
        gap = problem.clicks - factor * point - tx - 1j * ty
        depth, one = factor * near * z, np.ones_like(gap)
        rows = [point, 1j * point, one, 1j * one, depth, 1j * depth, depth * point, 0 * one, gap]
        weighted = (
            np.stack(rows, 1) / np.sqrt(_SAMPLES * (_CLICK_NOISE**2 + abs(gap) ** 2 / 4))[:, None]
        )
        equations += (weighted[:, :-1].conj() @ weighted.transpose(0, 2, 1)).real
    return equations


def _solve(equations: Array) -> Array:
    """Solve each [A | b], with enough damping to leave alone what the picture does not fix."""
    matrix = equations[..., :-1].copy()
    diagonal = np.einsum("nii->ni", matrix)
    diagonal += 1e-4 * diagonal + 1e-4
    return np.linalg.solve(matrix, equations[..., -1:])[..., 0]


def _moved(poses: Array, step: Array) -> Array:
    poses = poses + step
    poses[:, 4:] = np.clip(poses[:, 4:], -_LIMITS, _LIMITS)
    return poses


GM = 0.0
RT = True
TAIL = 0.5
TF = [0.1, 0.1, 0.05, 0.3]
LF = [0.04, 0.04, 0.05, 0.3]
FF = [0.005, 0.005, 0.05, 0.3]
