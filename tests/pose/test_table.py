"""A table is found from the objects on it, and then swept for one that is mostly hidden."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from staged import BLUE, CREAM, GREEN, RED, Placed, clutter, lump, photograph

from specrec.geometry.placement import Staging
from specrec.geometry.resting import resting_sides
from specrec.geometry.shapes import Paint, shape_from_mesh
from specrec.pose import scenes
from specrec.pose.aligner import Aligner, enrol_shape
from specrec.pose.palette import Colours, palette_of
from specrec.pose.settings import AlignmentSettings
from specrec.pose.table import Stance, find_table
from specrec.recognition.grids import view_at
from specrec.recognition.whereabouts import locate
from specrec.relight.standing import standing_of
from specrec.relight.support import Support
from specrec.scene import Picture, Region

pytestmark = pytest.mark.xdist_group("table")

SIZE, CAMERA = (240, 320), (420, 420, 159.5, 119.5)
ROOM = Rotation.from_euler("xz", (125, 8), degrees=True)  # its z is up from the table
UP, HEIGHT = ROOM.apply((0, 0, 1)), 6.5
PAINTS = {"red": RED, "green": GREEN, "blue": BLUE}


def test_a_brick_rests_on_each_face_and_on_the_widest_first():
    brick = trimesh.creation.box((4, 2, 1)).apply_translation((0.3, 0, 0))
    sides = resting_sides(brick.vertices, brick.faces)
    assert np.abs(sides[:, :3]).argmax(axis=1).tolist() == [2, 2, 1, 1, 0, 0]
    for *up, height in sides:
        assert (brick.vertices @ up).min() == pytest.approx(-height)


def test_a_leaning_tower_does_not_rest_on_its_base():
    tower = trimesh.creation.box((1, 1, 4))
    tower.vertices[:, 0] += 0.5 * tower.vertices[:, 2]
    assert np.abs(resting_sides(tower.vertices, tower.faces)[:, 2]).max() < 0.9


def on_table(x, y, yaw, lift):
    """The rotation and position of something whose origin is `lift` above the table."""
    ahead = np.array([0, 0, -HEIGHT / UP[2]])
    return ROOM * Rotation.from_euler("z", yaw), ahead + ROOM.apply((x, y, lift))


def test_the_planted_table_is_found_and_a_floating_object_has_no_say():
    brick, rng = trimesh.creation.box((1, 0.8, 0.6)), np.random.default_rng(0)
    sides, items = resting_sides(brick.vertices, brick.faces), []
    for x, y, lift in ((-2, 0, 0.3), (2, 1, 0.3), (0, -2, 0.3), (0, 2, 2.5)):
        turn, position = on_table(x, y, rng.uniform(0, 6), lift)
        turn = Rotation.from_rotvec(rng.normal(0, 0.02, 3)) * turn
        items.append(Stance(turn.as_matrix(), position, sides, 1.0))
    table, _ = find_table(items, np.ones(4))
    assert np.degrees(np.arccos(table.up @ UP)) < 1.5
    assert table.height == pytest.approx(HEIGHT, rel=0.03)
    assert [table.holds(each) > 0.5 for each in items] == [True, True, True, False]


def test_a_colour_speaks_for_its_object_though_it_is_shaded_or_fills_the_photo():
    roots = np.full((40, 40, 3), np.sqrt(GREEN), np.float32)
    roots[:4, :4] = np.linspace(0.7, 1.1, 4)[:, None] * np.sqrt(RED)  # from shade to light
    red, green = (Colours(roots).odds(palette_of(np.sqrt([each]))) for each in (RED, GREEN))
    assert min(red[:4, :4].mean(), green[20, 20]) > 0.3 and max(red[20, 20], green[0, 0]) < -1


@cache
def stone(name):
    """With a flat base at z = -0.3."""
    mesh = lump(list(PAINTS).index(name) + 3)
    mesh.vertices[:, 2] = np.maximum(mesh.vertices[:, 2] * 1.7 + 0.25, -0.3)
    return mesh


@cache
def gallery():
    shapes = {}
    for name, paint in PAINTS.items():
        vertices, faces = np.array(stone(name).vertices), stone(name).faces.astype("i4")
        albedo = Paint(vertices, np.broadcast_to(paint, vertices.shape).astype("f4"))
        staging = Staging(128, any_side=True)
        shapes[name] = shape_from_mesh(vertices, faces, np.zeros((0, 3)), staging, paint=albedo)
    atlases = {name: enrol_shape(shape, "auto") for name, shape in shapes.items()}
    return shapes, Aligner(shapes, atlases, "auto", AlignmentSettings())


def stand(mesh, x, y, yaw, paint):
    turn, position = on_table(x, y, yaw, -mesh.vertices[:, 2].min())
    middle = (position + turn.apply(np.array(mesh.centroid))) / mesh.extents.max()
    return Placed(mesh, turn.as_rotvec(), middle, np.array(paint))


@cache
def scene():
    """The red stone is behind a post that the gallery lacks, which cuts its region in two."""
    things = {
        "red": stand(stone("red"), 0.1, 1.4, 0.4, RED),
        "green": stand(stone("green"), -2.4, -0.6, 2.0, GREEN),
        "blue": stand(stone("blue"), 2.2, -0.9, 4.0, BLUE),
        "post": stand(trimesh.creation.cylinder(0.33, 4), 0.1, -0.3, 0, CREAM),
    }
    photo = photograph(things.values(), CAMERA, SIZE, backdrop=0.1 + 0.2 * clutter(SIZE))
    radiance = (np.asarray(photo, "f4") / 255) ** 2.2
    picture = Picture(radiance, np.zeros(SIZE, bool), None, np.full(3, np.nan), np.zeros((0, 2)))
    red, green, blue, post = (each.render(CAMERA, SIZE).coverage > 0.5 for each in things.values())
    is_left = post.cumsum(axis=1) == 0
    masks = red & ~post & is_left, red & ~post & ~is_left, green, blue, post
    assert max(masks[0].sum(), masks[1].sum()) < 0.45 * red.sum()
    regions = [Region(mask.astype("f4"), 0, 0) for mask in masks]
    return things, replace(picture, lens=np.array([*CAMERA, 0])), regions


def errors(targets):
    (shapes, aligner), (things, picture, regions) = gallery(), scene()
    found = []
    for poses in aligner.align_all(picture, regions, targets):
        name, pose = next(iter(poses.items()))
        place = locate(picture, shapes[name], view_at(shapes[name], pose)[0], pose)
        found.append((name, things[name].error(place.R, place.t)))
    return found


@pytest.mark.parametrize("targets", [dict.fromkeys(PAINTS, 1), None], ids=["listed", "unlisted"])
def test_an_object_that_no_region_shows_whole_is_found_once_and_a_stranger_is_left(targets):
    found = errors(targets)
    assert sorted(name for name, _ in found) == sorted(PAINTS)
    assert max(error for _, error in found) < 0.15


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_a_scan_in_other_units_costs_the_others_nothing(unit):
    (shapes, aligner), (_, picture, regions) = gallery(), scene()
    odd = replace(shapes["red"], to_scan=np.diag([unit, unit, unit, 1]) @ shapes["red"].to_scan)
    atlases = dict(zip(shapes, aligner._atlases, strict=True))
    mixed = Aligner(shapes | {"red": odd}, atlases, "auto", AlignmentSettings())
    found = mixed.align_all(picture, regions, dict.fromkeys(PAINTS, 1))
    assert {next(iter(each)) for each in found[:2]} == {"green", "blue"}


def test_only_what_is_certain_can_be_a_match(monkeypatch):
    (_, aligner), (_, picture, regions) = gallery(), scene()
    for certain, expected in ((-np.inf, True), (np.inf, False)):
        monkeypatch.setattr(scenes, "_CERTAIN", certain)
        poses = [next(iter(each.values())) for each in aligner.align_all(picture, regions, None)]
        assert {standing_of(Support(fit=each.fit)).can_match for each in poses} == {expected}


def test_without_the_table_that_object_is_lost(monkeypatch):
    monkeypatch.setattr(scenes, "find_table", lambda *_: (None, 0.0))
    assert dict(errors(dict.fromkeys(PAINTS, 1))).get("red", 1) > 0.3
