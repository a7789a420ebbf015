"""CNOS's matching as a peer: its top-1 rate given masks, and its time to enrol an object.

    python benchmarks/cnos.py DATASET [--objects 8] [--model facebook/dinov2-base]

An object's score is the cosine between DINOv2's class tokens of the masked photo and of 42 rendered
views, averaged over the best five. This rebuilds the matching alone, by default with a smaller
DINOv2 than the original's. It needs the `render` and `scenes` extras, and runs on one thread.
"""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import drjit
import numpy as np
import torch
import trimesh
from transformers import AutoModel

from specrec.dataset.load import load_dataset
from specrec.demo import path_tracer
from specrec.files.records import PhotoFile
from specrec.scene import Array

SIDE = 224
BEST_VIEWS = 5
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
GREY = 180  # of a scan without colours
DISTANCE = 4.0  # of the camera, in radii of the object


def views(path: Path) -> Iterator[Array]:
    """The scan from an icosphere's 42 vertices, lit from the camera, as crops."""
    scan = trimesh.load_mesh(path, process=False)
    scan.apply_translation(-scan.bounds.mean(axis=0))
    scan.apply_scale(1 / np.linalg.norm(scan.vertices, axis=1).max())
    mi = path_tracer.load_mitsuba()
    shape = path_tracer.mesh({"type": "diffuse"}, scan.vertices, scan.faces, scan.vertices[:, :2])
    scene = mi.load_dict({"type": "scene", "scan": shape})
    maps = mi.load_dict({"type": "aov", "aovs": "p:position,n:geo_normal,f:prim_index"})
    for direction in trimesh.creation.icosphere(1).vertices:
        up = [0, 1, 0] if abs(direction[2]) > 0.99 else [0, 0, 1]
        camera = {
            "type": "perspective",
            "fov": 2 * np.degrees(np.arcsin(1 / DISTANCE)),
            "to_world": mi.ScalarTransform4f().look_at(list(DISTANCE * direction), [0, 0, 0], up),
            "film": path_tracer.film(SIDE, SIDE, slice(0, SIDE), slice(0, SIDE)),
            "sampler": {"type": "stratified", "jitter": False},
        }
        hits = np.array(mi.render(scene, sensor=mi.load_dict(camera), integrator=maps, spp=1))
        mask = hits[..., -4:-1].any(axis=-1)
        if mask.any():  # a flat scan vanishes edge on
            points, normals, faces = np.split(hits[mask][:, -7:], [3, 6], axis=1)
            shading = (0.2 + 0.8 * abs(normals @ direction)) ** (1 / 2.2)
            image = np.zeros((SIDE, SIDE, 3))
            image[mask] = colours(scan, faces[:, 0].astype(int), points) * shading[:, None]
            yield crop(image, mask)


def colours(scan: trimesh.Trimesh, faces: Array, points: Array) -> Array:
    """sRGB from 0 to 255 at points on the given faces."""
    if scan.visual.kind not in ("vertex", "texture"):
        return np.full((len(points), 3), GREY)
    weights = np.nan_to_num(trimesh.triangles.points_to_barycentric(scan.triangles[faces], points))
    if scan.visual.kind == "vertex":
        return np.einsum("nk,nkc->nc", weights, scan.visual.vertex_colors[scan.faces[faces], :3])
    coordinates = np.einsum("nk,nkc->nc", weights, scan.visual.uv[scan.faces[faces]])
    return scan.visual.material.to_color(coordinates)[:, :3]


def crop(image: Array, mask: Array) -> Array:
    """The masked pixels on black, scaled to fill a square."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    side = max(width, height)
    square = np.zeros((side, side, 3), np.float32)
    top, left = (side - height) // 2, (side - width) // 2
    cut = (image * mask[..., None])[y : y + height, x : x + width]
    square[top : top + height, left : left + width] = cut / 255
    method = cv2.INTER_AREA if side > SIDE else cv2.INTER_LINEAR
    return cv2.resize(square, (SIDE, SIDE), interpolation=method)


def photo_crop(file: PhotoFile) -> Array:
    mask = cv2.imread(str(file.mask), cv2.IMREAD_GRAYSCALE)
    return crop(cv2.imread(str(file.path))[..., ::-1], mask > mask.max() / 2)


def tokens(model: Any, crops: Sequence[Array]) -> Array:
    """Unit class tokens, (n, d)."""
    batch = torch.from_numpy((np.array(crops) - IMAGENET_MEAN) / IMAGENET_DEVIATION)
    with torch.inference_mode():
        token = model(batch.permute(0, 3, 1, 2).to(model.dtype)).pooler_output
    return torch.nn.functional.normalize(token.float()).numpy()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path, help="sheets with masks, as bop_sheets.py writes")
    parser.add_argument("--objects", type=int, help="use only the first few, and their photos")
    parser.add_argument("--model", default="facebook/dinov2-small")
    parser.add_argument(
        "--precision",
        choices=["float32", "bfloat16"],
        default="float32",
        help="bfloat16 is far slower on a CPU that lacks it",
    )
    asked = parser.parse_args()
    dataset = load_dataset(asked.dataset)
    objects = dataset.objects[: asked.objects]
    names = [row.name for row in objects]
    queries = [row for row in dataset.photos if row.label in names and row.file.mask]
    faults = [str(each) for each in dataset.problems if each.severity != "warning"]
    if faults or not queries:
        sys.exit("\n".join(faults) or "No photo of these objects has a mask.")

    for limit_threads in (torch.set_num_threads, drjit.set_thread_count, cv2.setNumThreads):
        limit_threads(1)
    model = AutoModel.from_pretrained(asked.model, dtype=getattr(torch, asked.precision))
    templates, seconds = [], []
    for row in objects:
        start = time.process_time()
        crops = list(views(row.scan.path))
        rendered = time.process_time()
        templates.append(tokens(model, crops))
        seconds.append((rendered - start, time.process_time() - rendered))

    right, start = 0, time.process_time()
    for query in queries:
        (token,) = tokens(model, [photo_crop(query.file)])
        scores = [np.sort(each @ token)[-BEST_VIEWS:].mean() for each in templates]
        right += names[np.argmax(scores)] == query.label
    each_photo = (time.process_time() - start) / len(queries)
    rendering, encoding = np.median(seconds, axis=0)
    print(f"top-1: {right / len(queries):.1%} ({right} of {len(queries)}, {len(names)} objects)")
    print(f"CPU seconds to enrol an object: {rendering:.2f} to render, {encoding:.2f} to encode")
    print(f"CPU seconds for a photo: {each_photo:.2f}")


if __name__ == "__main__":
    main()
