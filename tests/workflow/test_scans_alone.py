"""A folder of scans is a gallery, even if they show only one side."""

import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image
from running import read_rows, specrec
from scipy.spatial.transform import Rotation
from staged import Placed, lump, photograph, save_scan

from specrec import Gallery
from specrec.cli import main
from specrec.geometry.render import render_mesh
from specrec.scene import Mesh

pytestmark = pytest.mark.xdist_group("scans alone")

SIZE, CAMERA = (240, 320), (700, 700, 159.5, 119.5)
MESHES = {name: lump(seed) for seed, name in enumerate(["normals", "depth", "range", "whole"], 1)}


def front_of(name):
    mesh = MESHES[name]
    return render_mesh(Mesh(mesh.vertices * 60, mesh.faces, mesh.vertex_normals), (160, 160))


def seen_from(name, turn, roll):
    """Degrees away from the side that was scanned, and about the camera's axis."""
    rotation = Rotation.from_euler("yxz", [turn, 180, roll], degrees=True)
    return Placed(MESHES[name], rotation.as_rotvec(), (0.1, 0, 4.6))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("scans")
    scans = home / "shelf/scans"
    save_scan(scans / "whole/model.ply", MESHES["whole"])
    np.save(scans / "normals.npy", front_of("normals").normals)
    surface = front_of("depth")
    np.save(scans / "depth.npy", np.where(surface.mask, 500 - surface.height, np.nan))
    fine = MESHES["range"].subdivide().subdivide()
    trimesh.PointCloud(fine.vertices[fine.vertex_normals[:, 2] > 0.1]).export(scans / "range.ply")
    (home / "shelf/dataset.yaml").write_text("pixel_size: 1")  # of the depth map
    (home / "config.yaml").write_text("segmenter: none")
    said = specrec("run", "shelf", "--config", "config.yaml", cwd=home).stdout
    assert "objects enrolled: 4" in said and "recognition_rates" not in said
    return home


@pytest.mark.parametrize(
    ("name", "turn", "roll"),
    [
        ("normals", 0, 130),
        ("normals", 15, -20),
        ("depth", 20, 60),
        ("range", -20, 200),
        ("whole", 160, 45),
    ],
)
def test_each_scan_is_found_from_the_views_that_it_covers(home, name, turn, roll, tmp_path):
    truth = seen_from(name, turn, roll)
    photograph([truth], CAMERA, SIZE).save(tmp_path / "photo.png")
    answer = Gallery(home / "results/shelf").identify(tmp_path / "photo.png", camera=CAMERA)
    assert answer.predicted == name
    assert answer.box == pytest.approx(truth.box(CAMERA), abs=10)
    if name in ("normals", "depth"):  # a map has no axes of its own
        assert answer.R is answer.t is None
    else:
        assert truth.degrees(answer.R) < 5
        assert truth.error(answer.R, answer.t) < 0.2


def test_identify_takes_a_phones_folder(home, tmp_path, capsys):
    (tmp_path / "day 1").mkdir()
    (tmp_path / "IMG_0001.MOV").write_text("a live photo's video")
    words = ["identify", str(tmp_path), "--gallery", str(home / "results/shelf")]
    assert main(words) == 2
    assert "holds no photo" in capsys.readouterr().err

    photo = tmp_path / "day 1/IMG_0001 (1).JPG"
    photograph([seen_from("whole", 160, 45)], CAMERA, SIZE).save(photo)
    assert main(words) == 0
    said = capsys.readouterr().out
    confidence = Gallery(home / "results/shelf").identify(photo).confidence
    assert said.startswith(f"{photo}: whole") and f"confidence: {confidence:.2f}" in said


def test_a_run_accounts_for_the_photos_that_have_no_rate(home, tmp_path):
    copy = shutil.copytree(home, tmp_path / "home")
    for folder, turn in (("whole", 160), ("unlabelled/day 1", 120)):
        (photos := copy / "shelf/photos" / folder).mkdir(parents=True)
        photograph([seen_from("whole", turn, 45)], CAMERA, SIZE).save(photos / "IMG_0001.JPG")
    words = ["--config", "config.yaml", "--", "--until", "write_tables"]
    said = specrec("run", "shelf", *words, cwd=copy).stdout
    assert "get no answer: 1." in said
    (row,) = read_rows(copy / "results/shelf/predictions.csv")
    assert f"1 {row['verdict']}" in said.partition("unlabelled photos, by relight:")[2]


def test_check_draws_the_scans_but_never_into_the_dataset(home, tmp_path, capsys):
    assert main(["check", str(home / "shelf"), "--pictures", str(tmp_path / "drawn")]) == 0
    (sheet,) = (tmp_path / "drawn").iterdir()
    assert str(sheet) in capsys.readouterr().out
    assert np.ptp(np.asarray(Image.open(sheet))) > 100
    assert main(["check", str(home / "shelf"), "--pictures", str(home / "shelf/drawn")]) == 2
    assert not (home / "shelf/drawn").exists()
