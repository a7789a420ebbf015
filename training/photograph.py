"""Render photos of look-alikes, for `fit_inspector.py`.

    python training/photograph.py FOLDER FIRST LAST

Each family's number is its seed, and gives one file. Files that exist are kept.
"""

import pickle
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import look_alikes
import numpy as np

from specrec.demo import room, solids
from specrec.demo.room_tracer import RoomTracer
from specrec.evaluation.pose_errors import place, pose_matrix
from specrec.geometry.placement import Staging
from specrec.geometry.shapes import Paint, shape_from_mesh
from specrec.pose.projection import aimed_at

# Each kind, with the photos of a family and the range of their sides in pixels.
_MACHINED, _THROWN = (look_alikes.machined, 4, (90, 170)), (look_alikes.thrown, 6, (90, 170))
_BLOWN, _MOULDED = (look_alikes.blown, 4, (100, 150)), (look_alikes.moulded, 6, (55, 120))
_FAR = [_MACHINED, _THROWN, _MACHINED, _MOULDED, _MACHINED, _THROWN, _MACHINED, _BLOWN, _MACHINED]
_PART, _POT = (look_alikes.machined, 4, (160, 240)), (look_alikes.thrown, 5, (170, 240))
_GLASS, _PACKET = (look_alikes.blown, 3, (170, 230)), (look_alikes.packaged, 5, (100, 220))
_NEAR = [_PART, _POT, _PART, _PACKET, _PART, _POT, _PART, _GLASS, _PART, _MOULDED, _PART]
_SAMPLES = {"glass": 9, "glossy": 20, "metal": 20}
FIRST_NEAR = 360  # the families from here on are seen as closely as the search ever looks
_FITTING = look_alikes.faceted, 4, (140, 230)
_DENTED = partial(look_alikes.thrown, dents=(1.0, 2.0)), 5, (150, 230)
_REWORKED = look_alikes.reworked, 2, (140, 220)
# From each number on: the kinds that take turns, and one in how many is kept from the inspector.
_SERIES = {
    0: (_FAR, 7),
    FIRST_NEAR: (_NEAR, 4),
    640: ([_FITTING], 4),
    760: ([_DENTED], 4),
    820: ([_REWORKED], 10),
    1900: ([_MOULDED] * 4 + [_PACKET], 2),
}
_FILL = 0.78  # of the photo's side


def series_of(number):
    return _SERIES[max(first for first in _SERIES if first <= number)]


def scan_shape(ware):
    vertices, faces = ware.scan
    staging = Staging(128, glass=ware.glaze.finish == "glass", any_side=True)
    paint = None if ware.colours is None else Paint(vertices, ware.colours)
    return shape_from_mesh(vertices, faces.astype("i4"), np.zeros((0, 3)), staging, paint=paint)


def close_up(rng, points, side):
    """A hand-held camera's view, turned and zoomed until the points fill a square."""
    held = room.hold_camera(rng, points, 400, 300, (3, 70))
    seen = place(held.pose, points)
    rays = seen / seen[:, 2:]
    turn = aimed_at((rays.min(axis=0) + rays.max(axis=0)) / 2).T
    seen = seen @ turn.T
    focal = _FILL * side / 2 / np.abs(seen[:, :2] / seen[:, 2:]).max()
    return room.Camera(side, side, focal, pose_matrix(turn, np.zeros(3)) @ held.pose)


def furnished(rng):
    """A room, whose light may be softened, or be mostly one lamp's."""
    tabletop = rng.choice(["plain", "plain", "checked", "wood", "speckled"])
    made = room.furnish(rng, tabletop, None, horizon=rng.random() < 0.3)
    panorama = made.panorama
    if rng.random() < 0.3:
        panorama = cv2.GaussianBlur(panorama, (0, 0), rng.uniform(1, 5))
    if rng.random() < 0.35:
        radius, spot = int(rng.integers(1, 5)), rng.integers((8, 12), (248, 58)).tolist()
        glow = panorama.mean() * rng.uniform(3e3, 4e4) / radius**2
        cv2.circle(panorama, spot, radius, (glow, glow, 0.9 * glow), cv2.FILLED)
    return replace(made, panorama=panorama)


def photograph(rng, ware, side):
    """The JPEG, the share of each pixel that is covered, the camera, and the ware's pose in it."""
    surface = solids.triangles(ware.solid)
    stands = ware.noun in ("pot", "glass")
    rotation = np.eye(3) if stands else solids.resting_rotation(rng, surface)
    points = surface[0] @ rotation.T
    lift = -points.min(axis=0) - np.ptp(points, axis=0) * (0.5, 0, 0.5) + (0, 0.002, 0)
    placement = pose_matrix(rotation, lift)
    camera, tracer = close_up(rng, points + lift, side), RoomTracer(ware, placement)
    covered, seed = tracer.coverage(camera), int(rng.integers(2**24))
    samples = _SAMPLES[ware.glaze.finish]
    radiance = tracer.photograph(camera, furnished(rng), covered, samples=samples, seed=seed)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(80, 99))]
    jpeg = cv2.imencode(".jpg", room.phone_picture(rng, radiance)[..., ::-1], quality)[1]
    return jpeg, covered.astype(np.float16), camera, camera.pose @ placement


def main(folder, first, last):
    Path(folder).mkdir(exist_ok=True)
    for number in range(int(first), int(last)):
        if (path := Path(folder, f"{number:05d}.pickle")).exists():
            continue
        rng = np.random.default_rng([77, number])
        kinds, _ = series_of(number)
        make, count, sides = kinds[number % len(kinds)]
        family = make(rng)
        members = np.resize(rng.permutation(len(family)), count)
        members *= family[0].noun != "casting"  # the others are each one step from the first
        photos = [(k, *photograph(rng, family[k], int(rng.integers(*sides)))) for k in members]
        path.write_bytes(pickle.dumps((family[0].noun, list(map(scan_shape, family)), photos)))


if __name__ == "__main__":
    main(*sys.argv[1:])
