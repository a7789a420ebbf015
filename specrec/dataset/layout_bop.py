"""The BOP benchmark's layout: models/ beside test/, val/ or a variant such as test_primesense/."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, TypeAdapter

from specrec.dataset.json_files import read_json
from specrec.dataset.listing import Listing
from specrec.dataset.model import BopImage, Instance, ModelInfo, ObjectRow, PhotoRow
from specrec.dataset.models_info import Vector, read_models_info
from specrec.dataset.paths import has_suffix, shown, visible_entries
from specrec.files.hints import CellError, checked_camera
from specrec.files.images import IMAGE_SUFFIXES
from specrec.files.records import Box, Intrinsics, Options, PhotoFile, ScanFile, Targets

DEFAULTS = Options(references="none", find="all")

_MODELS = re.compile(r"models(_.+)?(?<!_eval)")
_MODEL = re.compile(r"obj_([0-9]+)\.ply", re.IGNORECASE)
_SPLIT = re.compile(r"(test|val)(_.+)?")
_NUMBER = re.compile(r"[0-9]+")
_LEAST_VISIBLE = 0.1  # of an instance that counts, where no targets are listed


class _Target(BaseModel):
    scene_id: int
    im_id: int
    obj_id: int
    inst_count: NonNegativeInt


class _Camera(BaseModel):
    cam_K: list[float] = []


class _Pose(BaseModel):
    obj_id: int
    cam_R_m2c: Annotated[tuple[FiniteFloat, ...], Field(min_length=9, max_length=9)]
    cam_t_m2c: Vector


class _Sight(BaseModel):
    visib_fract: float = 1.0
    bbox_visib: Box | None = None


_TARGETS = TypeAdapter(list[_Target])
_CAMERAS = TypeAdapter(dict[int, _Camera])
_POSES = TypeAdapter(dict[int, list[_Pose]])
_SIGHTS = TypeAdapter(dict[int, list[_Sight]])


def fits(folder: Path) -> bool:
    return _models_folder(folder) is not None


def read(listing: Listing) -> None:
    _read_models(listing)
    for split in _subfolders(listing.folder, _SPLIT):
        _read_split(listing, split)


def _subfolders(folder: Path, name: re.Pattern[str]) -> list[Path]:
    return [path for path in visible_entries(folder) if name.fullmatch(path.name) and path.is_dir()]


def _models_folder(folder: Path) -> Path | None:
    """models/, or else the first variant: of T-LESS's, that is models_cad/, as in the toolkit."""
    return next(filter(_meshes, _subfolders(folder, _MODELS)), None)


def _meshes(folder: Path) -> dict[str, Path]:
    matches = ((_MODEL.fullmatch(path.name), path) for path in visible_entries(folder))
    return {str(int(match[1])): path for match, path in matches if match}


def _read_models(listing: Listing) -> None:
    folder = _models_folder(listing.folder)
    assert folder is not None
    for name, path in _meshes(folder).items():
        scan = ScanFile(listing.locator.locate(str(path)))
        listing.objects.append(ObjectRow(name, scan))
    listing.models = read_models_info(listing, folder)
    resampled = listing.folder / "models_eval"  # on which the benchmark measures its errors
    if resampled.is_dir():
        listing.models |= read_models_info(listing, resampled)
        for name, path in _meshes(resampled).items():
            listing.models[name] = replace(listing.models.get(name, ModelInfo()), mesh=path)


def _read_split(listing: Listing, split: Path) -> None:
    """Where targets are listed, the benchmark consists of their photos alone."""
    listed = listing.folder / f"{split.name.partition('_')[0]}_targets_bop19.json"
    targets = _read_targets(listing, listed)
    found = set()
    for scene in _subfolders(split, _NUMBER):
        number = int(scene.name)
        photos = {
            image: (path, None if targets is None else targets[number, image])
            for image, path in _images(listing, scene).items()
            if targets is None or (number, image) in targets
        }
        found |= {(number, image) for image in photos}
        if photos:
            _read_scene(listing, scene, photos)
    remedy = "Unpack the whole archive, so that its scenes lie as in test/000001/rgb/000000.png"
    if not found:
        listing.report(split.name, "it holds none of the benchmark's photos", remedy)
    elif absent := len((targets or {}).keys() - found):
        problem = f"it lacks {absent:,} of the photos in {listed.name}, so the rates leave them out"
        listing.report(split.name, problem, remedy, severity="warning")


def _read_targets(listing: Listing, path: Path) -> dict[tuple[int, int], Targets] | None:
    """By scene and image."""
    entries = read_json(listing, path, _TARGETS)
    if entries is None:
        return None
    counts: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
    for entry in entries:
        counts[entry.scene_id, entry.im_id][str(entry.obj_id)] = entry.inst_count
    known = {row.name for row in listing.objects}
    for number in sorted({entry.obj_id for entry in entries if str(entry.obj_id) not in known}):
        problem = f"its object {number} has no model, so it can never be found"
        listing.report(path.name, problem, f"Restore obj_{number:06d}.ply", severity="warning")
    return {photo: tuple(sorted(each.items())) for photo, each in counts.items()}


def _images(listing: Listing, scene: Path) -> dict[int, Path]:
    folder = next(filter(Path.is_dir, (scene / "rgb", scene / "gray")), None)
    if folder is None:
        problem, remedy = "it is ignored, as it has no rgb/ or gray/", "Restore its photos"
        listing.report(shown(scene, listing.folder), problem, remedy, severity="warning")
        return {}
    photos = (path for path in visible_entries(folder) if has_suffix(path, IMAGE_SUFFIXES))
    return {int(path.stem): path for path in photos if _NUMBER.fullmatch(path.stem)}


def _read_scene(
    listing: Listing, scene: Path, photos: dict[int, tuple[Path, Targets | None]]
) -> None:
    cameras = read_json(listing, scene / "scene_camera.json", _CAMERAS)
    poses = read_json(listing, scene / "scene_gt.json", _POSES) or {}
    sights = read_json(listing, scene / "scene_gt_info.json", _SIGHTS) or {}
    known = {row.name for row in listing.objects}
    for image, (path, targets) in photos.items():
        name = shown(path, listing.folder)
        try:
            camera = None if cameras is None else _camera(cameras.get(image, _Camera()))
        except CellError as error:
            problem = f"{error.problem} (scene_camera.json)"
            listing.refuse(name, problem, error.remedy)
            continue
        truth = None
        if image in poses:
            seen = sights.get(image, [_Sight()] * len(poses[image]))
            if len(seen) == len(poses[image]):
                truth = _instances(poses[image], seen, targets)
            else:
                problem = f"it and scene_gt.json list different instances for the photo {image}"
                file = shown(scene / "scene_gt_info.json", listing.folder)
                listing.report(file, problem, "Restore both from their archive")
        alone = truth[0].object if truth and len(truth) == 1 else ""
        listing.photos.append(
            PhotoRow(
                name,
                PhotoFile(listing.locator.locate(name), camera=camera, targets=targets),
                label=alone if alone in known else "",
                truth=truth,
                bop=BopImage(scene.parent.name, int(scene.name), image),
            )
        )


def _camera(entry: _Camera) -> Intrinsics:
    if len(entry.cam_K) != 9:
        problem = f"the camera has {len(entry.cam_K)} numbers"
        raise CellError(problem, "Give this photo a cam_K of nine")
    return checked_camera([entry.cam_K[index] for index in (0, 4, 2, 5)])


def _instances(
    poses: list[_Pose], sights: list[_Sight], targets: Targets | None
) -> tuple[Instance, ...]:
    """Of each object, the most visible instances count, as many as the targets ask for."""
    wanted = Counter(dict(targets or ()))
    instances = {}
    for index in sorted(range(len(poses)), key=lambda index: -sights[index].visib_fract):
        pose, sight = poses[index], sights[index]
        name = str(pose.obj_id)
        counts = sight.visib_fract >= _LEAST_VISIBLE if targets is None else wanted[name] > 0
        wanted[name] -= 1
        instances[index] = Instance(
            name, pose.cam_R_m2c, pose.cam_t_m2c, sight.visib_fract, sight.bbox_visib, counts
        )
    return tuple(instances[index] for index in sorted(instances))
