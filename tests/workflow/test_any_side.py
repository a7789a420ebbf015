"""Photos from any viewpoint, through the commands, against the poses that they were taken at."""

import json
import shutil

import numpy as np
import pytest
import trimesh
from pandas.testing import assert_frame_equal
from PIL import ExifTags, Image, ImageDraw
from running import known_fault, numbers, read_rows, snapshot, specrec, work_since, write_rows
from staged import (
    BLUE,
    CREAM,
    GREEN,
    RED,
    Placed,
    clutter,
    cup,
    lump,
    patches,
    photograph,
    save_scan,
)

from specrec import Gallery, InputError, read_evidence, read_predictions
from specrec.cli import main
from specrec.files import weights
from specrec.files.hints import BOX_COLUMNS, CAMERA_COLUMNS

pytestmark = pytest.mark.xdist_group("any side")

SIZE, CAMERA = (240, 320), (380, 380, 159.5, 119.5)
LARGE, LARGE_CAMERA = (1500, 2000), (2600, 2600, 1040, 720)
SQUEEZED = (420, 340, 150, 128)
EXIF_CAMERA = (28 * 400 / np.hypot(36, 24),) * 2 + CAMERA[2:]

TWIN = lump(3)
SCANS = {
    "tiny": (lump(1, size=0.0037, origin=(0.2, -0.5, 0.1)), None),
    "huge": (lump(2, size=850, origin=(-9000, 400, 30000)), None),
    "red": (TWIN, patches(TWIN, RED, CREAM)),
    "blue": (TWIN, patches(TWIN, BLUE, GREEN)),
    "bare": (TWIN, None),
    "cup": (cup(), None),
    "apple": (trimesh.creation.icosphere(3), None),
}


def placed(name, *view):
    mesh, albedo = SCANS[name]
    return name, Placed(mesh, *view, albedo=np.array(CREAM) if albedo is None else albedo)


TRUTH = {
    "camera.png": placed("tiny", (2.1, -0.7, 0.9), (0.3, -0.1, 2.6)),
    "large.jpg": placed("huge", (-0.4, 2.5, 1.0), (0.9, 0.5, 4.5)),
    "squeezed.png": placed("huge", (1.0, 0.3, -2.0)),
    "exif.jpg": placed("huge", (0.2, 1.2, 0.4), (0.1, 0, 2.2)),
    "close.png": placed("tiny", (0.2, 1.2, 0.4), (0.1, 0, 1.8)),
    "alone.png": placed("huge", (0.3, -1.9, 0.2)),
    "loose.png": placed("tiny", (-1.0, 0.5, 2.2)),
    "edge.png": placed("huge", (0.5, 0.2, 0.6), (-0.68, 0, 2.8)),
    "red.png": placed("red", (0.9, 0.9, 0.1)),
    "blue.png": placed("blue", (-2.0, 0.4, 0.7)),
    "cup.png": placed("cup", (0.3, 0.2, 0.5)),
}
PAIR = dict([placed("tiny", (1, 2, 0), (-0.8, 0, 3.8)), placed("huge", (0, 1, 2), (0.8, 0.1, 3.8))])
CAMERAS = {
    "large.jpg": LARGE_CAMERA,
    "squeezed.png": SQUEEZED,
    "exif.jpg": EXIF_CAMERA,
    "close.png": EXIF_CAMERA,
}
REFUSED = {
    "outside.png": "outside the photo",
    "fraction.png": "fractions",
    "lens.png": "millimetres",
}


def row(photo, label="", box=None, camera=None, mask="", truth=None):
    pose = ("", "") if truth is None else (" ".join(map(str, x.flat)) for x in (truth.R, truth.t))
    return {
        "photo": photo,
        "object": label,
        "mask": mask,
        **dict(zip(BOX_COLUMNS, [""] * 4 if box is None else box, strict=True)),
        **dict(zip(CAMERA_COLUMNS, camera or [""] * 4, strict=True)),
        **dict(zip(("true_R", "true_t"), pose, strict=True)),
    }


def write_scans(folder):
    for name, (mesh, albedo) in SCANS.items():
        if name != "apple":
            save_scan(folder / f"{name}.ply", mesh, albedo)
    apple = SCANS["apple"][0]
    lines = ["mtllib apple.mtl", "usemtl skin", "vt 0 0"]
    lines += ["v {} {} {}".format(*vertex) for vertex in apple.vertices]
    lines += ["f {}/1 {}/1 {}/1".format(*face) for face in apple.faces + 1]
    (folder / "apple.obj").write_text("\n".join(lines) + "\n")
    (folder / "apple.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
    scans = sorted(path for path in folder.iterdir() if path.suffix != ".mtl")
    write_rows(folder / "objects.csv", [{"object": p.stem, "scan": p.name} for p in scans])


def write_photos(folder):
    rows = []
    for photo, (name, thing) in TRUTH.items():
        camera, exif = CAMERAS.get(photo, CAMERA), Image.Exif()
        if photo == "exif.jpg":
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 28
        image = photograph([thing], camera, LARGE if photo == "large.jpg" else SIZE)
        image.save(folder / photo, quality=95, exif=exif)
        rows.append(
            row(
                photo,
                name,
                thing.box(camera, 0.1) if photo in ("large.jpg", "edge.png") else None,
                None if photo in ("exif.jpg", "alone.png") else camera,
                f"mask-{photo}" if photo in ("loose.png", "cup.png") else "",
                thing if name != "cup" else None,
            )
        )
    Image.fromarray(TRUTH["cup.png"][1].render(CAMERA, SIZE).coverage > 0.5).save(
        folder / "mask-cup.png"
    )
    drawn = Image.new("L", SIZE[::-1])
    ImageDraw.Draw(drawn).polygon(
        [(60, 110), (100, 25), (230, 20), (262, 130), (215, 222), (90, 215)], 255
    )
    drawn.save(folder / "mask-loose.png")

    photograph(PAIR.values(), CAMERA, SIZE).save(folder / "pair.png")
    rows += [row("./pair.png", name, each.box(CAMERA, 0.05), CAMERA) for name, each in PAIR.items()]

    Image.new("RGB", SIZE[::-1], "grey").save(folder / "blank.png")
    Image.new("RGB", (1, 1), "white").save(folder / "dot.png")
    Image.new("L", SIZE[::-1]).save(folder / "mask-empty.png")
    for photo in (*REFUSED, "unmasked.png"):
        Image.open(folder / "alone.png").rotate(len(rows) + len(photo) + ord(photo[0])).save(
            folder / photo
        )
    rows += [
        row("blank.png"),
        row("dot.png"),
        row("unmasked.png", mask="mask-empty.png"),
        row("outside.png", box=(400, 10, 50, 50)),
        row("fraction.png", box=(0.1, 0.1, 0.5, 0.5)),
        row("lens.png", camera=(4.2, 4.2, 160, 120)),
    ]
    write_rows(folder / "photos.csv", rows)


def run(home, out, settings, *more, status=1):
    (home / "config.yaml").write_text(f"segmenter: none\n{settings}")
    words = ["things", "--out", out, "--methods", "relight", "--config", "config.yaml", *more]
    return specrec("run", *words, cwd=home, status=status)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("any-side")
    write_scans(home / "things")
    write_photos(home / "things")
    (home / "things/dataset.yaml").write_text("up: z\nreferences: none\n")
    run(home, "out", "")
    return home


@pytest.fixture(scope="module")
def answers(home):
    return {row["photo"]: row for row in read_rows(home / "out/things/predictions.csv")}


@pytest.fixture(scope="module")
def problems(home):
    return {row["file"]: row["problem"] for row in read_rows(home / "out/things/problems.csv")}


@pytest.fixture(scope="module")
def gallery(home):
    return Gallery(home / "out/things")


PHOTOS = ("large.jpg", "squeezed.png", "edge.png", "camera.png", "loose.png", "close.png")
MISPLACED = known_fault("the smooth pebble is turned wrongly, or even upside down")


@pytest.mark.parametrize("photo", PHOTOS)
def test_the_pose_draws_the_scan_where_the_photo_shows_it(answers, photo):
    (name, truth), answer, camera = TRUTH[photo], answers[photo], CAMERAS.get(photo, CAMERA)
    assert answer["predicted"] == name
    assert numbers(answer, *CAMERA_COLUMNS) == pytest.approx(camera, rel=1e-4)
    drawn = truth.pixels(camera, numbers(answer, "R"), numbers(answer, "t"))
    found, true = (np.quantile(each, [0, 1], axis=0) for each in (drawn, truth.pixels(camera)))
    assert abs(found - true).max() < 0.05 * np.ptp(true, axis=0).max()


@pytest.mark.parametrize("photo", PHOTOS)
def test_the_pose_is_in_the_scans_own_axes_and_units(answers, photo):
    truth, answer = TRUTH[photo][1], answers[photo]
    assert truth.error(numbers(answer, "R"), numbers(answer, "t")) < 0.05


@pytest.mark.parametrize(("photo", "error"), [("exif.jpg", 0.05), ("alone.png", 0.3)])
def test_without_a_camera_the_pose_and_the_estimated_lens_agree(answers, photo, error):
    (name, truth), answer, true_camera = TRUTH[photo], answers[photo], CAMERAS.get(photo, CAMERA)
    camera, R, t = numbers(answer, *CAMERA_COLUMNS), numbers(answer, "R"), numbers(answer, "t")
    assert answer["predicted"] == name
    assert truth.degrees(R) < 3
    assert abs(truth.pixels(camera, R, t) - truth.pixels(true_camera)).max() < 3
    assert camera == pytest.approx(true_camera, rel=error)


def test_the_box_is_the_sheets_or_else_the_objects(answers):
    given, found = (numbers(answers[photo], *BOX_COLUMNS) for photo in ("large.jpg", "camera.png"))
    assert given.tolist() == TRUTH["large.jpg"][1].box(LARGE_CAMERA, 0.1).tolist()
    assert found == pytest.approx(TRUTH["camera.png"][1].box(CAMERA), abs=3)
    assert numbers(answers["edge.png"], "box_x") < 0


def test_true_poses_give_recalls(home):
    (rates,) = read_rows(home / "out/recognition_rates.csv")
    assert 0.8 < float(rates["ar_mssd"]) <= 1 and 0.8 < float(rates["ar_mspd"]) <= 1


@pytest.mark.parametrize("name", ["red", "blue"])
def test_a_coloured_scan_beats_its_twins(answers, name):
    assert answers[f"{name}.png"]["predicted"] == name


def test_a_cup_beats_the_apple_that_fits_inside_it(answers):
    assert answers["cup.png"]["predicted"] == "cup"


def test_a_missing_texture_is_a_warning(problems, gallery):
    assert "skin.png" in problems["apple.obj"] and "apple" in gallery.objects


def test_each_row_of_one_photo_is_a_query_under_the_sheets_spelling(home):
    rows = [r for r in read_rows(home / "out/things/predictions.csv") if r["photo"] == "./pair.png"]
    assert sorted(r["object"] for r in rows) == sorted(PAIR)
    for each in rows:
        box = [float(each[column]) for column in BOX_COLUMNS]
        np.testing.assert_allclose(box, PAIR[each["object"]].box(CAMERA, 0.05), atol=1)
        assert each["predicted"] == each["object"] or each["verdict"] != "match"
    with pytest.raises(InputError, match="several rows"):
        read_evidence(home / "out/things", "./pair.png")


@pytest.mark.parametrize("name", ["huge", pytest.param("tiny", marks=MISPLACED)])
def test_each_row_of_one_photo_has_its_own_pose(home, name):
    rows = read_rows(home / "out/things/predictions.csv")
    (answer,) = (r for r in rows if (r["photo"], r["object"]) == ("./pair.png", name))
    assert answer["predicted"] == name
    assert PAIR[name].error(numbers(answer, "R"), numbers(answer, "t")) < 0.1


@pytest.mark.parametrize("photo", ["blank.png", "dot.png"])
def test_a_photo_of_nothing_is_unknown(answers, photo):
    answer = answers[photo]
    assert (answer["predicted"], answer["verdict"], answer["R"]) == ("", "unknown", "")
    assert answer["reason"].startswith("no object found")


def test_a_bad_box_camera_or_mask_costs_only_its_row(home, answers, problems):
    refused = REFUSED | {"unmasked.png": "mask"}
    for photo, cause in refused.items():
        (problem,) = (text for file, text in problems.items() if file == photo)
        assert cause in problem
    listed = {each["photo"] for each in read_rows(home / "things/photos.csv")}
    assert answers.keys() == listed - refused.keys()
    assert read_rows(home / "out/recognition_rates.csv")[0]["skipped"] == str(len(refused))


def test_identify_agrees_with_the_run(home, answers, capsys, tmp_path):
    answer = answers["large.jpg"]
    box, camera = (",".join(answer[key] for key in keys) for keys in (BOX_COLUMNS, CAMERA_COLUMNS))
    words = [home / "things/large.jpg", "--gallery", home / "out/things", "--pictures", tmp_path]
    assert main(["identify", *map(str, words), "--box", box, "--camera", camera, "--json"]) == 0
    (found,) = json.loads(capsys.readouterr().out)
    assert (found["predicted"], found["verdict"]) == (answer["predicted"], answer["verdict"])
    assert found["box"] == numbers(answer, *BOX_COLUMNS).tolist()
    assert found["confidence"] == pytest.approx(float(answer["confidence"]), abs=0.01)
    for key in ("R", "t"):
        assert found[key] == pytest.approx(numbers(answer, key), rel=1e-3, abs=1e-3)
    assert np.ptp(np.asarray(Image.open(found["picture"]))) > 100


def test_stored_evidence_is_that_of_the_pose_found(home, gallery):
    stored = read_evidence(home / "out/things", "alone.png")
    fresh = gallery.identify(home / "things/alone.png").evidence
    np.testing.assert_allclose(stored.normals, fresh.surface.normals, atol=0.02)
    true = TRUTH["alone.png"][1].render(CAMERA, SIZE).coverage > 0.5
    assert (fresh.mask & true).sum() > 0.95 * (fresh.mask | true).sum()


@pytest.mark.parametrize(
    "box",
    [
        (-500, -500, 2000, 2000),
        (319, 239, 50, 50),
        (-49.9, 0, 50, 240),
        (160, 120, 2, 2),
        (0, 118, 320, 2),
    ],
)
def test_any_box_that_touches_the_photo_gets_an_answer(home, gallery, box):
    answer = gallery.identify(home / "things/alone.png", box=box)
    assert answer.box == box
    assert answer.predicted == "huge" or (min(box[2:]) < 100 and answer.verdict != "match")


@pytest.mark.parametrize("size", [(2, 2), (3, 900), (16, 12), (32, 24)])
def test_a_tiny_photo_gets_an_answer(home, gallery, size, tmp_path):
    Image.open(home / "things/alone.png").resize(size).save(tmp_path / "tiny.png")
    answer = gallery.identify(tmp_path / "tiny.png")
    assert answer.verdict != "match" or answer.predicted == "huge"
    assert {each.predicted for each in gallery.find(tmp_path / "tiny.png")} <= set(SCANS)


@pytest.mark.parametrize(
    "part",
    [
        np.s_[120, 160],
        np.s_[120, :],
        np.s_[::30, ::30],
    ],
    ids=["dot", "line", "specks"],
)
def test_a_mask_of_a_few_pixels_gets_an_answer(home, gallery, part, tmp_path):
    mask = np.zeros(SIZE, bool)
    mask[part] = True
    Image.fromarray(mask).save(tmp_path / "mask.png")
    answer = gallery.identify(home / "things/alone.png", mask=tmp_path / "mask.png")
    assert answer.verdict != "match" and answer.reason


def test_the_reason_says_how_to_get_a_segmenter(home, gallery, tmp_path, monkeypatch):
    photograph([], CAMERA, SIZE, backdrop=clutter(SIZE)).save(tmp_path / "busy.png")
    assert "`segmenter`" in gallery.identify(tmp_path / "busy.png").reason

    copy = shutil.copytree(gallery.folder, tmp_path / "gallery")
    index = json.loads((copy / "gallery.json").read_text())
    (copy / "gallery.json").write_text(json.dumps(index | {"segmenter": weights.DEFAULT_SEGMENTER}))
    monkeypatch.setattr(weights, "find_spec", lambda _: None)
    without = Gallery(copy)
    assert "[scenes]" in without.identify(tmp_path / "busy.png").reason
    assert "[scenes]" not in without.identify(home / "things/blank.png").reason


def test_a_new_object_redoes_no_region_and_the_size_of_jobs_changes_no_answer(home):
    sheet, small = home / "things/objects.csv", "batch_size: 9\nblock_size: 4"
    objects = read_rows(sheet)
    write_rows(sheet, objects[1:])
    run(home, "cut", small, "--", "--until", "find_regions", "render_scans", status=0)
    write_rows(sheet, objects)
    before = snapshot(home / "cut", "*.h5")
    assert len(list((home / "cut/things/regions").iterdir())) > 1

    run(home, "cut", small, "--", "--until", "evaluate_dataset", status=0)

    work = work_since(before, home / "cut")
    assert work["render_scans"] == 1 < work["enrol_objects"]
    assert not work.keys() & {"find_regions", "linearise_photos"}
    whole, cut = (read_predictions(home / out).drop(columns="batch") for out in ("out", "cut"))
    assert_frame_equal(whole, cut)
