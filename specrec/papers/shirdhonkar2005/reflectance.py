"""Estimate an object's albedo and mirror fraction from one photo under unknown light."""

import numpy as np

from specrec.lighting.basis import reflect
from specrec.lighting.harmonics import real_harmonics, spread_directions
from specrec.scene import Array

_MEAN_ALBEDO = 0.5  # a photo cannot tell a dark object from a dim lamp
_GLAZE = 0.04  # the mirror fraction of glaze, glass and plastic
_SHARPNESS = 32  # of the window on a highlight: it falls to a half at 17°
_DARK = 0.6  # a pixel is half trusted where the shading is this share of its mean,
_SHINY = 0.1  # or where the highlight adds this share to it
_SAMPLES = 1500


def estimate_reflectance(
    normals: Array,
    image: Array,
    usable: Array,
    view: Array,
    albedo: Array | None = None,
    mirror: float | None = None,
) -> tuple[Array, float]:
    """Fill in whichever of `albedo` (pixels,) and `mirror` was not measured.

    `image` (pixels,) is grey and taken from the direction `view`; only its `usable` pixels count.
    The albedo is the image over its shading, drawn to the mean where that is dark or shiny. The
    mirror fraction follows from the light in the strongest highlight against the shading's peak.
    A photo may clip or miss its highlights, so the fraction is never put below that of a glaze.
    """
    assumed = np.full(len(normals), _MEAN_ALBEDO) if albedo is None else albedo
    sample = np.flatnonzero(usable)
    sample = sample[:: len(sample) // _SAMPLES + 1]
    measured = albedo is not None and mirror is not None
    if measured or not image[sample].sum() > 0 or not assumed[sample].any():
        return assumed, _GLAZE if mirror is None else mirror

    harmonics = real_harmonics(normals, 2)
    shading = harmonics @ _robust_fit(harmonics[sample] * assumed[sample, None], image[sample])
    level = image[sample].mean() / assumed[sample].mean()
    shading = np.maximum(shading, 1e-3 * level)
    reflected = reflect(view, normals)
    lamp, glare = _highlight(reflected[sample], (image - assumed * shading)[sample])
    if mirror is None:
        # A lamp of flux Φ puts mirror Φ into its highlight, and (1 - mirror) Φ / π into the peak.
        flux = glare * 4 * np.pi / (_SHARPNESS + 1)
        mirror = max(float(flux / (flux + np.pi * shading[sample].max())), _GLAZE)
    if albedo is None:
        shine = glare * _window(reflected @ lamp) / (assumed * shading)
        trust = usable / (1 + (_DARK * level / shading) ** 2) / (1 + (shine / _SHINY) ** 2)
        albedo = assumed + trust * (np.clip(image / shading, 0, 1) - assumed)
    return albedo, mirror


def _robust_fit(basis: Array, image: Array) -> Array:
    """Least squares, reweighted so that highlights and shadows count for little."""
    weights = np.ones(len(image))
    for _ in range(6):
        gram = (basis.T * weights) @ basis
        gram += 1e-7 * gram.trace() * np.eye(len(gram))
        coefficients = np.linalg.solve(gram, (weights * image) @ basis)
        misfit = np.abs(image - basis @ coefficients)
        weights = 1 / (1 + (misfit / (2 * np.median(misfit) + 1e-4 * image.mean())) ** 2)
    return coefficients


def _highlight(reflected: Array, excess: Array) -> tuple[Array, float]:
    """The direction around which the mean `excess` is greatest, and that mean."""
    lamps = spread_directions(256)
    windows = _window(lamps @ reflected.T)
    # A few stray pixels at the edge of a window make no highlight.
    means = windows @ excess / (windows.sum(axis=1) + 0.002 * len(excess) + 1)
    best = means.argmax()
    return lamps[best], max(float(means[best]), 0.0)


def _window(cosines: Array) -> Array:
    """Integrates to 4π / (sharpness + 1) over the sphere, near enough."""
    return np.exp((cosines.astype(np.float32) - 1) * ((_SHARPNESS + 1) / 2))
