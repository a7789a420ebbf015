"""Galleries of look-alikes, photographed on a table from any side, with their true poses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase
from typing import Any, Literal, get_args

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from specrec.dataset.model import ModelInfo
from specrec.dataset.models_info import MODELS_INFO, models_info_entry
from specrec.demo import parts, solids, wares
from specrec.demo.path_tracer import find_panoramas, read_panorama
from specrec.demo.room import Camera, Tabletop, furnish, hold_camera, phone_picture
from specrec.demo.room_tracer import RoomTracer
from specrec.demo.studio import quantise
from specrec.demo.wares import Kind, Ware
from specrec.demo.writer import DatasetWriter
from specrec.errors import InputError
from specrec.evaluation.pose_errors import place, pose_matrix
from specrec.files.hints import BOX_COLUMNS
from specrec.scene import Array

Given = Literal["box", "mask", "camera"]

_TELLING_SHARE = 0.01  # of a part's pixels, on which each look-alike must differ from it
_TELLING_DEPTH = 0.04
_VIEWS_TRIED = 30
_GAP = 0.002  # beneath an object, so that a ray meets its base and the table in turn


@dataclass(frozen=True)
class HandheldRecipe:
    kinds: tuple[Kind, ...] = ("pots",)  # which the families take in turn
    seed: int = 0
    objects: int = 24
    photos: int = 72  # in all
    size: int = 384  # a photo's width; its height is three quarters of that
    samples: int = 36  # paths per pixel, on and near the object
    family_size: int = 4
    scan_grid: tuple[int, int] = (90, 120)  # a vessel's vertices along and around its outside

    given: tuple[Given, ...] = ()  # what photos.csv tells recognition
    elevations: tuple[float, float] = (12, 65)  # of the camera, in degrees
    tables: tuple[Tabletop, ...] = get_args(Tabletop)
    horizons: float = 0.3  # share of the photos in which the table ends near the object
    panoramas: Path | None = None  # a folder of .hdr files, which light half of the photos

    def __post_init__(self) -> None:
        if min(self.objects, self.photos, self.samples) < 1 or self.seed < 0:
            raise InputError("objects, photos and samples must be positive, and seed from 0.")
        if not 1 <= self.family_size <= parts.FAMILY_SIZE:
            raise InputError(f"family_size must be from 1 to {parts.FAMILY_SIZE}.")
        if self.size < 32:
            raise InputError("size must be 32 pixels or more.")
        if self.scan_grid[0] * self.scan_grid[1] > 25_000:
            raise InputError("scan_grid may hold 25,000 vertices at most.")


HANDHELD_RECIPES = {
    "handheld": HandheldRecipe(
        ("parts", "pots", "glasses"),
        seed=3,
        objects=9,
        photos=18,
        samples=81,
        family_size=3,
        scan_grid=(72, 84),
        given=("box",),
        elevations=(32, 55),
        tables=("plain",),
        horizons=0,
    ),
    "handheld-pots": HandheldRecipe(("pots",), seed=21),
    "handheld-parts": HandheldRecipe(("parts",), seed=22, objects=40, photos=80),
    "handheld-glasses": HandheldRecipe(("glasses",), seed=23, objects=16, photos=48),
}


def generate_handheld(folder: Path, recipe: HandheldRecipe) -> None:
    """Write a dataset into a new folder. The same recipe always gives the same dataset.

    Each photo's true mask is in masks/, whether or not the sheet names it. models_info.json holds
    the objects' symmetries.
    """
    panoramas = find_panoramas(recipe.panoramas)
    writer = DatasetWriter(folder, np.random.default_rng(recipe.seed), photos=recipe.photos)
    models = {}
    for index, (name, ware, others) in enumerate(_catalogue(recipe)):
        rng = np.random.default_rng([recipe.seed, 2, index])
        to_scan, unit = _scanner_frame(rng)
        vertices, faces = ware.scan
        surface = unit * place(to_scan, vertices), faces
        scan = writer.mesh(f"scans/{name}.ply", surface, ware.colours)
        material = "glass" if ware.glaze.finish == "glass" else "opaque"
        writer.row("objects", object=name, scan=scan, material=material)
        models[name] = models_info_entry(_symmetries(ware, to_scan, unit))
        for _ in range(index, recipe.photos, recipe.objects):
            placement, camera, tracer = _telling_view(rng, recipe, ware, others)
            cells = _add_photo(writer, rng, recipe, camera, tracer, panoramas)
            pose = camera.pose @ placement @ np.linalg.inv(to_scan)
            truth = pose_cells(pose[:3, :3], unit * pose[:3, 3])
            writer.row("photos", **cells, object=name, **truth)
    writer.json(MODELS_INFO, models)
    writer.finish(references="none")


def _catalogue(recipe: HandheldRecipe) -> Iterator[tuple[str, Ware, list[Ware]]]:
    """Each object's name, the object and the rest of its family."""
    for number, first in enumerate(range(0, recipe.objects, recipe.family_size)):
        rng = np.random.default_rng([recipe.seed, 1, number])
        count, kind = divmod(number, len(recipe.kinds))
        size = min(recipe.family_size, recipe.objects - first)
        family = wares.family(rng, recipe.kinds[kind], count, size, recipe.scan_grid)
        for letter, ware in zip(ascii_lowercase, family, strict=False):
            others = [other for other in family if other is not ware]
            yield f"{ware.noun}{count + 1:02d}{letter}", ware, others


def _scanner_frame(rng: np.random.Generator) -> tuple[Array, float]:
    """A rigid motion, and then a scale that gives metres, inches or millimetres."""
    square = Rotation.create_group("O")
    rotation = Rotation.random(rng=rng) if rng.random() < 0.5 else square[rng.integers(len(square))]
    unit = rng.uniform(0.04, 0.1) * rng.choice([1, 39.37, 1000])
    return pose_matrix(rotation.as_matrix(), rng.uniform(-3, 3, 3)), unit


def _symmetries(ware: Ware, to_scan: Array, unit: float) -> ModelInfo:
    """In the scan's frame."""
    frame = np.diag([unit, unit, unit, 1]) @ to_scan
    turns = [(frame @ turn @ np.linalg.inv(frame)).round(9).ravel() for turn in ware.symmetries]
    axis = tuple(to_scan[:3, 1].round(9)), tuple(frame[:3, 3].round(9))
    return ModelInfo(None, tuple(map(tuple, turns)), (axis,) if ware.revolved else ())


def _telling_view(
    rng: np.random.Generator, recipe: HandheldRecipe, ware: Ware, others: Sequence[Ware]
) -> tuple[Array, Camera, RoomTracer]:
    """A placement and a camera. Vessels differ all over, but a part could hide its one feature."""
    is_part = ware.glaze.finish == "metal"
    surface = solids.triangles(ware.solid)
    for _ in range(_VIEWS_TRIED):
        rotation = solids.resting_rotation(rng, surface) if is_part else np.eye(3)
        points = surface[0] @ rotation.T
        lift = -points.min(axis=0) - np.ptp(points, axis=0) * (0.5, 0, 0.5) + (0, _GAP, 0)
        placement = pose_matrix(rotation, lift)
        camera = hold_camera(
            rng, points + lift, recipe.size, recipe.size * 3 // 4, recipe.elevations
        )
        tracer = RoomTracer(ware, placement)
        rivals = (RoomTracer(other, placement) for other in others if is_part)
        if all(_tells_apart(camera, tracer, rival) for rival in rivals):
            return placement, camera, tracer
    raise InputError(f"No view tells one {ware.noun} from another. Allow more elevations.")


def _tells_apart(camera: Camera, tracer: RoomTracer, rival: RoomTracer) -> bool:
    small = replace(camera, width=128, height=96, focal=camera.focal * 128 / camera.width)
    depth = tracer.depth(small)
    differing = abs(depth - rival.depth(small)) > _TELLING_DEPTH
    return bool(differing.sum() >= _TELLING_SHARE * np.count_nonzero(depth))


def _add_photo(
    writer: DatasetWriter,
    rng: np.random.Generator,
    recipe: HandheldRecipe,
    camera: Camera,
    tracer: RoomTracer,
    panoramas: list[Path],
) -> dict[str, Any]:
    """Write a photo and its mask, and return what the sheet says of them."""
    real = panoramas and rng.random() < 0.5
    panorama = read_panorama(panoramas[rng.integers(len(panoramas))]) if real else None
    tabletop = recipe.tables[rng.integers(len(recipe.tables))]
    room = furnish(rng, tabletop, panorama, horizon=rng.random() < recipe.horizons)
    covered = tracer.coverage(camera)
    seed = int(rng.integers(2**24))
    radiance = tracer.photograph(camera, room, covered, samples=recipe.samples, seed=seed)
    photo = writer.photo(phone_picture(rng, radiance), ".jpg", quality=int(rng.integers(85, 96)))
    mask = quantise(covered > 0.5, 8)
    (cx, cy), focal = camera.centre, f"{camera.focal:.3f}"
    hints: dict[Given, dict[str, Any]] = {
        "mask": {"mask": writer.image(f"masks/{Path(photo).stem}.png", mask)},
        "box": loose_box(rng, cv2.boundingRect(mask), camera.width, camera.height),
        "camera": {"fx": focal, "fy": focal, "cx": cx, "cy": cy},
    }
    return {"photo": photo} | {k: cell for hint in recipe.given for k, cell in hints[hint].items()}


def loose_box(
    rng: np.random.Generator, box: Sequence[float], width: int, height: int
) -> dict[str, int]:
    """The sheet's cells for a box (x, y, width, height), widened by up to a tenth on each side."""
    corner, size = np.reshape(box, (2, 2))
    corners = np.array([corner, corner + size]) + size * rng.uniform(0, 0.1, (2, 2)) * [[-1], [1]]
    (left, top), (right, bottom) = np.rint(corners).clip(0, (width, height)).astype(int).tolist()
    return dict(zip(BOX_COLUMNS, (left, top, right - left, bottom - top), strict=True))


def pose_cells(rotation: ArrayLike, translation: ArrayLike) -> dict[str, str]:
    """The sheet's cells for a true pose."""
    pose = {"true_R": np.ravel(rotation), "true_t": np.ravel(translation)}
    return {column: " ".join(f"{value:.8g}" for value in each) for column, each in pose.items()}
