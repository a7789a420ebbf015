"""The ball and the shaker of the 2005 experiments: one object, its albedo and mirror part known."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from specrec.demo.glazes import Glaze
from specrec.demo.path_tracer import PathTracer
from specrec.demo.studio import Lighting, Viewpoint, develop, direction, quantise
from specrec.demo.vessels import ball, shaker
from specrec.demo.writer import DatasetWriter

MEASURED_OBJECTS = {  # shape, diffuse part and mirror fraction
    "ball": (ball, Glaze("diffuse", (0.75, 0.62, 0.3), (0.6, 0.3, 0.2), "clouds"), 0.04),
    "shaker": (shaker, Glaze("diffuse", (0.75, 0.75, 0.7), (0.3, 0.4, 0.6), "clouds", 2), 0.1),
}
LAMPS = ((30, 140), (20, 40), (45, 10))  # slant and azimuth in degrees, one photo each
LAMP_RADIUS = 12.0


def generate_measured(folder: Path, name: str, *, size: int = 96, samples: int = 100) -> None:
    """Write a rig dataset of one object, with exact normals and unclipped 16-bit linear photos."""
    make_vessel, glaze, mirror = MEASURED_OBJECTS[name]
    rng = np.random.default_rng(2005)
    writer = DatasetWriter(folder, rng, photos=len(LAMPS))
    view, velvet = Viewpoint.rig(size), np.full((size, size, 3), 0.002)
    # A convex object does not light itself, so its two parts can be traced apart and added.
    # Mitsuba's own blend of them tints a perfect mirror and misses its stated share.
    matte = PathTracer(make_vessel(), glaze)
    shiny = PathTracer(make_vessel(), replace(glaze, finish="mirror"))

    normals, albedo, covered = matte.survey(view)
    mask = covered > 0.98
    writer.row(
        "objects",
        object=name,
        scan=writer.image("normals.png", quantise((normals + 1) / 2 * mask[..., None], 16)),
        kind="normals",
        mask=writer.image("mask.png", quantise(mask * 1.0, 8)),
        albedo=writer.image("albedo.png", quantise(albedo, 16)),
        mirror=mirror,
    )
    for seed, angles in enumerate(LAMPS):
        lighting = Lighting(direction(*angles), 1.0, 0.03, LAMP_RADIUS)
        diffuse, reflection = (
            part.photograph(view, lighting, velvet, lit=False, samples=samples, seed=seed)
            for part in (matte, shiny)
        )
        radiance = (1 - mirror) * diffuse + mirror * reflection
        photo = writer.photo(develop(rng, radiance * 0.9 / radiance.max(), bits=16))
        light = {f"light_{k}": f"{v:.4f}" for k, v in zip("xyz", lighting.direction, strict=True)}
        writer.row("photos", photo=photo, object=name, **light)
    writer.finish(registration="rig", encoding="linear")
