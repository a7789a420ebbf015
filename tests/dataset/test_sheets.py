"""Sheets as spreadsheets and people save them."""

import unicodedata

import openpyxl
import pytest

from specrec.dataset import cells
from specrec.dataset.load import load_dataset
from specrec.dataset.sheets import parse_number

PLAIN = (
    "photo,object,light_x,light_y,light_z\nphotos/1.png,jug,0.5,-0.25,1.125\nphotos/é.png,vase,,,\n"
)
SEMICOLONS = PLAIN.replace(",", ";").replace(".5", ",5").replace(".25", ",25").replace("1.1", "1,1")
FORMS = {
    "plain": PLAIN,
    "semicolons and decimal commas": SEMICOLONS,
    "tabs": PLAIN.replace(",", "\t"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "Windows-1252": SEMICOLONS.encode("cp1252"),
    "Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "Windows": PLAIN.replace("\n", "\r\n").replace("/", "\\"),
    "old Mac": PLAIN.replace("\n", "\r"),
    "headings": PLAIN.replace("photo,object,light_x", " PHOTO ,Object\xa0,Light X"),
    "title": "Photo, object and light;;;;\n;;;;\n" + SEMICOLONS,
    "legend": "photo,the image file\nobject,what it shows\n\n" + PLAIN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": PLAIN.replace("\n", "\n\n,,,,\n"),
    "extra columns": "".join(f'n,{line},"a, b"\n' for line in PLAIN.splitlines()),
    "short rows": PLAIN.replace(",,,", ""),
    "spaces": PLAIN.replace(",", " , "),
    "all quoted": "".join('"' + row.replace(";", '","') + '"\n' for row in SEMICOLONS.split()),
    "missing values from R": PLAIN.replace(",,,", ",NA,NA,NA"),
    "joined": PLAIN.replace("photos/é", PLAIN.split()[0] + "\nphotos/é"),
    "decomposed accents": unicodedata.normalize("NFD", PLAIN),
    "another case in paths": PLAIN.replace("photos/1.png", "./Photos/1.PNG"),
}


def assert_understood(dataset):
    assert dataset.problems == ()
    assert {(row.file.path, row.label, row.file.light) for row in dataset.photos} == {
        (dataset.folder / "photos/1.png", "jug", (0.5, -0.25, 1.125)),
        (dataset.folder / "photos/é.png", "vase", None),
    }


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(load, form):
    assert_understood(load(photos=FORMS[form], files=["photos/é.png"]))


def test_a_tsv_file_in_upper_case(load, write):
    write({"Photos.TSV": FORMS["tabs"]})
    assert_understood(load(photos=None, files=["photos/é.png"]))


def test_a_workbook_with_notes_in_front(load, folder):
    book = openpyxl.Workbook()
    book.active.append(["photo", "the image file"])
    tab = book.create_sheet()
    for row in (["Our photos"], [], PLAIN.split()[0].split(",")):
        tab.append(row)
    tab.append(["photos/1.png", "jug", 0.5, "-0,25", 1.125, "a note"])
    tab.append(["photos/é.png", "vase"])
    tab["C4"].number_format = tab["E4"].number_format = "0.0"
    folder.mkdir()
    book.save(folder / "photos.xlsx")
    assert_understood(load(photos=None, files=["photos/é.png"]))


def test_numbers_in_a_workbook_name_objects_as_excel_shows_them(load, folder):
    book = openpyxl.Workbook()
    book.active.append(["object", "scan"])
    for name, style in [(7, "000"), (1998.4, "0.00"), (1998.42, "General"), (12.0, "General")]:
        book.active.append([name, "scans/jug.ply"])
        book.active.cell(book.active.max_row, 1).number_format = style
    folder.mkdir()
    book.save(folder / "objects.xlsx")
    dataset = load(objects=None, photos="photo\nphotos/1.png")
    assert [row.name for row in dataset.objects] == ["007", "12", "1998.40", "1998.42"]


def test_names_and_paths_stay_as_typed(load):
    names = ["007", "1998.42/b", "1e3", "7", "=1+1", "NA", "None", "TRUE"]
    paths = [f'photos/{{{index}}} d\'é "x"; y.png' for index in range(len(names))]
    dataset = load(
        objects="object,scan\n" + "".join(f"{name},scans/jug.ply\n" for name in names),
        photos="photo,object\n" + "".join(map("{},{}\n".format, paths, names, strict=True)),
        files=paths,
    )
    assert dataset.problems == ()
    assert [row.name for row in dataset.objects] == names
    assert [(row.name, row.label) for row in dataset.photos] == list(zip(paths, names, strict=True))


def test_one_column_keeps_its_commas(load):
    dataset = load(photos="photo\nphotos/a, b.png\n", files=["photos/a, b.png"])
    assert ([row.name for row in dataset.photos], dataset.problems) == (["photos/a, b.png"], ())


def test_absolute_paths_may_lie_outside(load, tmp_path):
    (tmp_path / "far.png").touch()
    dataset = load(photos=f"photo\n{tmp_path / 'far.png'}\n")
    assert (dataset.photos[0].file.path, dataset.problems) == (tmp_path / "far.png", ())


@pytest.mark.parametrize(
    ("text", "value"),
    [("1e-3", 0.001), ("−0,5", -0.5), ("4 %", 0.04), ("1.234,5", 1234.5), ("1,234.5", 1234.5)],
)
def test_numbers_as_people_write_them(text, value):
    assert parse_number(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["inf", "1,2,3", "1,2.3", "0.5 mm", "#DIV/0!"])
def test_what_is_no_number(text):
    with pytest.raises(ValueError):
        parse_number(text)


@pytest.mark.parametrize(
    ("photos", "message"),
    [
        ("", "photos.csv: it is empty"),
        (None, "photos.csv: the sheet is missing"),
        ("Title\nimage,object\n", "row 2: it has no column named photo"),
        ("photo,object,refrence\n", "'refrence' looks like a misspelling of reference"),
        ("photo,object,Object\n", "two columns are named object"),
        ('photo,object\nphotos/1.png,"jug\nphotos/3.png,vase\n', "row 2: its quotation marks"),
        (PLAIN.replace("1.125", "1,125"), "row 2: it has 6 cells under 5 headings"),
        (PLAIN.replace("1.125", '"1,125"'), "row 2: light_z is 1,125, where ',' may mark"),
        (SEMICOLONS.replace("1,125", "1.125"), "row 2: light_z is 1.125, where '.' may mark"),
        (PLAIN.replace("0.5", "left"), "row 2: light_x is 'left', not a number"),
        (PLAIN.replace("0.5", ""), "row 2: the light's direction is incomplete"),
    ],
)
def test_an_unusable_sheet_is_named_with_its_cause(fault, photos, message):
    assert message in fault(photos=photos, files=["photos/é.png"])


def test_without_other_numbers_the_delimiter_decides_what_a_comma_is(load, fault):
    rows = "photo;light_x;light_y;light_z\nphotos/1.png;0;0;1,125"
    assert load(photos=rows).photos[0].file.light == (0, 0, 1.125)
    assert "may mark thousands" in fault(photos=rows.replace(";", "\t"))


def test_a_damaged_workbook(fault, write):
    write({"photos.xlsx": PLAIN})
    assert fault(photos=None).startswith("photos.xlsx: it is damaged")


def test_a_second_copy_of_a_sheet_is_a_warning(load, write):
    write({"photos.xlsx": ""})
    assert [(each.file, each.severity) for each in load().problems] == [("photos.xlsx", "warning")]


@pytest.mark.parametrize(("limit", "value"), [("MAX_ROWS", 3), ("MAX_BYTES", 60)])
def test_limits(load, folder, monkeypatch, limit, value):
    assert load().problems == ()
    monkeypatch.setattr(cells, limit, value)
    (problem,) = load_dataset(folder).problems
    assert problem.file == "photos.csv"
    assert "split the dataset" in problem.remedy.lower()
