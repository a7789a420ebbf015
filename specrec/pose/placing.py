"""Where on a known table an object may stand, though no region shows the whole of it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from specrec.geometry.vectors import lengths
from specrec.pose.claims import Claim
from specrec.pose.finder import Finder
from specrec.pose.fits import Fits
from specrec.pose.fitting import MEASURES, Priors, Schedule, fit_poses
from specrec.pose.judge import FEATURES
from specrec.pose.leads import Examine
from specrec.pose.scenery import Scenery
from specrec.pose.stock import Stock
from specrec.pose.sweep import sweep
from specrec.pose.table import Table
from specrec.scene import Array, Region

_SCHEDULE = Schedule((4, 3, 2), region=0.0, shading=0.3, tolerance=1.0)
_PEAKS, _FITTED, _RENDERED, _EXAMINED = 5000, 250, 12, 6  # poses, for each that is wanted
_APART = 0.35  # radii across the photo, or radians, by which two poses differ
# Things stand near other things, so a score falls with gaps beyond this share of their distance.
_ELBOW_ROOM, _GATHERING = 0.15, 0.35
_SMOOTH = 0.45  # of the shading explained; any round object explains as much of a clean photo
_NEARBY = np.ones((5, 5), np.uint8)

_ODDS = {
    "swept": 1.0,  # the sweep's score, but for the next
    "gathering": 7.0,
    "colour": 1.2,  # the mean log odds of the pixels that it covers
    "hidden": -4.0,  # the share of those that other objects have taken
    "held": 2.0,  # by the table
    "outline": 4.5,  # on edges
    "creases": 4.0,
    "shading": 4.0,
    "paint": 1.5,
    "overlap": 1.5,  # with the one region that is most like it
    "shown": 2.3,  # the share of it that regions within it cover
    "shading there": 18.0,
    "in any case": -6.0,
}
"""Log odds that the object is there, for each unit of what is measured."""


def place_on_table(
    finder: Finder, scenery: Scenery, examine: Examine, table: Table, item: int, count: int
) -> Iterator[Claim]:
    """An object's likeliest poses, enough for `count` of it, each fitted to its own region."""
    fits = _likeliest(finder.stock, scenery, table, item, count)
    seen = [_shown(finder.stock, scenery, fits[row : row + 1]) for row in range(len(fits))]
    for fit, covered, shown in sorted(seen, key=lambda each: -each[0].evidence[0])[
        : _EXAMINED * count
    ]:
        if (cues := examine(Region(shown.astype(np.float32), 0, 0))) is None:
            continue
        unseen = covered > cv2.dilate(shown.view(np.uint8), _NEARBY)
        others = cv2.dilate(unseen.view(np.uint8), _NEARBY).view(bool) | scenery.taken
        cues, poses = cues.behind(cues.from_picture(others)), fit.poses.copy()
        poses[:, 12] = cues.camera.fx
        fitted = finder.refit(cues, replace(fit, poses=poses), table)
        shading = fitted.features[:, list(FEATURES).index("shading explained")]
        odds = fit.evidence + _ODDS["shading there"] * np.minimum(shading, _SMOOTH)
        yield Claim(cues, fitted, odds, covered, shown, is_swept=True)


def _likeliest(stock: Stock, scenery: Scenery, table: Table, item: int, count: int) -> Fits:
    """By what needs no rendering. Their evidence is in log odds."""
    cues, radius = scenery.cues, stock.radius(item)
    others = scenery.positions / radius
    distance = float(np.median(lengths(others)))
    if cues.camera.fx / distance > max(cues.mask.shape):  # it dwarfs the photo, so has other units
        return Fits.starting(np.zeros(0, int), np.zeros((0, 9)), np.zeros((0, 3)), cues.camera.fx)
    gathering = _gathering(others, _ELBOW_ROOM * distance)
    plane = table.up, table.height / radius
    swept = sweep(scenery, stock.atlases[item], stock.sides(item), plane, distance, gathering)
    kept = _distinct(*swept, count)
    rotations, translations, scores = (each[kept] for each in swept)
    fits = Fits.starting(np.full(len(kept), item), rotations, translations, cues.camera.fx)
    if not len(fits):
        return fits
    rests = table.rests(stock.stance(item, fits.poses, cues.camera.fx))
    priors = Priors(np.zeros(len(fits), bool), np.zeros((len(fits), 0, 3)), rests)
    samples = stock.stored(fits, 64, 128)
    poses, measures = fit_poses(cues, fits.poses, samples, priors, _SCHEDULE)
    fits, measured = replace(fits, poses=poses), dict(zip(MEASURES, measures.T, strict=True))

    odds = scenery.colours.odds(stock.palette(item)) * (1 - cues.hidden) * stock.is_coloured[item]
    colour, hidden = _read(cv2.merge([odds, cues.hidden]), scenery, fits, samples.pairs[:, 0, :3]).T
    inner = measured["crease_length"]
    inner = inner / (inner + measured["outline_length"] / 2 + 1)
    measured |= {
        "swept": scores - gathering(translations),
        "gathering": gathering(translations),
        "colour": colour,
        "hidden": hidden,
        "held": table.holds(stock.stance(item, poses, cues.camera.fx)),
        "creases": (measured["creases"] - 0.4) * inner,
        "in any case": np.ones(len(fits)),
    }
    evidence = np.sum([_ODDS[name] * measured[name] for name in _ODDS if name in measured], axis=0)
    return replace(fits, evidence=evidence)[
        np.argsort(-evidence, kind="stable")[: _RENDERED * count]
    ]


def _gathering(others: Array, room: float) -> Callable[[Array], Array]:
    def score(positions: Array) -> Array:
        return -_GATHERING * np.log1p(lengths(positions[:, None] - others).min(axis=1) / room)

    return score


def _distinct(rotations: Array, translations: Array, scores: Array, count: int) -> Array:
    """The best rows, without those that are near a better one."""
    order = np.argsort(-scores, kind="stable")[: _PEAKS * count]
    turns, depths = rotations[order].reshape(-1, 9), translations[order, 2]
    rays = (translations[order, 0] + 1j * translations[order, 1]) / depths
    kept: list[int] = []
    is_open = np.ones(len(order), bool)
    while is_open.any() and len(kept) < _FITTED * count:
        kept.append(best := int(is_open.argmax()))
        is_turned = turns @ turns[best] < 1 + 2 * np.cos(_APART)
        is_open &= is_turned | (np.abs(rays - rays[best]) * depths[best] > _APART)
    return order[kept]


def _read(image: Array, scenery: Scenery, fits: Fits, points: Array) -> Array:
    """The mean of an image over each fit's (3, n) points."""
    seen, camera = fits.rotations @ points + fits.translations[..., None], scenery.cues.camera
    x, y = (
        (camera.fx * seen[:, k] / seen[:, 2] + camera[2 + k]).astype(np.float32) for k in (0, 1)
    )
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).mean(axis=1)


def _shown(stock: Stock, scenery: Scenery, fit: Fits) -> tuple[Fits, Array, Array]:
    """With what the regions say; and the pixels that it covers, and is seen in.

    An object's visible part is one of the regions, or a few together.
    """
    covered = scenery.cues.in_picture(stock.silhouette(scenery.cues, fit), scenery.taken.shape)
    shown, overlap = scenery.parts_of(covered)
    share = np.count_nonzero(shown & covered) / (np.count_nonzero(covered > scenery.taken) + 1)
    evidence = fit.evidence + _ODDS["overlap"] * overlap + _ODDS["shown"] * share
    return replace(fit, evidence=evidence), covered, shown
