import csv
from dataclasses import replace
from importlib.util import find_spec

import cv2
import numpy as np
import pytest
import trimesh

from specrec.dataset.load import load_dataset
from specrec.demo import sketch
from specrec.demo.__main__ import main
from specrec.demo.datasets import embedded
from specrec.demo.generator import generate
from specrec.demo.glazes import Glaze
from specrec.demo.path_tracer import PathTracer
from specrec.demo.recipes import RECIPES, Recipe
from specrec.demo.studio import Lighting, Viewpoint, direction
from specrec.demo.vessels import ball, pot_family
from specrec.errors import InputError
from specrec.geometry.render import rotation

needs_mitsuba = pytest.mark.skipif(not find_spec("mitsuba"), reason="needs the 'render' extra")


def rows(sheet):
    with sheet.open() as file:
        return list(csv.DictReader(file))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def project(truth, points):
    matrix = np.array([[float(truth[f"m{r}{c}"]) for c in range(4)] for r in range(3)])
    projected = points @ matrix[:, :3].T + matrix[:, 3]
    return projected[:, :2] / projected[:, 2:]


def centre_of(weights):
    return np.average(np.indices(weights.shape)[::-1], axis=(1, 2), weights=weights)


def sketcher(vessel, glaze):
    return sketch.Sketcher(vessel, glaze, (72, 120))


@pytest.mark.parametrize("renderer", [pytest.param(PathTracer, marks=needs_mitsuba), sketcher])
def test_the_highlight_lies_where_the_normal_is_the_half_vector(renderer):
    view = Viewpoint(44, 56, 0.055, shift=(5, -2), roll=30, turn=50, tilt=15)
    light = direction(50, 140)
    camera = renderer(ball(), Glaze("glossy", (0, 0, 0), (0, 0, 0), roughness=0.1))
    backdrop = np.full((44, 56, 3), 0.01)
    image = camera.photograph(view, Lighting(light), backdrop, lit=False, samples=9, seed=0)[..., 0]
    half = light + np.array([0, 0, 1])
    x, y, _ = half / np.linalg.norm(half) / 0.055
    found = centre_of(np.maximum(image - 0.3 * image.max(), 0))
    assert found == pytest.approx((27.5 + 5 + x, 21.5 + 2 - y), abs=0.25)


@needs_mitsuba
@pytest.mark.parametrize("distance", [np.inf, 6.0])
def test_the_camera_matrix_agrees_with_mitsuba_to_a_fraction_of_a_pixel(distance):
    rng = np.random.default_rng(0)
    (jug,) = pot_family(rng, 0, 1, relief=0.1, spread=0, fittings=True)
    view = Viewpoint(48, 60, 0.06, (4, 2), roll=70, turn=140, tilt=18, distance=distance)
    black = PathTracer(jug, Glaze("matte", (0, 0, 0), (0, 0, 0), roughness=0.5))
    darkness = Lighting(direction(0, 0), 1e-6, 1e-6)
    image = black.photograph(view, darkness, np.ones((48, 60, 3)), lit=False, samples=9, seed=0)

    vertices, faces = jug.triangles(60, 60, inside=True)
    fine = np.zeros((48 * 16, 60 * 16), np.float32)
    for corners in np.rint((view.project(vertices) + 0.5) * 16 - 0.5).astype(np.int32)[faces]:
        cv2.fillConvexPoly(fine, corners, 1)
    expected, covered = fine.reshape(48, 16, 60, 16).mean(axis=(1, 3)), 1 - image[..., 0]
    assert centre_of(covered) == pytest.approx(centre_of(expected), abs=0.08)
    assert abs(covered - expected).sum() < 0.05 * expected.sum()


def test_turn_and_tilt_mean_what_they_mean_in_recognition():
    placement = Viewpoint(8, 8, 1, turn=40, tilt=15).placement()
    np.testing.assert_allclose(placement[:3, :3], rotation(40, 15), atol=1e-6)


@needs_mitsuba
def test_truth_puts_scans_in_any_units_on_their_objects(tmp_path):
    recipe = replace(RECIPES["tilted"], objects=1, photos=4, size=48, framing="loose", samples=4)
    generate(tmp_path, replace(recipe, painted=0, ambient=0.4))
    vertices = trimesh.load(tmp_path / "scans/pot01a.ply", process=False).vertices
    for truth in rows(tmp_path / "truth.csv"):
        on_pot = np.argwhere(cv2.imread(str(tmp_path / truth["photo"]))[..., 1] > 80)[:, ::-1]
        pixels = project(truth, vertices)
        assert pixels.min(axis=0) == pytest.approx(on_pot.min(axis=0), abs=1.2)
        assert pixels.max(axis=0) == pytest.approx(on_pot.max(axis=0), abs=1.2)


def test_landmarks_of_the_embedded_pots_are_off_by_a_click():
    folder = embedded("pottery")
    dataset, truths = load_dataset(folder), {t["photo"]: t for t in rows(folder / "truth.csv")}
    scans = {item.name: np.array(item.scan.landmarks) for item in dataset.objects}
    errors = [
        project(truths[photo.name], scans[photo.label]) - photo.file.landmarks
        for photo in dataset.photos
    ]
    assert 0.5 < np.std(errors) < 0.8
    assert abs(np.mean(errors)) < 0.1


@needs_mitsuba
@pytest.mark.parametrize("name", ["pottery", "glassware"])
def test_the_embedded_scans_and_sheets_come_from_their_recipes(name, tmp_path):
    class Blank:
        def photograph(self, view, lighting, backdrop, **options):
            return backdrop

    generate(tmp_path, RECIPES[name], renderer=lambda *pot: Blank())
    for sheet in ("objects.csv", "photos.csv"):
        assert rows(tmp_path / sheet) == rows(embedded(name) / sheet)
    last = rows(tmp_path / "objects.csv")[-1]["scan"]
    made, kept = (trimesh.load(f / last, process=False) for f in (tmp_path, embedded(name)))
    np.testing.assert_allclose(made.vertices, kept.vertices, atol=1e-5)


@needs_mitsuba
def test_a_panorama_lights_the_queries_alone(tmp_path):
    cv2.imwrite(str(tmp_path / "red.hdr"), np.full((8, 16, 3), (0.01, 0.01, 1), np.float32))
    options = ["--objects", "1", "--photos", "3", "--size", "16", "--panoramas", str(tmp_path)]
    main(["matte", str(tmp_path / "room"), *options])
    for photo in load_dataset(tmp_path / "room").photos:
        blue, _, red = cv2.imread(str(photo.file.path))[8, 8].astype(float)
        assert (red > 2 * blue) == (not photo.reference)


@pytest.mark.parametrize("registration", ["rig", "landmarks", "frontal", "turntable"])
def test_a_sketch_is_a_sound_dataset_of_distinct_photos(registration, tmp_path):
    sketch.generate(tmp_path, objects=4, photos=14, size=48, registration=registration)
    dataset = load_dataset(tmp_path)
    assert (dataset.problems, dataset.protocols) == ((), ("frontal", "side"))
    assert (len(dataset.objects), dataset.options.registration) == (4, registration)
    assert len({photo.file.path.read_bytes() for photo in dataset.photos}) == 14


def test_the_seed_decides_the_dataset(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        sketch.generate(tmp_path / name, objects=2, photos=4, size=24, seed=seed)
    first, again, other = (contents(tmp_path / name) for name in ("first", "again", "other"))
    assert first == again
    assert all(first[name] != other[name] for name in first if name.suffix in (".png", ".ply"))


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "photos.csv").write_text("mine")
    with pytest.raises(SystemExit, match="new or empty folder"):
        main(["matte", str(tmp_path)])
    assert list(contents(tmp_path).values()) == [b"mine"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"photos": 39}, "40 photos"), ({"objects": 0}, "positive"), ({"size": 4}, "16 pixels")],
)
def test_an_impossible_recipe_says_why(changes, message):
    with pytest.raises(InputError, match=message):
        Recipe(**changes)
