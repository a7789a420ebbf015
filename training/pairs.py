"""Photos beside their own scans and their look-alikes', at the poses that a fit gives them."""

import pickle
from dataclasses import replace

import cv2
import numpy as np
from photograph import FIRST_NEAR, series_of
from scipy.spatial.transform import Rotation

from specrec.evaluation.pose_errors import place
from specrec.geometry.render import render_posed
from specrec.pose.cues import gather_cues
from specrec.pose.finder import SCHEDULES
from specrec.pose.fitting import Priors, fit_poses
from specrec.pose.inspector import STRIDES
from specrec.pose.planes import stack_planes
from specrec.pose.samples import Samples, Sight
from specrec.scene import Camera

SCALE = 50  # of stored planes, which are int8
_SIDE = 128  # of those, in pixels
_RADIUS = 60.0  # of a shape, in its grid's pixels
_FEWEST_DIFFERING = 20  # pixels; a look-alike that differs by less cannot be told from here


def read_family(path):
    """Its kind, its shapes, and each photo's member, radiance, coverage, camera and true pose."""
    noun, shapes, stored = pickle.loads(path.read_bytes())
    photos = []
    for member, jpeg, covered, camera, truth in stored:
        radiance = (cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB) / np.float32(255)) ** 2.2
        lens = Camera(camera.focal, camera.focal, *camera.centre)
        photos.append((member, radiance, covered.astype(np.float32), lens, truth))
    return noun, shapes, photos


def is_held_out(path):
    """Whether a family is kept from the inspector, for the models that weigh its output."""
    number = int(path.stem)
    return number % series_of(number)[1] == 0


def can_be_told(noun, shapes, member, other, truth, lens):
    """Whether a photo at this pose would show that a look-alike differs."""
    frame, shape = shapes[member].to_scan, (round(2 * lens.cy + 1),) * 2
    view = *_motion(truth @ frame), lens, shape
    rasters = (render_posed(_mesh_in(shapes[k], frame), *view) for k in (member, other))
    return _differences(noun, *rasters).sum() >= _FEWEST_DIFFERING


def family_pairs(path, rng, strangers):
    """For each pair: planes, cells that differ, whether the relief differs, and the kind.

    `strangers` are photos of other things, which may stand in front. This family's are added.
    """
    noun, shapes, photos = read_family(path)
    has_relief, is_near = noun in ("pot", "glass"), int(path.stem) >= FIRST_NEAR
    fewest = _FEWEST_DIFFERING * (8 if noun == "toy" else 1)  # its scan errs by more than that
    for member, radiance, covered, lens, truth in photos * (
        1 if is_near or is_held_out(path) else 2
    ):
        strangers.append((radiance, covered))
        others = rng.permutation([k for k in range(len(shapes)) if k != member])
        for candidate in (member, member, *others[: 2 if has_relief else None]):
            if not (
                candidate == member
                or has_relief
                or can_be_told(noun, shapes, member, candidate, truth, lens)
            ):
                continue
            photo, visible = spoilt(
                rng, radiance[..., rng.permutation(3)], covered, strangers, noun
            )
            frame, is_known = shapes[candidate].to_scan, rng.random() < 0.7
            mesh = _mesh_in(shapes[candidate], frame)
            cues = gather_cues(photo, covered, lens, 0.0 if is_known else 0.4, np.zeros((0, 2)))
            view = _fitted(rng, cues, mesh, *_motion(truth @ frame), glass=noun == "glass")
            sight = Sight.of(mesh, *view, glass=noun == "glass")
            differs = np.zeros(cues.mask.shape, np.float32)
            if candidate != member:
                true = render_posed(_mesh_in(shapes[member], frame), *view)
                differs += _differences(noun, sight.raster, true) * cues.from_picture(visible)
            planes = np.rint(SCALE * stack_planes(cues, sight, (0, 0))).clip(-127, 127)
            for centre in _centres(rng, cues.mask, differs * (not has_relief), is_near):
                part = _square(differs, centre)
                if candidate == member or has_relief or part.sum() >= fewest:
                    shrink = 1 / np.prod(STRIDES)
                    cells = cv2.resize(
                        part, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA
                    )
                    is_relief = has_relief and candidate != member
                    yield _square(planes, centre).astype(np.int8), cells, is_relief, noun


def spoilt(rng, radiance, covered, strangers, noun):
    """The photo, perhaps shadowed, blurred or partly hidden, and what is in view."""
    size, visible = covered.shape[::-1], np.ones(covered.shape, bool)
    radiance = radiance ** rng.uniform(0.8, 1.2)
    if rng.random() < 0.25:
        shade = cv2.resize(rng.normal(size=(4, 4)), size, interpolation=cv2.INTER_CUBIC) > 0.6
        shade = cv2.GaussianBlur(shade.astype(np.float32), (0, 0), rng.uniform(1, 5))
        radiance = radiance * (1 - rng.uniform(0.3, 0.8) * shade * (1 - covered))[..., None]
    is_worn = noun == "toy"  # stained, in clutter, and seen by a poor camera
    if is_worn or rng.random() < 0.1:
        stains = cv2.resize(
            rng.normal(size=(rng.integers(5, 25),) * 2), size, interpolation=cv2.INTER_CUBIC
        )
        radiance = radiance * np.exp(rng.uniform(0, 0.5) * stains**3 / (1 + stains**2))[..., None]
    for _ in range(rng.integers(5) if is_worn else rng.choice(3, p=(0.75, 0.15, 0.1))):
        front, cover = (cv2.resize(each, size) for each in strangers[rng.integers(len(strangers))])
        angle = rng.uniform(0, 2 * np.pi)
        move = np.column_stack(
            [np.eye(2), 0.5 * size[0] * np.array([np.cos(angle), np.sin(angle)])]
        )
        front, cover = (cv2.warpAffine(each, move, size) for each in (front, cover))
        if rng.random() < 0.6 or (cover * covered).sum() > 0.25 * covered.sum():
            cover = cover * (1 - covered)  # it stands behind
        radiance = radiance + cover[..., None] * (front - radiance)
        visible &= cover * covered < 0.5
    if is_worn or rng.random() < 0.6:
        radiance = cv2.GaussianBlur(radiance, (0, 0), rng.uniform(0.3, 1.2 if is_worn else 0.8))
    return np.ascontiguousarray(radiance, np.float32), visible


def _centres(rng, mask, differs, is_near):
    """Of the squares to cut out. A near object is too large for one, so it gets two."""
    left, top, width, height = cv2.boundingRect(mask)
    middle, room = np.array([top + height // 2, left + width // 2]), np.array([height, width])
    if not is_near:
        return [middle]
    room = np.maximum(room + 16 - _SIDE, 16) // 2
    shift = rng.choice([-1, 1], 2) * room
    if not differs.any():
        return [middle + shift, middle - shift]
    spots = rng.choice(np.argwhere(differs), 2) + rng.integers(-40, 40, (2, 2))
    return np.clip(spots, middle - room, middle + room)


def _square(image, centre):
    top, left = centre + _SIDE // 2
    padded = np.pad(image, [(_SIDE, _SIDE)] * 2 + [(0, 0)] * (image.ndim - 2))
    return padded[top : top + _SIDE, left : left + _SIDE].copy()


def _mesh_in(shape, frame):
    """A shape's mesh at about unit radius, where `frame` takes another's grid to the scan."""
    vertices = place(np.linalg.solve(frame, shape.to_scan), shape.mesh.vertices) / _RADIUS
    return replace(shape.mesh, vertices=vertices.astype(np.float32))


def _motion(matrix):
    """A (4, 4) similarity from a grid, as a rotation and a translation in radii."""
    motion = matrix[:3] / np.cbrt(np.linalg.det(matrix[:3, :3]))
    return motion[:, :3].copy(), motion[:, 3] / _RADIUS


def _fitted(rng, cues, mesh, rotation, translation, *, glass):
    """The view that the search's last fit reaches from near the true one."""
    nudge = Rotation.from_rotvec(rng.standard_t(4, 3).clip(-3, 3), degrees=True).as_matrix()
    longer = np.exp(rng.normal(0, cues.focal_error / 3))
    rotation, translation, focal = (
        nudge @ rotation,
        translation * (1, 1, longer),
        cues.camera.fx * longer,
    )

    def view(pose):
        camera = cues.camera._replace(fx=pose[12], fy=pose[12])
        return pose[:9].reshape(3, 3), pose[9:12], camera, cues.mask.shape

    poses = np.array([[*rotation.ravel(), *translation, focal]])
    samples = Sight.of(mesh, *view(poses[0]), glass=glass).samples(256, 512)
    samples = Samples(*(np.array([each]) for each in vars(samples).values()))
    for _ in range(3):
        priors = Priors(np.zeros(1, bool), np.zeros((1, 0, 3)), np.zeros((1, 7)))
        poses, _ = fit_poses(cues, poses, samples, priors, SCHEDULES["exact"])
    return view(poses[0])


def _differences(noun, one, other):
    # A flat turns little from the round that it replaces.
    alike = 0.975 if noun in ("fitting", "casting") else 0.87
    apart = np.sum(one.normals * other.normals, axis=2) < alike
    apart |= np.abs(one.height - other.height) > 5
    apart &= np.maximum(one.coverage, other.coverage) > 0.5
    return cv2.morphologyEx(apart.astype(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
