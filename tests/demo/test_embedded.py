import csv
from collections import Counter
from itertools import pairwise

import cv2
import numpy as np
import pytest
import trimesh

from specrec.dataset.load import load_dataset
from specrec.demo.datasets import ALL_EMBEDDED, DEMO_DATASETS, EMBEDDED_FOLDER, embedded
from specrec.demo.measured import LAMP_RADIUS
from specrec.errors import InputError


def read_linear(path):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert pixels.dtype == np.uint16
    return pixels[..., ::-1] / 65535


def test_the_data_stays_under_eight_megabytes():
    files = [path for path in EMBEDDED_FOLDER.rglob("*") if path.is_file()]
    assert 1e6 < sum(path.stat().st_size for path in files) <= 8e6


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="pottery, glassware"):
        embedded("teapots")


@pytest.mark.parametrize("name", ALL_EMBEDDED)
def test_each_dataset_loads_without_a_problem(name):
    assert load_dataset(embedded(name)).problems == ()


def test_the_demo_has_the_size_of_the_paper():
    pottery, glassware, _ = map(load_dataset, DEMO_DATASETS)
    assert (len(pottery.objects), pottery.protocols) == (21, ("frontal", "side"))
    assert set(Counter(photo.label for photo in pottery.photos).values()) == {4}
    assert pottery.options.registration == "landmarks"
    assert (len(glassware.objects), glassware.options.material) == (9, "glass")
    assert {row.scan.kind for row in glassware.objects} == {None, "silhouette"}
    assert all(photo.file.light for photo in glassware.photos)


def test_the_handheld_demo_mixes_materials_and_gives_boxes_alone():
    dataset = load_dataset(embedded("handheld"))
    assert Counter(row.material for row in dataset.objects) == {"opaque": 6, "glass": 3}
    assert Counter(row.label for row in dataset.photos) == dict.fromkeys(dataset.models, 2)
    assert all(row.file.box and row.truth for row in dataset.photos)
    assert not any(row.reference or row.file.mask or row.file.camera for row in dataset.photos)


def test_names_of_photos_do_not_follow_the_objects():
    with (embedded("pottery") / "photos.csv").open() as sheet:
        labels = [row["object"] for row in sorted(csv.DictReader(sheet), key=lambda r: r["photo"])]
    assert sum(a == b for a, b in pairwise(labels)) < 10  # 63 if they did


def test_pottery_scans_are_meshes_with_holes():
    for scan in sorted((embedded("pottery") / "scans").iterdir())[:3]:
        # An open tube has Euler number 0, and each hole takes one off.
        assert trimesh.load(scan, process=False).euler_number < 0


def test_the_ball_has_the_normals_of_a_sphere():
    normals = 2 * read_linear(embedded("ball") / "normals.png") - 1
    mask = cv2.imread(str(embedded("ball") / "mask.png"), cv2.IMREAD_GRAYSCALE) > 0
    rows, columns = np.nonzero(mask)
    x, y = (columns - 47.5) / 40, (47.5 - rows) / 40
    truth = np.column_stack([x, y, np.sqrt(1 - x**2 - y**2)])
    assert np.median(np.linalg.norm(normals[mask] - truth, axis=1)) < np.radians(0.1)


@pytest.mark.parametrize("name", ["ball", "shaker"])
def test_photos_show_the_measured_albedo_and_mirror_fraction(name):
    dataset = load_dataset(embedded(name))
    (item,) = dataset.objects
    normals, albedo = 2 * read_linear(item.scan.path) - 1, read_linear(item.albedo.path)
    reflected = 2 * normals[..., 2:] * normals - (0, 0, 1)
    on_object = normals[..., 2] > 0.3
    for photo in dataset.photos:
        image, light = read_linear(photo.file.path), np.array(photo.file.light)
        assert image.max() < 1
        diffuse = albedo * (normals @ light + 0.03)[..., None]
        from_lamp = np.degrees(np.arccos(np.clip(reflected @ light, -1, 1)))
        matte = on_object & (normals @ light > 0.5) & (from_lamp > 2 * LAMP_RADIUS)
        gains = image[matte] / diffuse[matte]
        assert gains.std() < 0.04 * gains.mean()

        shine = (image / gains.mean() - diffuse)[on_object & (from_lamp < LAMP_RADIUS / 2)].mean()
        odds = shine * np.sin(np.radians(LAMP_RADIUS)) ** 2
        assert odds / (1 + odds) == pytest.approx(item.mirror, rel=0.1)
