"""References and the papers' methods, where each photo is from a viewpoint of its own."""

import pytest
from running import numbers, read_rows, specrec, write_rows
from staged import CREAM, RED, Placed, lump, patches, photograph, save_scan

from specrec import Gallery
from specrec.files.hints import CAMERA_COLUMNS
from specrec.methods.registry import METHODS, class_path, method_class
from specrec.store.matchers import open_matcher

pytestmark = pytest.mark.xdist_group("references")

SIZE, CAMERA = (180, 240), (300, 300, 119.5, 89.5)
TWIN, OTHER = lump(3), lump(2)
LOOKS = {
    "even": (TWIN, patches(TWIN, RED, CREAM)),
    "odd": (TWIN, patches(TWIN, CREAM, RED)),
    "other": (OTHER, patches(OTHER, CREAM, CREAM)),
}
VIEWS = {"reference": (0.2, 0.3, 0.1), "query": (0.5, -0.1, 1.2)}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("references")
    folder, rows = home / "twins", []
    for name, (mesh, albedo) in LOOKS.items():
        save_scan(folder / f"{name}.ply", mesh)  # without its colours
        for role, turn in VIEWS.items():
            light = (0.05, 0.1, 1) if role == "reference" else (0.3, 0.2, 0.9)
            image = photograph([Placed(mesh, turn, albedo=albedo)], CAMERA, SIZE, light=light)
            image.save(folder / f"{name}-{role}.png")
            rows.append(
                {"photo": f"{name}-{role}.png", "object": name}
                | {"reference": "first" if role == "reference" else ""}
                | dict(zip(CAMERA_COLUMNS, CAMERA, strict=True))
            )
    write_rows(folder / "photos.csv", rows)
    write_rows(folder / "objects.csv", [{"object": n, "scan": f"{n}.ply"} for n in LOOKS])
    (home / "config.yaml").write_text("{segmenter: none, order: 4, resolution: 64}")
    words = ["--methods", "relight,lambertian_specular", "--config", "config.yaml"]
    specrec("run", "twins", *words, "--", "--until", "prune_results", cwd=home)
    return home


def test_references_from_another_viewpoint_tell_twins_apart(home):
    rows = read_rows(home / "results/twins/predictions.csv")
    assert [row["predicted"] for row in rows] == [*LOOKS] * 2
    for row in rows:
        truth = Placed(LOOKS[row["object"]][0], VIEWS["query"])
        assert truth.error(numbers(row, "R"), numbers(row, "t")) < 0.15


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("relight", "glass")])
def test_the_papers_methods_run_at_the_poses_found(home, method):
    folder = home / "results/twins"
    answer = Gallery(folder, method="lambertian_specular").identify(home / "twins/odd-query.png")
    files = {
        role: dict.fromkeys(folder.glob(f"{role}/*.h5"), ()) for role in ("shapes", "enrolments")
    }
    described = {"class": class_path(method_class(method)), "settings": {}}
    matcher = open_matcher(described, "auto", "first", files | {"models": {}})
    scores = {
        each.object: matcher.explain(answer.evidence.picture, each.object, each.pose).score
        for each in answer.candidates
    }
    assert len(scores) == 3 and min(scores, key=scores.get) == "odd"
