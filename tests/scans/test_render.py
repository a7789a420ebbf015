import numpy as np
import pytest
import trimesh

from specrec.geometry.render import render_mesh, rotation
from specrec.scene import Mesh
from tests.scans.made import PIXEL, RADII, SIZE, degrees, ellipsoid, true_ellipsoid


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


@pytest.mark.parametrize(("turn", "tilt", "scale"), [(0, 0, 1), (70, 20, 1), (215, -10, 0.5)])
def test_it_agrees_with_open3d_rays(turn, tilt, scale):
    open3d = pytest.importorskip("open3d")
    torus = trimesh.creation.torus(16, 6).apply_translation([3.3, -2.1, 4])
    mesh = Mesh(torus.vertices, torus.faces, torus.vertex_normals)
    surface = render_mesh(mesh, (40, 56), turn=turn, tilt=tilt, scale=scale, samples=1, back=True)

    matrix = rotation(turn, tilt)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(np.float32(mesh.vertices @ matrix.T * scale), np.uint32(mesh.faces))
    rows, columns = np.indices((40, 56))
    for side, found in ((1, surface.normals), (-1, surface.back_normals)):
        rays = np.dstack(np.broadcast_arrays(columns - 27.5, 19.5 - rows, 50 * side, 0, 0, -side))
        hits = {key: value.numpy() for key, value in scene.cast_rays(np.float32(rays)).items()}
        mask = np.isfinite(hits["t_hit"])
        np.testing.assert_array_equal(surface.mask, mask)
        u, v = hits["primitive_uvs"][mask].T
        corners = mesh.normals[mesh.faces[hits["primitive_ids"][mask]]] @ matrix.T
        normals = side * np.einsum("kn,nki->ni", [1 - u - v, u, v], corners)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        seen = normals[:, 2] > 0.01
        np.testing.assert_allclose(found[mask][seen], normals[seen], atol=1e-3)
        if side == 1:
            np.testing.assert_allclose(surface.height[mask], 50 - hits["t_hit"][mask], atol=1e-2)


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
