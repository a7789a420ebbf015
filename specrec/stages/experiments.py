"""What the stages of both papers share: reading an experiment's dataset, and writing results."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from specrec.errors import InputError
from specrec.evaluation.rates import catalogued
from specrec.files.atomic import replacing, write_text
from specrec.gallery import Gallery
from specrec.papers.osadchy2003.figures import Pair
from specrec.report.style import save_pdf
from specrec.report.tables import format_cells, to_csv, to_latex, to_markdown
from specrec.stages.task import Task
from specrec.store.data_frames import read_data_frame
from specrec.store.hdf5 import open_file
from specrec.store.photos import read_picture_named

_OTHER_DATA = "published (same protocol, other data)"


class Subject:
    """One experiment's dataset, with one method's results in its first protocol."""

    def __init__(self, task: Task, role: str, method: str) -> None:
        (evaluation,) = (path for path in task.inputs("evaluations") if path.parent.name == role)
        with open_file(evaluation) as file:
            self.rates, predictions = (
                read_data_frame(file, "rates"),
                read_data_frame(file, "predictions"),
            )
        protocol = self.rates["protocol"].iloc[0]
        chosen = (predictions["protocol"] == protocol) & (predictions["method"] == method)
        self.queries = catalogued(predictions[chosen & (predictions["predicted"] != "")])
        self.queries = self.queries.assign(photo=self.queries["query"])
        if self.queries.empty:
            raise InputError(f"paper.{role} needs labelled photos that are not references.")
        self.gallery = Gallery(evaluation.parent, protocol=protocol, method=method)
        batches = {path.stem: path for path in task.inputs(f"{role}_photos")}
        self._files = {row.photo: batches[row.batch] for row in self.queries.itertuples()}

    def pair(self, photo: str, name: str) -> Pair:
        evidence = self.gallery.explain(read_picture_named([self._files[photo]], photo), name)
        if evidence is None:
            raise InputError(f"{photo} cannot be aligned with {name}. Give it a mask or landmarks.")
        return Pair(self.gallery.item(name, evidence.pose), evidence.photo)


def write_results(
    task: Task,
    title: str,
    tables: Mapping[str, tuple[str, pd.DataFrame]],
    figures: Mapping[str, Figure],
) -> None:
    """Write each table and figure, and one page that shows them. Tables come with a caption."""
    page, *files = task.outputs
    shown = {name: _for_reading(table) for name, (_, table) in tables.items()}
    for path in files:
        name = path.stem.partition("_")[2]
        if path.suffix == ".csv":
            write_text(path, to_csv(tables[name][1]))
        elif path.suffix == ".tex":
            write_text(path, to_latex(shown[name]))
        elif path.suffix == ".pdf":
            save_pdf(figures[name], path)
        else:
            with replacing(path) as partial:
                figures[name].savefig(partial, format="png", dpi=200)

    data = pd.DataFrame(task.settings["data"].items(), columns=["experiment", "our data"])
    parts = [
        f"# {title}\n",
        "Published figures come from the same protocol on other data, so compare findings and "
        "not digits.\n",
        to_markdown(data),
        *(f"## {caption}\n\n{to_markdown(shown[name])}" for name, (caption, _) in tables.items()),
        "## Figures\n",
        *(f"![{name}]({page.stem}_{name}.png)\n" for name in figures),
    ]
    write_text(page, "\n".join(parts))


def _for_reading(table: pd.DataFrame) -> pd.DataFrame:
    def heading(column: str) -> str:
        return _OTHER_DATA if column == "published" else column.replace("_", " ")

    return format_cells(table).rename(columns=heading)
