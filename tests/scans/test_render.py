from dataclasses import replace

import numpy as np
import pytest
import trimesh
from planted import unit
from scipy.spatial.transform import Rotation

from specrec.geometry.render import render_mesh, render_posed, rotation
from specrec.scene import Camera, Mesh
from tests.scans.made import PIXEL, RADII, SIZE, degrees, ellipsoid, true_ellipsoid

FRAME = (40, 56)


def smooth_ellipsoid():
    vertices, faces = ellipsoid(4)
    normals = vertices / RADII**2
    return Mesh(vertices / PIXEL, faces, normals / np.linalg.norm(normals, axis=1, keepdims=True))


def test_an_ellipsoid_has_its_own_normals_and_height():
    surface, truth = render_mesh(smooth_ellipsoid(), (SIZE, SIZE), samples=1), true_ellipsoid()
    assert degrees(surface, truth).mean() < 0.1
    inner = truth.normals[..., 2] > 0.5
    np.testing.assert_allclose(surface.height[inner], truth.height[inner] / PIXEL, atol=0.05)
    assert not surface.normals[~surface.mask].any()


def test_a_turn_moves_the_front_right_and_a_tilt_brings_the_top_nearer():
    np.testing.assert_allclose(rotation(turn=90) @ [0, 0, 1], [1, 0, 0], atol=1e-12)
    np.testing.assert_allclose(rotation(tilt=90) @ [0, 1, 0], [0, 0, 1], atol=1e-12)
    np.testing.assert_allclose(rotation(90, 90) @ [-1, 0, 0], [0, -1, 0], atol=1e-12)


def cast(mesh, origins, directions, *, last=False):
    """Every ray against every face. Gives the hits' mask, their distances, and a blender."""
    a, b, c = mesh.vertices[mesh.faces].astype(float).transpose(1, 0, 2)
    origins, directions = (
        each.reshape(-1, 1, 3) for each in np.broadcast_arrays(origins, directions)
    )
    across, up = np.cross(directions, c - a), np.cross(origins - a, b - a)
    volume = (across * (b - a)).sum(-1)
    u, v = (across * (origins - a)).sum(-1) / volume, (up * directions).sum(-1) / volume
    distance = np.where((u >= 0) & (v >= 0) & (u + v <= 1), (up * (c - a)).sum(-1) / volume, np.nan)
    hit = np.isfinite(distance).any(axis=1)
    face = (np.nanargmax if last else np.nanargmin)(distance[hit], axis=1)
    u, v, distance = (each[hit, face] for each in (u, v, distance))

    def blend(values):
        return np.einsum("kn,nki->ni", [1 - u - v, u, v], values[mesh.faces[face]])

    return hit.reshape(FRAME), distance, blend


def painted_torus():
    torus = trimesh.creation.torus(16, 6, major_sections=24, minor_sections=12)
    vertices = torus.vertices + np.array([3.3, -2.1, 4])
    return Mesh(vertices, torus.faces, torus.vertex_normals, 0.5 + torus.vertices / 50)


def assert_same_normals(found, true, towards_camera, atol):
    true = unit(true)
    seen = (true * unit(towards_camera)).sum(-1) > 0.05
    assert seen.mean() > 0.8
    np.testing.assert_allclose(found[seen], true[seen], atol=atol)


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize(("turn", "tilt", "scale"), [(0, 0, 1), (70, 20, 1), (215, -10, 0.5)])
def test_an_orthographic_view_agrees_with_cast_rays(turn, tilt, scale, is_closed):
    mesh = replace(painted_torus(), is_closed=is_closed)
    surface = render_mesh(mesh, FRAME, turn=turn, tilt=tilt, scale=scale, samples=1, back=True)

    matrix, (rows, columns) = rotation(turn, tilt), np.indices(FRAME)
    origins = np.dstack([columns - 27.5, 19.5 - rows, np.full(FRAME, 50)])
    placed = replace(mesh, vertices=mesh.vertices @ matrix.T * scale)
    for side, found in ((-1, surface.back_normals), (1, surface.normals)):
        mask, distance, blend = cast(placed, origins, [0, 0, -1], last=side < 0)
        np.testing.assert_array_equal(surface.mask, mask)
        assert_same_normals(found[mask], side * blend(mesh.normals) @ matrix.T, [0, 0, 1], 1e-3)
    np.testing.assert_allclose(surface.height[mask], 50 - distance, atol=1e-2)


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize("translation", [(4, -3, 110), (38, 14, 90)], ids=["inside", "at the edge"])
def test_a_perspective_view_agrees_with_cast_rays(translation, last, is_closed):
    mesh, camera = replace(painted_torus(), is_closed=is_closed), Camera(80, 70, 22.3, 21.6)
    matrix, translation = (
        Rotation.from_rotvec([0.9, -0.5, 0.3]).as_matrix(),
        np.array(translation, float),
    )
    raster = render_posed(mesh, matrix, translation, camera, FRAME, samples=1, last=last)

    rows, columns = np.indices(FRAME)
    rays = np.dstack([(columns - 22.3) / 80, (rows - 21.6) / 70, np.ones(FRAME)])
    placed = replace(mesh, vertices=mesh.vertices @ matrix.T + translation)
    mask, depth, blend = cast(placed, np.zeros(3), rays, last=last)
    assert mask.sum() > 100
    np.testing.assert_array_equal(raster.coverage, mask)
    np.testing.assert_allclose(raster.height[mask], 80 * (translation[2] / depth - 1), atol=1e-2)
    # Vertices' values are blended on the screen, which within one small face is nearly the same.
    np.testing.assert_allclose(raster.albedo[mask], blend(mesh.albedo), atol=2e-3)
    normals = (-1 if last else 1) * blend(mesh.normals) @ matrix.T
    assert_same_normals(raster.normals[mask] * [1, -1, -1], normals, -rays[mask], 1e-2)


def test_only_a_closed_mesh_hides_faces_that_look_away():
    corners = np.array([[-9, -9, 0], [9, -9, 0], [0, 9, 0]])
    sheet = Mesh(corners, np.array([[0, 1, 2]]), np.tile([0, 0, 1], (3, 1)))
    seen = {
        (is_closed, turn): render_mesh(
            replace(sheet, is_closed=is_closed), (9, 9), turn=turn
        ).mask.any()
        for is_closed in (False, True)
        for turn in (0, 180)
    }
    assert [case for case, is_seen in seen.items() if not is_seen] == [(True, 180)]


def test_winding_and_the_signs_of_normals_do_not_matter():
    mesh, random = smooth_ellipsoid(), np.random.default_rng(0)
    signs = random.choice([-1, 1], (len(mesh.normals), 1))
    mixed = Mesh(mesh.vertices, random.permuted(mesh.faces, axis=1), mesh.normals * signs)
    found, truth = (render_mesh(each, (SIZE, SIZE), turn=33) for each in (mixed, mesh))
    np.testing.assert_allclose(found.normals, truth.normals, atol=1e-3)


def test_rays_along_shared_edges_find_no_crack():
    square = np.array([[-50, -50, 0], [50, -50, 0], [50, 50, 0], [-50, 50, 0]])
    mesh = Mesh(square, np.array([[0, 1, 2], [0, 2, 3]]), np.tile([0, 0, 1], (4, 1)))
    assert render_mesh(mesh, (9, 9), samples=1).mask.all()
