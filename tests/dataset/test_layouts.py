"""The layouts without sheets, and the real datasets."""

import sys
import unicodedata

import pytest

from specrec.dataset.load import load_dataset
from specrec.errors import InputError
from specrec.files.records import Options


def test_folders_of_photos_beside_scans(write, folder):
    cafe = unicodedata.normalize("NFD", "café")
    photos = ["1998.42/b.JPG", "1998.42/day 2/a.png", f"{cafe}/x.tif", "loose.png", "none/y.png"]
    litter = ["scans/.DS_Store", "scans/._café.ply", "photos/none/Thumbs.db", "photos/.trash/z.png"]
    scans = ["1998.42.obj", "1998.42.mtl", "1998.42.png", "café.PLY"]
    names = [*litter, *(f"scans/{n}" for n in scans), *(f"photos/{n}" for n in photos)]
    write(dict.fromkeys(names, ""))
    dataset = load_dataset(folder)
    assert dataset.problems == ()
    assert [(row.name, row.scan.path.name) for row in dataset.objects] == [
        ("1998.42", "1998.42.obj"),
        ("café", "café.PLY"),
    ]
    assert [row.name for row in dataset.photos] == [f"photos/{name}" for name in photos]
    assert [row.label for row in dataset.photos] == ["1998.42", "1998.42", "café", "", "none"]
    assert [row.reference for row in dataset.photos] == ["default", "", "default", "", ""]


def test_unlabelled_photos_may_be_kept_in_folders(write, folder):
    days = ["photos/Unlabelled/day 1/IMG_0001.JPG", "photos/Unlabelled/day 2/IMG_0001.JPG"]
    write(dict.fromkeys(["scans/jug.ply", *days], ""))
    dataset = load_dataset(folder)
    assert dataset.problems == ()
    assert [(row.name, row.label) for row in dataset.photos] == [(name, "") for name in days]

    write({"scans/Unlabelled.ply": "", "photos/day 3/IMG_0001.JPG": ""})
    dataset = load_dataset(folder)
    assert dataset.photos[0].label == "Unlabelled", "an object's name comes first"
    (problem,) = dataset.problems
    assert "photos/unlabelled to have its photos identified" in problem.remedy


def test_a_bare_folder_of_scans_is_told_where_it_belongs(write, folder, tmp_path):
    write({"bracket.STEP": ""})
    with pytest.raises(InputError, match="Move or link it to shelf/scans"):
        load_dataset(folder)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/scans").symlink_to(folder)
    assert [row.name for row in load_dataset(tmp_path / "parts").objects] == ["bracket"]


def test_faults_of_folders(write, folder):
    names = ["scans/jug.ply", "scans/jug.stl", "scans/vase.ply", "scans/cup.blend"]
    names += ["scans/vase.blend", "scans/notes.pdf"]
    write(dict.fromkeys([*names, "photos/jug/1.png", "photos/vaze/1.png"], ""))
    problems = load_dataset(folder).problems
    assert [(each.file, each.severity) for each in problems] == [
        ("photos/vaze", "error"),
        ("scans", "error"),
        ("scans/cup.blend", "error"),
        ("scans/notes.pdf", "warning"),
        ("scans/vase.blend", "warning"),
    ]
    assert "Did you mean 'vase'?" in problems[0].remedy
    assert "'cup' would be missing from the gallery" in problems[2].problem
    assert "Export it as GLB" in problems[2].remedy


def test_scans_alone_are_a_gallery_and_a_scan_may_be_a_folder(write, folder):
    names = ["jug.ply", "1998.42/export/model.obj", "1998.42/export/skin.jpg", "1998.42/notes.txt"]
    write({f"scans/{name}": "" for name in names})
    dataset = load_dataset(folder)
    assert (dataset.photos, dataset.problems, dataset.protocols) == ((), (), ("default",))
    assert [(row.name, row.scan.path.name) for row in dataset.objects] == [
        ("1998.42", "model.obj"),
        ("jug", "jug.ply"),
    ]


def test_what_a_mesh_refers_to_belongs_to_it_and_is_no_object(write, folder):
    skins = "newmtl a\nmap_Kd skin.png\nnewmtl b\nmap_Kd textures/lid.jpg\n"
    files = {"jug.obj": "mtllib paint.mtl\nv 0 0 0\n", "paint.mtl": skins}
    files |= dict.fromkeys(["skin.png", "textures/lid.jpg", "textures/spare.jpg", "tile.png"], "")
    write({f"scans/{name}": content for name, content in files.items()})
    dataset = load_dataset(folder)
    assert ([row.name for row in dataset.objects], dataset.problems) == (["jug", "tile"], ())
    assert dataset.objects[0].scan.side_files == tuple(
        folder / "scans" / name for name in ("paint.mtl", "skin.png", "textures/lid.jpg")
    )


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["cup/a.obj", "cup/b.ply"], "'cup' has several scans: cup/a.obj, cup/b.ply"),
        (["cup/a.obj", "cup.ply"], "'cup' has several scans"),
        (["cup/a.blend", "cup/a.png"], "it holds no mesh"),
    ],
)
def test_a_scan_folder_holds_one_mesh(write, folder, names, message):
    write({f"scans/{name}": "" for name in ["jug.ply", *names]})
    (problem,) = load_dataset(folder).problems
    assert problem.severity == "error"
    assert message in problem.problem


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_in_another_encoding_is_reported_printably(write, folder):
    write(dict.fromkeys(["scans/jug.ply", "photos/jug/1.png", "photos/jug/caf\udce9.png"], ""))
    assert [each.file for each in load_dataset(folder).problems] == ["photos/jug/caf?.png"]


@pytest.fixture
def diligent(write):
    files = dict.fromkeys(["001.png", "002.png", "003.png", "mask.png", "Normal_gt.mat"], "") | {
        "filenames.txt": "001.png\r\n002.png\r\n003.png\r\n",
        "light_directions.txt": "0.6 0 0.8\n-0.8 0 0.6\n0 0 1\n",
        "light_intensities.txt": "1 2 3\n4 5 6\n7 8 9\n\n",
    }
    write({f"catPNG/{name}": content for name, content in files.items()} | {"objects.txt": ""})


def test_diligent_as_shipped(diligent, folder):
    dataset = load_dataset(folder)
    assert (dataset.options, dataset.problems) == (Options("rig", encoding="linear"), ())
    assert [(row.name, row.scan.mask.name) for row in dataset.objects] == [("cat", "mask.png")]
    assert [row.reference for row in dataset.photos] == ["", "side", "frontal"]
    photo = dataset.photos[1].file
    assert (photo.light, photo.intensity) == ((-0.8, 0, 0.6), (4, 5, 6))
    assert photo.mask is None  # the true object's outline would give the answer away


@pytest.mark.parametrize(
    ("text", "message"),
    [("1 2 3", "1 rows for 3 photos"), ("1 2", "three numbers"), ("1 0 1", "cannot describe")],
)
def test_faults_of_diligent(diligent, write, folder, text, message):
    write({"catPNG/light_intensities.txt": text})
    (problem,) = load_dataset(folder).problems
    assert problem.file == "catPNG/light_intensities.txt"
    assert message in problem.problem


@pytest.mark.parametrize(
    ("name", "objects", "photos", "registration", "frame"),
    [
        ("diligent/pmsData", 4, 32, "rig", (512, 612)),
        ("diligent-shards", 122, 732, "rig", (24, 24)),
        ("diligent-scans", 6, 24, "landmarks", None),
        ("glasses", 16, 48, "rig", (128, 128)),
        ("pots-free", 20, 80, "auto", None),
    ],
)
def test_real_datasets(real_data, name, objects, photos, registration, frame):
    dataset = load_dataset(real_data / name)
    assert (len(dataset.objects), len(dataset.photos), dataset.problems) == (objects, photos, ())
    assert (dataset.options.registration, dataset.options.frame) == (registration, frame)
