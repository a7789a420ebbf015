"""Time and memory for reading scans, and what denoising does to known normals.

Usage: python benchmarks/scans.py [--triangles 4000000]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from specrec.files.records import Options, ScanFile
from specrec.files.shapes import read_shape
from specrec.geometry.denoise import denoise_normals
from specrec.geometry.polygons import area_vectors
from specrec.geometry.render import render_mesh
from specrec.geometry.topology import lattice_faces, sum_by
from specrec.geometry.vectors import lengths, unit
from specrec.scene import Array

FORMATS = ("binary.ply", "ascii.ply", "binary.stl", "text.obj", "text.off", "cloud.ply")


def noisy_pot(triangles: int) -> tuple[Array, Array]:
    side = round((triangles / 2) ** 0.5) + 1
    y, angle = np.meshgrid(np.linspace(1, -1, side), np.linspace(0, 6.28, side), indexing="ij")
    radius = 0.6 + 0.15 * np.sin(3 * y) + np.random.default_rng(0).normal(0, 4e-4, y.shape)
    vertices = np.dstack([radius * np.sin(angle), y, radius * np.cos(angle)]).reshape(-1, 3)
    return vertices.astype(np.float32), lattice_faces(side, side)


def write(path: Path, triangles: int) -> None:
    vertices, faces = noisy_pot(triangles)
    if path.stem == "cloud":
        faces = faces[:0]
    with path.open("wb") as file:

        def lines(rows: Array, form: str) -> None:
            for block in np.array_split(rows, 100):
                file.write((f"{form}\n" * len(block) % tuple(block.ravel().tolist())).encode())

        if path.suffix == ".ply":
            encoding = "ascii" if path.stem == "ascii" else "binary_little_endian"
            file.write(
                f"ply\nformat {encoding} 1.0\nelement vertex {len(vertices)}\nproperty float x\n"
                f"property float y\nproperty float z\nelement face {len(faces)}\n"
                "property list uchar int vertex_indices\nend_header\n".encode()
            )
        elif path.suffix == ".off":
            file.write(f"OFF\n{len(vertices)} {len(faces)} 0\n".encode())

        if path.suffix == ".stl":
            facets = np.zeros(len(faces), "3<f4, (3, 3)<f4, <u2")
            facets["f1"] = vertices[faces]
            file.write(bytes(80) + len(faces).to_bytes(4, "little") + facets.tobytes())
        elif path.suffix == ".obj":
            lines(vertices, "v %.6f %.6f %.6f")
            lines(np.repeat(faces + 1, 2, axis=1), "f %d/%d %d/%d %d/%d")
        elif path.stem in ("ascii", "text"):
            lines(vertices, "%.6f %.6f %.6f")
            lines(faces, "3 %d %d %d")
        else:
            rows = np.zeros(len(faces), "u1, 3<i4")
            rows["f0"], rows["f1"] = 3, faces
            file.write(vertices.tobytes() + rows.tobytes())


def measure(warm_up: Path, path: Path) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in MB."""
    read_shape(ScanFile(warm_up), Options("frontal"), resolution=128)
    start = time.process_time()
    read_shape(ScanFile(path), Options("frontal"), resolution=128)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def reading_table(folder: Path, triangles: int) -> None:
    print(f"| file | 17,000 triangles | {triangles:,} triangles | peak memory |\n|---|---|---|---|")
    for name in FORMATS:
        small, large = folder / "small" / name, folder / name
        small.parent.mkdir(exist_ok=True)
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
            fresh.starmap(write, [(small, 17_000), (large, triangles)], chunksize=2)
            quick = fresh.apply(measure, (small, small))[0]
            seconds, memory = fresh.apply(measure, (small, large))
        print(f"| {name} | {quick * 1000:.0f} ms | {seconds:.1f} s | {memory:.0f} MB |", flush=True)
        large.unlink()


def rendering_table(path: Path) -> None:
    mesh = read_shape(ScanFile(path), Options("turntable"), resolution=128).mesh
    print("\n| rays per pixel | one view of 17,000 triangles |\n|---|---|")
    for samples in (1, 2, 4):
        start = time.process_time()
        for turn in range(0, 360, 3):
            render_mesh(mesh, (128, 128), turn=turn, tilt=10, samples=samples)
        print(f"| {samples**2} | {(time.process_time() - start) / 120 * 1000:.1f} ms |")


def denoising_table() -> None:
    y, x = np.mgrid[:80, :80] * 2.0
    faces = lattice_faces(80, 80)

    def normals(vertices: Array) -> Array:
        areas = np.repeat(area_vectors(vertices, faces), 3, axis=0)
        return unit(sum_by(faces.ravel(), areas, len(vertices)))

    print("\n| wavelength in edges | noise in edges | raw | denoised |\n|---|---|---|---|")
    for wavelength in (4, 7, 15):
        wave = np.pi / wavelength
        height = 0.1 / wave * np.sin(wave * (0.8 * x + 0.6 * y)) + (x - 80) ** 2 / 200
        clean = np.dstack([x, y, height]).reshape(-1, 3)
        for noise in (0, 0.025, 0.1):
            vertices = np.random.default_rng(0).normal(clean, 2 * noise)
            raw = normals(vertices)
            before, after = (
                np.degrees(lengths(found - normals(clean)).mean())
                for found in (raw, denoise_normals(vertices, faces, raw))
            )
            print(f"| {wavelength} | {noise} | {before:.2f}° | {after:.2f}° |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, default=4_000_000)
    with tempfile.TemporaryDirectory() as folder:
        reading_table(Path(folder), parser.parse_args().triangles)
        rendering_table(Path(folder) / "small" / "binary.ply")
    denoising_table()


if __name__ == "__main__":
    main()
