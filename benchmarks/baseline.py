"""Table 1 of the 2003 paper in plain NumPy: the yardstick for speed, and the tests' reference.

It is vectorised over photos and loops over objects and over 24 disk centres. It shares no code
with the product's methods, and expects whole, valid photos and a reference for every object.
"""

import numpy as np

from specrec.scene import Array, GalleryObject, Photos

CENTRES, TOLERANCE, SHARE, RINGS = 24, np.radians(10), 0.05, 8


def score_table1(items: list[GalleryObject], photos: Photos) -> dict[str, Array]:
    """Each of the five methods' scores, (photos, objects). Lower is better."""
    grey = photos.radiance.mean(axis=-1)
    directions = gradient_directions(grey)
    edge = np.concatenate([grey[:, 0], grey[:, -1], grey[:, 1:-1, 0], grey[:, 1:-1, -1]], axis=1)
    contrast = (grey - edge.mean(axis=1)[:, None, None]) ** 2
    contrast /= contrast.sum(axis=(1, 2), keepdims=True)

    scores: dict[str, list[Array]] = {}
    for item in items:
        wide = np.pad(item.surface.mask, 1, mode="edge")
        mask = item.surface.mask & wide[:-2, 1:-1] & wide[2:, 1:-1]
        mask &= wide[1:-1, :-2] & wide[1:-1, 2:]
        coverage = np.clip(contrast[:, mask].sum(axis=1) / 0.8, 1e-3, 1)
        for method, errors in compare(item, mask, grey, directions).items():
            scores.setdefault(method, []).append((errors + 1e-6) / coverage**2)
    return {method: np.stack(columns, axis=1) for method, columns in scores.items()}


def compare(item: GalleryObject, mask: Array, grey: Array, directions: Array) -> dict[str, Array]:
    assert item.references is not None
    reference_image = item.references.radiance[:1].mean(axis=-1)
    images, reference = unit(grey[:, mask].astype(float)), unit(reference_image[:, mask])
    normals = item.surface.normals[mask].astype(float)
    x, y, z = normals.T
    harmonics = np.stack([x**0, x, y, z, x * y, x * z, y * z, x**2 - y**2, 3 * z**2 - 1], axis=1)

    turns = directions[:, mask] - gradient_directions(reference_image)[:, mask]
    squares = ((turns + np.pi / 2) % np.pi - np.pi / 2) ** 2
    centred = unit(images - images.mean(axis=1, keepdims=True))
    shading, reference_shading = fit(harmonics, images), fit(harmonics, reference)

    refit, inside, _ = find_highlights(reference, reference_shading, normals, harmonics)
    matte_reference = np.where(inside, refit, reference)
    gain = 1 / np.linalg.norm(matte_reference)
    matte_shading, _, specular = find_highlights(images, shading, normals, harmonics)
    return {
        "correlation": 1 - centred @ unit(reference - reference.mean())[0],
        "gradient": np.nan_to_num(squares, nan=np.pi**2 / 12).mean(axis=1),
        "subspace9": ((images - fit(harmonics * reference.T, images)) ** 2).sum(axis=1),
        "lambertian": albedo_error(images, shading, reference, reference_shading),
        "lambertian_specular": albedo_error(
            images - specular, matte_shading, gain * matte_reference, gain * refit
        ),
    }


def unit(rows: Array) -> Array:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def gradient_directions(grey: Array) -> Array:
    down, across = np.gradient(grey, axis=(1, 2))
    return np.where((down == 0) & (across == 0), np.nan, np.arctan2(down, across))


def fit(basis: Array, images: Array) -> Array:
    """Equations 3 and 4."""
    return images @ np.linalg.pinv(basis).T @ basis.T


def albedo_error(image: Array, shading: Array, reference: Array, its_shading: Array) -> Array:
    """Equation 6, and the comparison of section 3.6."""
    albedo = (its_shading * reference + shading * image) / (its_shading**2 + shading**2)
    return ((image - albedo * shading) ** 2).sum(axis=1)


def find_highlights(
    images: Array, shading: Array, normals: Array, harmonics: Array
) -> tuple[Array, Array, Array]:
    """Sections 3.2 to 3.5: the refitted shading, the highlight's pixels and its ring profile."""
    excess = images - shading
    rank = -round(SHARE * len(normals)) - 1
    candidates = excess > np.maximum(np.partition(excess, rank)[:, [rank]], 0)
    lights = unit(shading @ np.linalg.pinv(normals).T)
    reach = best_disks(normals, candidates, lights)
    inside = reach <= 1

    products = (harmonics[:, :, None] * harmonics[:, None]).reshape(-1, 81)
    gram = (~inside @ products).reshape(-1, 9, 9)
    lighting = np.linalg.pinv(gram) @ ((images * ~inside) @ harmonics)[..., None]
    shading = lighting[..., 0] @ harmonics.T

    excess, specular = images - shading, np.zeros_like(images)
    rings = np.where(inside, np.minimum(np.floor(reach * RINGS), RINGS - 1), -1)
    for ring in range(RINGS):
        members = rings == ring
        mean = (excess * members).sum(axis=1) / np.maximum(members.sum(axis=1), 1)
        specular += members * mean[:, None]
    return shading, inside, specular


def best_disks(normals: Array, candidates: Array, lights: Array) -> Array:
    """Equation 1. Returns each pixel's distance from the best disk's centre, over its radius."""
    votes = np.where(candidates, 1, -1)
    best, reach = np.zeros(len(votes)), np.full(votes.shape, np.inf)
    rows = np.arange(len(votes))
    for centre in disk_centres(lights):
        distances = np.sqrt(np.maximum(2 - 2 * centre @ normals.T, 1e-12))
        order = np.argsort(distances, axis=1)
        gains = np.take_along_axis(votes, order, axis=1).cumsum(axis=1)
        last = gains.argmax(axis=1)
        better = gains[rows, last] > best
        best[better] = gains[rows, last][better]
        reach[better] = distances[better] / distances[rows, order[rows, last]][better, None]
    return reach


def disk_centres(lights: Array) -> Array:
    """Halfway vectors, (24, q, 3), for a spiral of lights around each of (q, 3)."""
    cosine = np.linspace(1, np.cos(TOLERANCE), CENTRES)[:, None, None]
    azimuth = np.arange(CENTRES)[:, None, None] * np.pi * (3 - np.sqrt(5))
    away = unit(lights + np.array([0, 0, 1]))
    first, second = (np.eye(3)[axis] - 2 * away[:, [axis]] * away for axis in (0, 1))
    around = np.cos(azimuth) * first + np.sin(azimuth) * second
    return unit(cosine * lights + np.sqrt(1 - cosine**2) * around + np.array([0, 0, 1]))
