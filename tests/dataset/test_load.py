"""What the sheets mean, and what the quick check catches."""

import numpy as np
import pytest
from PIL import Image

from specrec.dataset.load import load_dataset
from specrec.errors import InputError
from specrec.files.records import Options

PROTOCOLS = (
    "photo,object,reference\n"
    "photos/1.png,jug,frontal\n"
    "photos/2.png,jug,\n"
    "photos/3.png,vase,frontal\n"
)
LIT = "photo,object,light_x,light_y,light_z\nphotos/1.png,jug,0,0,1\nphotos/2.png,jug,1,0,1\n"
GLASS = "material: glass\nregistration: rig\npixel_size: 1"
LANDMARKS = "file,landmark,x,y,z\n" + "".join(
    f"{file},top,5,0,{z}\n{file},left,0,9,{z}\n{file},right,10,9,{z}\n"
    for file, z in [("scans/jug.ply", 2), ("scans/vase.ply", 3)]
    + [(f"photos/{n}.png", "") for n in (1, 2, 3)]
)


def references(dataset):
    return [row.reference for row in dataset.photos]


def test_the_default_reference_is_the_first_path_whatever_the_order_of_rows(load):
    dataset = load()
    assert (dataset.name, dataset.options, dataset.problems) == ("shelf", Options(), ())
    assert (dataset.protocols, references(dataset)) == (("default",), ["default", "", "default"])
    assert dataset == load(
        objects="object,scan\nvase,scans/vase.ply\njug,scans/jug.ply",
        photos="photo,object\nphotos/3.png,vase\nphotos/2.png,jug\nphotos/1.png,jug",
    )


def test_named_protocols_replace_the_default(load):
    rows = "photos/4.png,jug,side\nphotos/5.png,vase,side\nphotos/6.png,None,\nphotos/7.png,,\n"
    dataset = load(photos=PROTOCOLS + rows, files=[f"photos/{n}.png" for n in range(4, 8)])
    assert (dataset.protocols, dataset.problems) == (("frontal", "side"), ())
    assert [row.label for row in dataset.photos[-2:]] == ["none", ""]


def test_glass_needs_no_references(load):
    dataset = load(photos=LIT, yaml=GLASS)
    assert (references(dataset), dataset.problems) == (["", ""], ())


@pytest.mark.parametrize("yaml", [GLASS, "material: glass"])
def test_glass_needs_no_light(load, yaml):
    assert load(yaml=yaml).problems == ()
    assert load(photos=LIT + "photos/3.png,vase", yaml=yaml).problems == ()


def test_no_object_needs_a_reference(load):
    dataset = load(photos=PROTOCOLS.replace("vase,frontal", "vase,"))
    assert (references(dataset), dataset.problems) == (["frontal", "", ""], ())
    dataset = load(photos="photo,object\nphotos/1.png,jug")
    assert (references(dataset), dataset.problems) == (["default"], ())


def test_references_none_leaves_every_photo_a_query(load):
    dataset = load(yaml="references: None\nfind: all")
    assert (references(dataset), dataset.protocols) == (["", "", ""], ("default",))
    assert (dataset.options.find, dataset.problems) == ("all", ())


def test_objects_alone_are_a_gallery_unless_there_are_photos(write, folder):
    write({"objects.csv": "object,scan\njug,jug.ply", "jug.ply": ""})
    assert load_dataset(folder).problems == ()
    write({"photos/1.png": ""})
    assert [each.problem for each in load_dataset(folder).problems] == ["the sheet is missing"]


def test_each_object_has_its_own_material_or_the_datasets(load):
    sheet = "object,scan,Material\njug,scans/jug.ply,Glass\nvase,scans/vase.ply,"
    mixed = load(objects=sheet)
    assert [row.material for row in mixed.objects] == ["glass", "opaque"]
    assert (references(mixed), mixed.options.material) == (["", "", "default"], "opaque")
    assert load(objects=sheet + "glass").options.material == "glass"
    assert load(objects=sheet, yaml="material: glass").objects[1].material == "glass"


@pytest.mark.parametrize("heading", ["material", "materials"])
def test_a_catalogues_own_column_of_materials_is_one_warning(load, heading):
    dataset = load(
        objects=f"object,scan,{heading}\njug,scans/jug.ply,tin\nvase,scans/vase.ply,clay"
    )
    assert [each.severity for each in dataset.problems] == ["warning"]
    assert {row.material for row in dataset.objects} == {"opaque"}


@pytest.mark.parametrize("labelled", [True, False])
def test_catalogue_numbers_under_reference_are_one_error(fault, labelled):
    objects = "object,scan\n" + "".join(f"{n},scans/jug.ply\n" for n in range(20))
    rows = "".join(f"{n}.png,{n // 2 if labelled else ''},INV-{n}\n" for n in range(40))
    files = [f"{n}.png" for n in range(40)]
    message = fault(objects=objects, photos="photo,object,Reference\n" + rows, files=files)
    assert "photos.csv: the column reference seems to hold catalogue numbers (INV-0, " in message


def test_a_measured_albedo_needs_no_reference(load, folder):
    objects = "object,scan,albedo,mirror\njug,scans/jug.ply,jug.png,4%\nvase,scans/vase.ply"
    dataset = load(objects=objects, files=["jug.png"])
    assert (references(dataset), dataset.problems) == (["", "", "default"], ())
    assert (dataset.objects[0].albedo.path, dataset.objects[0].mirror) == (folder / "jug.png", 0.04)


def test_unlabelled_photos_alone_and_references_alone_are_datasets(load):
    assert load(photos="photo\nphotos/1.png").problems == ()
    assert load(photos="photo,object\nphotos/1.png,jug\nphotos/3.png,vase").problems == ()


def test_a_missing_query_or_its_mask_costs_only_that_photo(load):
    photos = (
        "photo,object,mask\nphotos/1.png,jug\nphotos/3.png,vase\nx.png,jug\nphotos/2.png,,m.png"
    )
    problems = load(photos=photos).problems
    assert [(each.file, each.severity) for each in problems] == [
        ("photos/2.png", "skip"),
        ("x.png", "skip"),
    ]
    assert "photos.csv, row 4" in problems[1].problem


def test_all_problems_come_at_once(load):
    dataset = load(
        objects="object,scan,mirror\njug,scans/gone.ply,\nvase,scans/vase.ply,4",
        photos=PROTOCOLS + "photos/1.png,jug,\nphotos/4.png,vaze,\n",
        yaml="pixelsize: 1",
    )
    assert [(each.file, each.row) for each in dataset.problems] == [
        ("dataset.yaml", 1),
        ("objects.csv", 2),
        ("objects.csv", 3),
        ("photos.csv", 5),
        ("photos.csv", 6),
        ("photos/4.png", None),
    ]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"photos": PROTOCOLS.replace("2.png,jug", "2.png,Jugg")}, "Did you mean 'jug'?"),
        ({"photos": PROTOCOLS + ".\\photos\\2.png,jug,"}, "is also in row 3"),
        ({"photos": PROTOCOLS.replace("1.png", "9.png")}, "the reference photo does not exist"),
        ({"photos": PROTOCOLS.replace("photos/1", "C:\\1")}, "without a drive letter"),
        ({"photos": PROTOCOLS.replace("jug,\n", "none,frontal\n")}, "reference of no object"),
        ({"photos": PROTOCOLS.replace("jug,\n", "jug,no\n")}, "Leave the cell empty"),
        ({"yaml": "material: glass\nregistration: turntable"}, "cannot be turntable"),
        ({"photos": LIT.replace("1,0,1", "1,0,0"), "yaml": GLASS}, "row 3: the lamp of photos/2"),
        ({"yaml": "find: all\nregistration: frontal"}, "`find: all` cannot go with"),
        ({"yaml": "find: every"}, "Use one of one, all"),
        ({"yaml": "registration: rig"}, "pixel_size is needed"),
        ({"yaml": "registration: landmarks"}, "landmarks.csv: the sheet is missing"),
        ({"yaml": "# ours\nregistation: rig"}, "row 2: 'registation' is not a key. Did you mean"),
        ({"yaml": "material: wood"}, "Use one of opaque, glass"),
        ({"yaml": "pixel_size: 2 mm"}, "pixel_size cannot be '2 mm'"),
        ({"yaml": "up: x\nup: y"}, "up is set twice"),
        ({"yaml": "up: z\nfront: -z"}, "one axis"),
        ({"yaml": "up:z"}, "a space after the colon"),
        ({"yaml": "up: [z"}, "not valid YAML"),
    ],
)
def test_a_fault_is_reported_once_with_its_remedy(fault, sheets, message):
    assert message in fault(**sheets)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "it lists no objects"),
        ("jug,scans/jug.ply\njug,scans/vase.ply", "row 3: 'jug' is also in row 2"),
        ("none,scans/jug.ply", "row 2: 'none' is the label for photos of objects outside"),
        ("jug,scans/gone.ply", "row 2: the scan scans/gone.ply does not exist"),
        ("jug,scans/jug.ply,,gone.png", "the mask gone.png does not exist"),
        ("jug,objects.csv", "not a scan of a known format"),
        ("jug,", "'jug' has no scan"),
        ("jug,photos/2.png,normal", "Did you mean 'normals'?"),
        ("jug,photos/2.png,Depth", "pixel_size is needed"),
    ],
)
def test_faults_of_objects(fault, rows, message):
    assert message in fault(objects="object,scan,kind,mask\n" + rows, photos="photo\nphotos/1.png")


def test_a_misspelt_protocol_is_one_problem_at_its_row(fault):
    objects = "object,scan\n" + "".join(f"{n},scans/jug.ply\n" for n in range(9))
    photos = "photo,object,reference\n" + "".join(f"{n}.png,{n},side\n" for n in range(9))
    files = [f"{n}.png" for n in range(10)]
    message = fault(objects=objects, photos=photos + "9.png,0,sdie", files=files)
    assert "row 11" in message
    assert "Did you mean 'side'?" in message


def test_options_are_read_as_typed(load):
    dataset = load(yaml="Registration: Turntable\npixel size: 1e-3\nencoding: sRGB\nup: +Z\nfront:")
    assert dataset.options == Options("turntable", "opaque", 0.001, "srgb", "z", "-y")


def test_landmarks_come_in_the_order_of_their_names(load):
    dataset = load(landmarks=LANDMARKS.replace("photos/2.png,top", "photos\\2.png,Top"))
    assert (dataset.options.registration, dataset.problems) == ("landmarks", ())
    assert dataset.objects[1].scan.landmarks == ((0, 9, 3), (10, 9, 3), (5, 0, 3))
    assert dataset.photos[1].file.landmarks == ((0, 9), (10, 9), (5, 0))
    assert load(yaml="registration: auto").photos[1].file.landmarks == ()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2.png,top,5,0", "2.png,top,5,9.1", "row 11: the landmarks of photos/2.png are collinear"),
        ("jug.ply,top,5,0", "jug.ply,top,20,9", "scans/jug.ply are collinear"),
        ("2.png,top", "2.png,tip", "photos/2.png lacks the landmarks top and has tip"),
        ("jug.ply,top,5,0,2", "jug.ply,top,5,0,", "row 2: z is empty"),
        ("2.png,top,5,0,", "2.png,top,5,0,7", "z is given on an image"),
        ("2.png,top,5,0,\n", "2.png,top,5,0,\nphotos/2.png,top,5,1,\n", "also in row 11"),
    ],
)
def test_faults_of_landmarks(fault, old, new, message):
    assert message in fault(landmarks=LANDMARKS.replace(old, new))


def test_landmarks_must_be_three_and_in_pixels(load, fault):
    two = "".join(line for line in LANDMARKS.splitlines(keepends=True) if "top" not in line)
    assert "three or more" in fault(landmarks=two)
    fractions = LANDMARKS.replace(",5,", ",.5,").replace(",9,", ",.9,").replace(",10,", ",1,")
    assert [each.remedy for each in load(landmarks=fractions).problems] == [
        "Give them in pixels"
    ] * 3


def test_landmarks_of_a_removed_photo_are_a_warning(load):
    dataset = load(photos="photo,object\nphotos/1.png,jug\nphotos/3.png,vase", landmarks=LANDMARKS)
    assert [(each.row, each.severity) for each in dataset.problems] == [(11, "warning")]


def test_a_rig_takes_its_frame_from_image_scans_or_else_from_most_references(load, folder):
    load(yaml="registration: rig\npixel_size: 1")
    for name, size in {"1": (40, 30), "2": (9, 9), "3": (40, 30)}.items():
        Image.new("L", size).save(folder / "photos" / f"{name}.png")
    assert load_dataset(folder).options.frame == (30, 40)
    np.save(folder / "scans/vase.npy", np.zeros((15, 20, 3)))
    (folder / "objects.csv").write_text("object,scan\njug,scans/jug.ply\nvase,scans/vase.npy")
    assert load_dataset(folder).options.frame == (15, 20)


def test_what_is_no_dataset(tmp_path):
    (tmp_path / "a.txt").touch()
    for path, message in [("", "not a dataset"), ("a.txt", "is a file"), ("b", "does not exist")]:
        with pytest.raises(InputError, match=message):
            load_dataset(tmp_path / path)
