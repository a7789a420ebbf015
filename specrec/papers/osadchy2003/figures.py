"""The counterparts of figures 2 to 5 of the 2003 paper."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from specrec.methods.base import Explanation, Method
from specrec.papers.osadchy2003.glass import Glass
from specrec.papers.osadchy2003.lambertian_specular import LambertianSpecular
from specrec.report.drawing import (
    CANDIDATE_COLOUR,
    HIGHLIGHT_COLOUR,
    display,
    gaussian_sphere,
    white_level,
)
from specrec.scene import Array, GalleryObject, Photos

_WIDTH_INCHES = 7.0
_Window = tuple[slice, slice]


class Pair(NamedTuple):
    item: GalleryObject
    photo: Photos  # a batch of one, on that object's grid


def draw_spheres(right: Pair, wrong: Pair) -> Figure:
    """Figure 2: on the right object's Gaussian sphere the candidates gather in a disk."""
    figure, (panels,) = _panels(1, 4)
    _show(panels[0], display(right.photo.radiance[0][_window(right.item)]), "(a) query")
    good, bad = (_explain(LambertianSpecular(), *pair) for pair in (right, wrong))

    def sphere(pair: Pair, found: Explanation, *, segmented: bool) -> Array:
        return gaussian_sphere(
            pair.item.surface.normals,
            found.highlights if segmented else None,
            candidates=found.details["candidates"],
            disk=found.details["disk"] if segmented else None,
            size=512,
        )

    _show(panels[1], sphere(right, good, segmented=False), "(b) candidates, right object")
    _show(panels[2], sphere(right, good, segmented=True), "(c) disk, right object", _errors(good))
    _show(panels[3], sphere(wrong, bad, segmented=True), "(d) disk, wrong object", _errors(bad))
    return figure


def draw_glass(right: Pair, wrong: Pair) -> Figure:
    """Figure 3: only the right glass's disk maps back onto the photo's brightest pixels."""
    figure, (panels,) = _panels(1, 4)
    window = _window(right.item, wrong.item)
    good, bad = (_explain(Glass(), *pair) for pair in (right, wrong))
    _show(panels[0], display(right.photo.radiance[0][window]), "(a) query")
    blank = np.zeros_like(right.item.surface.mask)
    candidates = _marks(blank, good.details["candidates"], CANDIDATE_COLOUR)
    _show(panels[1], candidates[window], "(b) candidates")
    cases = ((right, good, "(c) right glass"), (wrong, bad, "(d) wrong glass"))
    for axes, ((item, _), found, title) in zip(panels[2:], cases, strict=True):
        picture = _marks(item.surface.mask, found.highlights, HIGHLIGHT_COLOUR)
        _show(axes, picture[window], title, f"overlap {1 - found.score:.2f}")
    return figure


def draw_recognition(right: Pair, wrong: Pair) -> Figure:
    """Figure 4: a query, two objects' references, and their renderings less the highlights."""
    figure, (panels,) = _panels(1, 5)
    window, grey = _window(right.item, wrong.item), right.photo.grey()[0]
    white = white_level(grey[right.item.surface.mask])
    _show(panels[0], display(grey[window], white), "(a) query")
    for place, ((item, photo), name) in enumerate(((right, "right"), (wrong, "wrong"))):
        if item.references is not None:
            known, kind = item.references.grey()[0], "reference"
        else:
            assert item.albedo is not None
            known, kind = item.albedo.mean(axis=-1), "albedo"
        picture = display(known[window], white_level(known[item.surface.mask]))
        _show(panels[1 + place], picture, f"({'bc'[place]}) {name} {kind}")

        found = _explain(LambertianSpecular(), item, photo)
        assert found.diffuse is not None and found.highlights is not None
        picture = display(np.where(found.highlights, 0, found.diffuse)[window], white)
        title = f"({'de'[place]}) {name} rendering"
        _show(panels[3 + place], picture, title, f"score {found.score:.3g}")
    return figure


def draw_profiles(cases: Sequence[Pair]) -> Figure:
    """Figure 5: a row for each object and photo of it, with the highlight taken apart."""
    figure, rows = _panels(len(cases), 5)
    titles = ("query", "specular part", "albedo", "rendering", "specular profile")
    for panels, (item, photo) in zip(rows, cases, strict=True):
        found = _explain(LambertianSpecular(profile="monotone"), item, photo)
        assert found.diffuse is not None and found.specular is not None
        assert found.highlights is not None
        window, grey = _window(item), photo.grey()[0]
        zoom = _square_around(found.highlights if found.highlights.any() else item.surface.mask)
        white, albedo = white_level(grey[item.surface.mask]), found.details["albedo"]

        _show(panels[0], display(grey[window], white))
        corner = [zoom[axis].start - window[axis].start - 0.5 for axis in (1, 0)]
        height, width = grey[zoom].shape
        colour = np.divide(HIGHLIGHT_COLOUR, 255)
        panels[0].add_patch(Rectangle((corner[0], corner[1]), width, height, fill=False, ec=colour))
        _show(panels[1], display(found.specular[zoom], white))
        _show(panels[2], display(albedo[zoom], 2 * white_level(albedo)))
        _show(panels[3], display((found.diffuse + found.specular)[window], white))
        _plot_profile(panels[4], found, white)
    for axes, title in zip(rows[0], titles, strict=True):
        axes.set_title(title, fontsize=8)
    rows[-1][-1].set_xlabel("degrees from the peak", fontsize=7)
    return figure


def albedo_contrast(pair: Pair) -> float:
    """How far the estimated albedo is from uniform, unmoved by a few odd pixels."""
    albedo = _explain(LambertianSpecular(), *pair).details["albedo"][pair.item.surface.mask]
    low, high = np.percentile(albedo, [15, 85])
    return float((high - low) / high) if high > 0 else 0.0


def _plot_profile(axes: Axes, found: Explanation, white: float) -> None:
    """The fitted profile over each pixel's excess, as shares of the picture's white."""
    angles, profile = found.details["profile"]
    axes.plot(angles, found.details["excess"] / white, ".", c="0.7", ms=1.5)
    axes.plot(angles, profile / white, c=np.divide(HIGHLIGHT_COLOUR, 255), lw=1.1)
    axes.set(xlim=(0, None), box_aspect=1)
    axes.tick_params(labelsize=7)


def _explain(method: Method, item: GalleryObject, photo: Photos) -> Explanation:
    return method.explain(method.prepare(item), photo)


def _errors(found: Explanation) -> str:
    """Equation 1's count."""
    return f"{np.count_nonzero(found.highlights != found.details['candidates'])} misclassified"


def _panels(rows: int, columns: int) -> tuple[Figure, Array]:
    height = rows * (_WIDTH_INCHES / columns - 0.1) + 0.45
    figure = Figure(figsize=(_WIDTH_INCHES, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def _show(axes: Axes, picture: Array, title: str = "", caption: str = "") -> None:
    axes.imshow(picture, interpolation="none")
    axes.set_title(title, fontsize=8)
    axes.set_xlabel(caption, fontsize=7)
    axes.set(xticks=[], yticks=[], frame_on=False)


def _marks(outline: Array, marked: Array | None, colour: tuple[int, int, int]) -> Array:
    picture = np.full((*outline.shape, 3), 245, np.uint8)
    picture[outline] = 210
    picture[marked] = colour
    return picture


def _window(*items: GalleryObject) -> _Window:
    return _square_around(np.any([item.surface.mask for item in items], axis=0))


def _square_around(mask: Array) -> _Window:
    """A square with a margin round the mask, as far as the frame allows."""
    places = np.argwhere(mask)
    low, high = places.min(axis=0), places.max(axis=0) + 1
    sides = np.minimum(int(1.1 * (high - low).max()) + 2, mask.shape)
    top, left = np.clip((low + high - sides) // 2, 0, mask.shape - sides)
    return slice(top, top + sides[0]), slice(left, left + sides[1])
