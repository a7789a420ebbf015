"""Make the galleries on a rig to which `fit_front.py` fits: look-alike pots, and shards.

python training/front_galleries.py FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from photograph import furnished

from specrec.demo.generator import generate
from specrec.demo.recipes import RECIPES
from specrec.demo.studio import direction
from specrec.geometry.vectors import unit

SHARDS, SIDES = 90, (20, 22, 25, 28, 32, 48)
BLURS = {"panoramas": 1, "overcast": 9}
SLANTS = {"frontal": (2, 10), "side": (35, 50), "query": (10, 50)}


def write_pots(folder):
    rng = np.random.default_rng(900)
    rooms, overcast = (write_panoramas(rng, folder / name, blur) for name, blur in BLURS.items())
    lamp, room = RECIPES["painted"], replace(RECIPES["room"], panoramas=rooms, photos=100)
    recipes = [
        *(lamp, RECIPES["metal"], RECIPES["matte"], replace(RECIPES["glassware"], samples=16)),
        replace(lamp, painted=0.0, relief=4.5, scan_noise=0.002),
        replace(lamp, painted=0.4, fittings=True, spread=0.01),
        replace(room, painted=0.0),
        replace(room, painted=0.6, relief=4.0),
        replace(room, fittings=True, relief=5.0, scan_noise=0.0015),
        replace(RECIPES["glassware"], samples=16, objects=16, photos=64, family_size=4, size=128),
        replace(room, painted=0.0, panoramas=overcast),
        replace(room, painted=0.4, panoramas=overcast, relief=2.5),
        lamp,
        replace(lamp, relief=2.5),
    ]
    for seed, recipe in enumerate(recipes, 901):
        if not (path := folder / f"pots-{seed}").exists():
            generate(path, replace(recipe, seed=seed))


def write_panoramas(rng, folder, blur):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(30):
        panorama = furnished(rng).panorama[..., ::-1].astype(np.float32)
        cv2.imwrite(folder / f"{index}.hdr", cv2.blur(panorama, (blur, blur)))
    return folder


def write_shards(folder, side):
    """Squares of a few kinds of surface, from smooth and plain to carved and mottled."""
    rng, rows = np.random.default_rng(side), ["photo,object,reference"]
    side, inner = side + 8, np.s_[4:-4, 4:-4]  # blurs and slopes err at the border
    folder.mkdir()
    kinds = [(rng.uniform(0.1, 0.8, 3), *np.exp(rng.uniform(-2.5, 0, 4))) for _ in range(8)]
    for index in range(SHARDS):
        colour, carving, mottle, gloss, width = kinds[index % len(kinds)]
        height = carving * rng.uniform(0.3, 2.5) * noise(rng, side, 10) + np.tensordot(
            rng.normal(0, 0.35, 2), np.indices((side, side)), 1
        )
        places = np.indices((side, side)) / side - 0.5
        height -= side * np.tensordot(rng.normal(0.25, 0.2, 2), places**2, 1)
        height += (
            carving**1.5 * rng.uniform(0.1, 1) * (noise(rng, side, 3) + 0.2 * noise(rng, side, 1))
        )
        marks = noise(rng, side, 0.6) + rng.uniform(0, 2) * np.tanh(2 * noise(rng, side, 2.5))
        albedo = colour * np.exp(0.12 * mottle**1.5 * marks[..., None] * rng.normal(1, 0.2, 3))
        scan = cv2.GaussianBlur(height, (0, 0), rng.uniform(0.3, 1.3))
        scan += rng.uniform(0, 0.08) * noise(rng, side, 1.5)
        np.save(folder / f"{index}.npy", normals_of(scan)[inner].astype(np.float32))
        for shot, role in enumerate(["frontal", "side", "query", "query"]):
            light = direction(rng.uniform(*SLANTS[role]), rng.uniform(0, 360))
            photo = shaded(rng, height, albedo, light, gloss, 0.4 * width)[inner]
            cv2.imwrite(folder / f"{index}-{shot}.png", (6e4 * photo.clip(0, 1)).astype(np.uint16))
            rows.append(f"{index}-{shot}.png,{index},{role.removeprefix('query')}")
    scans = [f"{index},{index}.npy" for index in range(SHARDS)]
    (folder / "objects.csv").write_text("\n".join(["object,scan", *scans]))
    (folder / "photos.csv").write_text("\n".join(rows))
    (folder / "dataset.yaml").write_text("registration: rig\nencoding: linear\n")


def noise(rng, side, blur):
    """Smooth values of unit variance."""
    margin = round(3 * blur) + 1
    smooth = cv2.GaussianBlur(rng.normal(size=(side + 2 * margin,) * 2), (0, 0), blur)
    return 3.5 * blur * smooth[margin:-margin, margin:-margin]


def normals_of(height):
    down, across = np.gradient(height)
    return unit(np.dstack([-across, down, np.ones_like(height)]))


def shaded(rng, height, albedo, light, gloss, width):
    """With a highlight, and the shadow and glow of the rest of the object."""
    normals, side = normals_of(height), len(height)
    facing = normals @ unit(light + np.array([0, 0, 1]))
    lobe = gloss / (1 + (1 - facing**2) / width**2) ** 2
    lit = np.maximum(normals @ light, 0)
    if rng.random() < 0.2:
        lit *= 0.5 + 0.5 * np.tanh(6 * (noise(rng, side, 6) + 0.8))
    glow = rng.uniform(0.02, 0.15) * np.exp(0.3 * noise(rng, side, 6))
    radiance = 0.5 * (albedo * (lit + glow)[..., None] + (lobe * lit)[..., None])
    return rng.normal(radiance, rng.uniform(0.001, 0.008) * np.sqrt(radiance))


if __name__ == "__main__":
    home = Path(sys.argv[1])
    write_pots(home)
    for each in SIDES:
        if not (path := home / f"shards-{each}").exists():
            write_shards(path, each)
