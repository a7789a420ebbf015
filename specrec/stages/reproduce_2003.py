"""The tables and figures of Osadchy, Jacobs and Ramamoorthi (2003), on our data."""

from typing import Any

from specrec.papers.osadchy2003 import experiments as osadchy
from specrec.papers.osadchy2003 import figures as osadchy_figures
from specrec.report.style import paper_style
from specrec.stages.experiments import Subject, write_results
from specrec.stages.task import Task


def run(task: Task) -> None:
    pottery = Subject(task, "pottery", "lambertian_specular")
    glassware = Subject(task, "glassware", "glass")
    tables = {
        "findings": ("Findings", osadchy.findings(pottery.rates, glassware.rates)),
        "table1": ("Table 1: per cent recognised", osadchy.table_1(pottery.rates)),
        "glass": ("Section 4.1: per cent recognised", osadchy.glass_table(glassware.rates)),
    }
    pot, glass = _typical(pottery), _typical(glassware)
    # The paper's wrong pot is plainly another, and its wrong glass a look-alike.
    names = pottery.gallery.objects
    other = names[(names.index(pot.object) + len(names) // 2) % len(names)]
    pots = [pottery.pair(pot.photo, name) for name in (pot.object, other)]
    rival = glass.runner_up if glass.rank == 1 else glass.predicted
    glasses = [glassware.pair(glass.photo, name) for name in (glass.object, rival)]
    with paper_style():
        figures = {
            "figure2": osadchy_figures.draw_spheres(*pots),
            "figure3": osadchy_figures.draw_glass(*glasses),
            "figure4": osadchy_figures.draw_recognition(*pots),
            "figure5": osadchy_figures.draw_profiles(_most_patterned(pottery)),
        }
        write_results(task, "Osadchy, Jacobs and Ramamoorthi (2003)", tables, figures)


def _typical(subject: Subject) -> Any:
    """The query with the median score, so that no figure shows a picked best case."""
    return list(subject.queries.sort_values("score").itertuples())[len(subject.queries) // 2]


def _most_patterned(subject: Subject, among: int = 24) -> list[osadchy_figures.Pair]:
    """Figure 5 is about albedo that is not uniform."""
    rows = subject.queries.drop_duplicates("object").head(among).itertuples()
    pairs = [subject.pair(row.photo, row.object) for row in rows]
    return sorted(pairs, key=osadchy_figures.albedo_contrast, reverse=True)[:2]
