"""Glass has no shading. It shows as bands where it bends light, and as glints on both surfaces."""

from dataclasses import dataclass

import cv2
import numpy as np

from specrec.scene import Array, Photos, Surface

_BINS = 48  # across the disk of normals
_GLINT_WIDTH = 13  # pixels; anything brighter that is wider is taken for the backdrop
_GLINT_FLOOR = 0.3  # of the typical brightness; less is the backdrop's own texture
_ROUNDS = 6


@dataclass(frozen=True)
class Glints:
    shared: float  # the share of their energy that one lighting of both surfaces explains
    specular: Array  # (H, W) as that lighting would give them
    highlights: Array  # (H, W) bool
    residual: Array  # (H, W)
    light: Array  # (3,) towards the brightest lamp


def describe_glass(surface: Surface) -> dict[str, Array]:
    assert surface.back_normals is not None
    sides = np.array([surface.normals, surface.back_normals])
    return {"mask": surface.mask, "sides": sides.astype(np.float16)}


def is_glass(model: dict[str, Array]) -> bool:
    return "sides" in model


def explain_glints(model: dict[str, Array], photo: Photos) -> Glints:
    """A lamp shows wherever either surface has the normal that mirrors it, and nowhere else.

    So the lighting is one non-negative function of the normal, found by multiplicative updates.
    """
    mask, grey = model["mask"], photo.grey()[0]
    level = float(np.median(grey[mask])) + 1e-9 if mask.any() else 1.0
    peaks = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((_GLINT_WIDTH,) * 2, np.uint8))
    glints = np.sqrt(np.maximum(peaks / level - _GLINT_FLOOR, 0)) * mask
    seen = glints[mask]
    cells = ((model["sides"][:, mask, :2] + np.float32(1)) * (_BINS - 1) / 2 + 0.5).astype(np.intp)
    cells = cells[..., 1] * _BINS + cells[..., 0]

    def gathered(values: Array) -> Array:
        sums = np.bincount(cells.ravel(), np.tile(values, 2), _BINS**2)
        return cv2.GaussianBlur(sums.reshape(_BINS, _BINS), (0, 0), 0.7).ravel()

    lighting, wanted = np.full(_BINS**2, 0.1), gathered(seen)
    for _ in range(_ROUNDS):
        lighting *= wanted / (gathered(lighting[cells].sum(axis=0)) + 0.5 * lighting + 1e-9)
    rendered = np.zeros(mask.shape, np.float32)
    rendered[mask] = lighting[cells].sum(axis=0)
    left, energy = np.square(glints - rendered).sum(), np.square(glints).sum()

    half = np.array(divmod(int(lighting.argmax()), _BINS)[::-1]) * 2 / (_BINS - 1) - 1
    half = np.append(half, np.sqrt(max(1 - half @ half, 0)))
    light = (2 * half[2] * half - [0, 0, 1]).astype(np.float32)
    specular = level * np.square(rendered)
    shared = float((energy - left) / (energy + 10))
    return Glints(shared, specular, rendered > 0.5, level * np.square(glints) - specular, light)


def band_evidence(model: dict[str, Array], photo: Photos) -> float:
    """How much of the photo's local detail the outline and the walls' grazing parts explain."""
    from specrec.pose.patches import explain_patches  # a rig's other jobs need no pose code

    mask = model["mask"].astype(np.float32)
    sides = model["sides"].astype(np.float32)
    grazing = [mask * (1 - side[..., 2]) ** 3 for side in sides]
    channels = cv2.GaussianBlur(cv2.merge([mask, *grazing, sides[0, ..., 1]]), (0, 0), 0.7)
    roots = np.sqrt(np.maximum(photo.radiance[0], 0))
    roots = cv2.GaussianBlur(roots / (np.quantile(roots, 0.9) + np.float32(1e-9)), (0, 0), 0.5)
    explained, freedom = explain_patches(roots, channels, (0, 0))[:2].sum(axis=0)
    return float(explained - 0.05 * freedom) / mask.size
