"""Plates that differ by one hole, drawn by another renderer than the inspector was fitted to."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import trimesh
from scipy.signal import correlate
from staged import Placed, photograph

from specrec.demo import parts, solids
from specrec.geometry.placement import Staging
from specrec.geometry.shapes import shape_from_mesh
from specrec.pose.aligner import Aligner, enrol_shape
from specrec.pose.inspector import _neighbours
from specrec.pose.settings import AlignmentSettings
from specrec.recognition.matcher import Matcher
from specrec.recognition.proposals import Proposer
from specrec.recognition.ranking import merge_tiles
from specrec.relight.method import Relight
from specrec.scene import Enrolment, Picture

pytestmark = pytest.mark.xdist_group("inspector")

SIZE, CAMERA = (200, 260), (380, 380, 129.5, 99.5)
HOLES = ((-0.6, -0.3), (0.55, 0.3), (0.5, -0.3))


@cache
def plate(holes):
    kinds = parts.modeller().Manifold
    solid = kinds.cube((2, 1.3, 0.3), center=True) + kinds.cylinder(0.6, 0.25, 0.25, 48)
    for x, y in HOLES[:holes]:
        solid -= kinds.cylinder(2, 0.15, 0.15, 32, center=True).translate((x, y, 0))
    return mesh_of(solid)


def flange():
    """Only its keyway tells its six turns apart."""
    kinds = parts.modeller().Manifold

    def rod(height, radius):
        return kinds.cylinder(height, radius, radius, 48, center=True)

    solid = rod(0.25, 1) + rod(0.5, 0.5).translate((0, 0, 0.2)) - rod(2, 0.28)
    solid -= kinds.cube((0.42, 0.16, 2)).translate((0, -0.08, -1))
    for turn in range(0, 360, 60):
        solid -= rod(2, 0.1).translate((0.76, 0, 0)).rotate((0, 0, turn))
    return mesh_of(solid)


def mesh_of(solid):
    vertices, faces, normals = solids.shaded_triangles(solid)
    return trimesh.Trimesh(vertices, faces, vertex_normals=normals, process=False)


@cache
def enrolled(holes, size=1.0):
    return enrol(plate(holes), size)


def enrol(mesh, size=1.0):
    vertices, faces = size * mesh.vertices, mesh.faces.astype("i4")
    shape = shape_from_mesh(vertices, faces, np.zeros((0, 3)), Staging(128, any_side=True))
    return shape, enrol_shape(shape, "auto")


def picture_of(*things):
    radiance = (np.asarray(photograph(things, CAMERA, SIZE), "f4") / 255) ** 2.2
    bare = Picture(radiance, np.zeros(SIZE, bool), None, np.full(3, np.nan), np.zeros((0, 2)))
    return replace(bare, lens=np.array([*CAMERA, 0]))


def aligner_of(gallery):
    shapes, atlases = ({name: each[k] for name, each in gallery.items()} for k in (0, 1))
    return shapes, Aligner(shapes, atlases, "auto", AlignmentSettings())


def verdict(holes, gallery):
    picture, (shapes, aligner) = (
        picture_of(Placed(plate(holes), (2.6, 0.5, 0.3))),
        aligner_of(gallery),
    )
    poses = aligner.align(picture, Proposer("auto", "none").propose(picture).regions)
    matcher = Matcher(Relight(), "auto", shapes, dict.fromkeys(shapes, Enrolment()))
    (leaders,) = merge_tiles([(list(poses), matcher.score([picture], list(poses), [poses], top=5))])
    return matcher.rank(picture, leaders, poses, top=5, explained=1).verdict


@pytest.mark.parametrize("stride", [1, 2])
def test_a_layer_is_a_padded_correlation(stride):
    rng = np.random.default_rng(0)
    image, weights = rng.normal(size=(11, 14, 3)), rng.normal(size=(stride + 2, stride + 2, 3))
    expected = correlate(np.pad(image, [(1, 1), (1, 1), (0, 0)]), weights, "valid")
    found = np.tensordot(_neighbours(image, stride), weights, 3)
    np.testing.assert_allclose(found, expected[::stride, ::stride, 0], atol=1e-9)


@pytest.mark.parametrize("scanned", [2, 3])
@pytest.mark.parametrize("shown", [2, 3])
def test_a_gallery_of_one_matches_its_own_part_and_not_one_hole_more_or_fewer(scanned, shown):
    found = verdict(shown, {"plate": enrolled(scanned)})
    assert (found.label == "match") == (found.confidence > 0.8) == (shown == scanned)
    assert bool(found.reason) == (shown != scanned)


def test_one_shape_in_two_sizes_is_ambiguous_and_the_reason_names_the_other():
    found = verdict(2, {"small": enrolled(2), "large": enrolled(2, 2.54)})
    assert found.label == "ambiguous" and found.confidence < 0.75
    assert "small" in found.reason or "large" in found.reason


def test_a_second_look_finds_the_keyway_when_a_near_symmetry_has_won(monkeypatch):
    thing = Placed(flange(), (2.6, 0.5, 0.3))
    aligner = aligner_of({"flange": enrol(thing.mesh)})[1]
    finder, refine = aligner._finder, aligner._finder._refine

    def losing_the_true_turn_once(cues, fits, *rest, **named):
        monkeypatch.undo()
        is_wrong = np.array([thing.degrees(each) > 30 for each in fits.rotations])
        return refine(cues, fits[is_wrong], *rest, **named)

    monkeypatch.setattr(finder, "_refine", losing_the_true_turn_once)
    cues = aligner._cues(picture_of(thing), thing.render(CAMERA, SIZE).coverage.round())
    assert thing.degrees(finder.find([(cues, 0.0)], np.ones(1, bool))[1].rotations[0]) < 3


def test_what_a_nearer_object_hides_costs_little():
    thing, front = Placed(plate(2), (2.6, 0.5, 0.3)), Placed(plate(0), (3.1, 0, 0), (0.62, 0, 2.2))
    hidden, picture = front.render(CAMERA, SIZE).coverage > 0.5, picture_of(thing, front)
    visible = (thing.render(CAMERA, SIZE).coverage > 0.5) & ~hidden
    aligner = aligner_of({"plate": enrolled(2)})[1]
    cues = aligner._cues(picture, visible.astype("f4"))
    plain, told = (
        aligner._finder.find([(each, 0.0)], np.ones(1, bool))[1]
        for each in (cues, cues.behind(cues.from_picture(hidden)))
    )
    assert thing.degrees(told.rotations[0]) < 3
    assert told.features[0, 0] > plain.features[0, 0] + 0.1, "the share of the outline on edges"
