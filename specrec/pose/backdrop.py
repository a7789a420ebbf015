"""Tell the object from the backdrop, roughly: enough to say where the search should look."""

import cv2
import numpy as np

from specrec.pose.edges import filled
from specrec.pose.retrieval import centre_and_radius
from specrec.scene import Array, Region

_SIDE = 96  # pixels on the long side of the copy that is examined
_LEAST_DIFFERENCE = 0.05  # of the object's area
_CONTRASTS = 0.1, 0.3  # that the two regions need, as shares of the object's own
_LEAST_AREA = 20  # in pixels of that copy
_FAINT = 3.0  # times the backdrop's own grain
_PLAIN = 0.1  # the typical difference of log radiance between places on a plain border


def against_backdrop(radiance: Array, left: int = 0, top: int = 0) -> list[Region]:
    """What differs from the border of a window, which starts at `left` and `top`. May be empty.

    A dark or faint patch may be part of the object, or its shadow or glow on the backdrop. Where
    that matters there are two regions: one with such patches, then one without. Before a black
    backdrop a third may follow, which guesses at a side that lies in shadow.
    """
    small = _reduced(radiance)
    if min(small.shape[:2]) < 8:
        return []
    wide, narrow = map(_main_parts, _distances_from_backdrop(small), _CONTRASTS, strict=True)
    weights: list[Array] = []
    for weight in (wide, narrow, _with_dark_side(wide, narrow, small)):
        is_new = not weights or abs(weight - weights[-1]).sum() > _LEAST_DIFFERENCE * weight.sum()
        if is_new and (weight > 0.5).sum() >= _LEAST_AREA:
            weights.append(weight)
    return [Region(cv2.resize(weight, radiance.shape[1::-1]), left, top) for weight in weights]


def faintly_against_backdrop(radiance: Array, left: int = 0, top: int = 0) -> list[Region]:
    """All that departs at all from a smooth backdrop, as clear glass does. May be empty."""
    small = np.maximum(_reduced(radiance), 0)
    logs = np.log(small.mean(axis=2) + black_level(small))
    y, x = np.indices(logs.shape) / max(logs.shape)
    terms = np.stack([x**i * y**j for i in range(3) for j in range(3 - i)], axis=-1)
    is_backdrop = np.ones(logs.shape, bool)
    is_backdrop[6:-6, 6:-6] = False
    for _ in range(3):
        departure = np.abs(logs - terms @ np.linalg.lstsq(terms[is_backdrop], logs[is_backdrop])[0])
        departure = cv2.GaussianBlur(departure, (0, 0), 0.7)
        limit = _FAINT * np.median(departure[is_backdrop]) + 0.002
        is_backdrop &= departure < limit
    square = np.ones((3, 3), np.uint8)
    solid = cv2.morphologyEx((departure > limit).astype(np.uint8), cv2.MORPH_CLOSE, square)
    weight = _main_parts(100 * cv2.erode(filled(solid), square).astype(np.float32), 0)
    if (weight > 0.5).sum() < _LEAST_AREA:
        return []
    return [Region(cv2.resize(weight, radiance.shape[1::-1]), left, top)]


def is_plain(radiance: Array) -> bool:
    """Whether the border of a window is even enough for `against_backdrop` to be relied on."""
    rim = _rim(radiance)
    return bool(np.quantile(np.abs(rim - np.roll(rim, 5, axis=0)).max(axis=1), 0.75) < _PLAIN)


def is_even(radiance: Array) -> bool:
    """Whether the border is of one colour all round, without even a gradient."""
    rim = _rim(radiance)
    return bool(np.quantile(np.abs(rim - np.median(rim, axis=0)).max(axis=1), 0.95) < _PLAIN)


def _rim(radiance: Array) -> Array:
    """The log radiance along the border, (n, 3)."""
    small = np.maximum(_reduced(radiance), 0)
    logs = np.log1p(small / black_level(small))
    return np.concatenate([logs[0], logs[:, -1], logs[-1, ::-1], logs[::-1, 0]])


def _reduced(radiance: Array) -> Array:
    shrink = min(1.0, _SIDE / max(radiance.shape[:2]))
    size = [max(1, round(side * shrink)) for side in radiance.shape[1::-1]]
    return cv2.resize(radiance, size, interpolation=cv2.INTER_AREA)


def black_level(radiance: Array) -> float:
    """Added before a logarithm, so that the noise of dark pixels is not taken for detail."""
    white = max(np.quantile(radiance[::2, ::2], 0.98), 1e-3 * radiance.max())
    return 0.02 * float(white) + 1e-12


def _distances_from_backdrop(radiance: Array) -> tuple[Array, Array]:
    """Each pixel's squared Mahalanobis distance from the backdrop: as lit, and in any shadow."""
    radiance = np.maximum(radiance, 0)
    radiance /= black_level(radiance)
    colour = cv2.GaussianBlur(np.log1p(radiance), (0, 0), 0.7)
    radiance = np.expm1(colour)
    border = np.ones(colour.shape[:2], bool)
    border[3:-3, 3:-3] = False
    samples = colour[border][::2]
    ones = np.ones(3, np.float32)
    distance = np.square(samples - np.median(samples, 0)) @ ones * 100
    for _ in range(3):  # the object or its shadow may reach the border
        kept = samples[distance <= max(np.quantile(distance, 0.7), 8)]
        mean = kept.mean(0)
        # The floor lets brightness vary more than hue, as it does in folds.
        covariance = np.cov(kept.T) + 0.015**2 * np.eye(3) + 0.06**2
        whiten = np.linalg.cholesky(np.linalg.inv(covariance)).astype(np.float32)
        distance = np.square((samples - mean) @ whiten) @ ones
    backdrop = np.expm1(mean)
    dimming = np.minimum(radiance @ ones / (backdrop.sum() + 1e-6), 1)
    # Shadows are lit by other light than the backdrop, so their hue is known less well.
    from_shadow = (colour - np.log1p(dimming[..., None] * backdrop)) @ whiten
    return (
        np.square((colour - mean) @ whiten) @ ones,
        np.square(from_shadow) @ ones * (0.25 + 0.75 * dimming),
    )


def _main_parts(distance: Array, share: float) -> Array:
    """Squash distances to between 0 and 1, and drop threads and specks."""
    # Weighted by itself, the mean is the object's, however small that is.
    typical = float(np.sum(distance * np.sqrt(distance)) / (distance.sum() + 1e-9))
    threshold = max(3.5, share * typical) ** 2
    weight = distance**2 / (distance**2 + threshold**2)

    solid = cv2.morphologyEx((weight > 0.5).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    count, labels = cv2.connectedComponents(solid)
    labels = labels.astype(np.intp)
    mass: Array = np.bincount(labels.ravel(), distance.ravel(), count)
    mass[0] = 0
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    mass[rim] *= 0.2  # what reaches the border is likelier to be backdrop
    large = (mass > 0.05 * mass.max())[labels]
    return weight * cv2.dilate(large.astype(np.uint8), np.ones((5, 5)))


def _with_dark_side(wide: Array, weight: Array, radiance: Array) -> Array:
    """Extend a region lit from one side into the blackness on its other side.

    It stays as it is if that side can be seen, and so lies in the `wide` region already.
    """
    grey = np.maximum(radiance @ np.full(3, 1 / 3, np.float32), 0)
    if not (weight * grey).any():
        return weight
    centre, radius = centre_and_radius(weight)
    away = complex(*(centre - centre_and_radius(weight * grey)[0]))
    if abs(away) < 0.08 * radius:
        return weight
    extended = weight
    for shift in np.linspace(0, 0.75 * radius * away / abs(away), 5)[1:]:
        matrix = np.array([[1, 0, shift.real], [0, 1, shift.imag]])
        extended = np.maximum(extended, cv2.warpAffine(weight, matrix, weight.shape[::-1]))
    added = (extended - weight) * (grey < 3 * black_level(radiance))
    return weight if np.vdot(added, wide) > 0.5 * added.sum() else weight + added
