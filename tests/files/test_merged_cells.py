import openpyxl

from specrec.dataset.cells import read_cells


def test_a_merged_value_holds_for_all_its_rows(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Shelf"], ["photo", "object"], [], ["a", "jug"], ["b"], ["c"], ["d"], ["e", 7], ["f"]]
    for row in rows:
        book.active.append(row)
    for span in ("A1:B1", "A2:A3", "B2:B3", "B4:B6", "B8:B9"):
        book.active.merge_cells(span)
    book.save(tmp_path / "photos.xlsx")
    _, found = read_cells(tmp_path / "photos.xlsx", ["photo", "object"], ["photo"])
    lines = ["".join(cells) for _, cells in found]
    assert lines == ["photoobject", "", "ajug", "bjug", "cjug", "d", "e7", "f7"]
