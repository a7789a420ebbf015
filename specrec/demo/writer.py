"""Writing a dataset's folder: its scans, images and sheets."""

import csv
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

from specrec.demo.vessels import Triangles
from specrec.errors import InputError
from specrec.scene import Array

_FULL_COLOUR = (cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


class DatasetWriter:
    """Fills a new folder. The methods that write a file return its name as a sheet spells it."""

    def __init__(self, folder: Path, rng: np.random.Generator, *, photos: int) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is in use. Name a new or empty folder.")
        self._folder = folder
        self._sheets: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._numbers = iter(rng.permutation(photos))  # so that a name says nothing of the object

    def photo(self, pixels: Array, suffix: str = ".png", *, quality: int = 96) -> str:
        return self.image(f"photos/{next(self._numbers):05d}{suffix}", pixels, quality=quality)

    def image(self, name: str, pixels: Array, *, quality: int = 96) -> str:
        """Write grey (H, W) or R, G, B (H, W, 3) integers."""
        path = self._path(name)
        settings = (
            (cv2.IMWRITE_JPEG_QUALITY, quality, *_FULL_COLOUR) if path.suffix == ".jpg" else ()
        )
        channels = pixels[..., ::-1] if pixels.ndim == 3 else pixels
        path.write_bytes(cv2.imencode(path.suffix, channels, settings)[1].tobytes())
        return name

    def mesh(self, name: str, triangles: Triangles, colours: Array | None = None) -> str:
        """Write a binary PLY of under 65,536 vertices; short indices make it a third smaller."""
        vertices, faces = triangles
        records = np.empty(len(faces), [("count", "u1"), ("corners", "<u2", 3)])
        records["count"], records["corners"] = 3, faces
        points, tints = vertices.astype("<f4", order="C").view("u1"), ""
        if colours is not None:
            points = np.hstack([points, colours])
            tints = "property uchar red\nproperty uchar green\nproperty uchar blue\n"
        header = (
            f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
            f"property float x\nproperty float y\nproperty float z\n{tints}"
            f"element face {len(faces)}\nproperty list uchar ushort vertex_indices\nend_header\n"
        )
        body = points.tobytes() + records.tobytes()
        self._path(name).write_bytes(header.encode() + body)
        return name

    def json(self, name: str, content: Any) -> None:
        self._path(name).write_text(json.dumps(content) + "\n")

    def row(self, sheet: str, **cells: Any) -> None:
        self._sheets[sheet].append(cells)

    def finish(self, **options: Any) -> None:
        """Write the sheets, and `options` as dataset.yaml."""
        self._path("dataset.yaml").write_text(yaml.safe_dump(options, sort_keys=False))
        for sheet, rows in self._sheets.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            with self._path(f"{sheet}.csv").open("w", newline="") as file:
                table = csv.DictWriter(file, columns, lineterminator="\n")
                table.writeheader()
                table.writerows(rows)

    def _path(self, name: str) -> Path:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
