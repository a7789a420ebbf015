"""The files that the papers' experiments write. The page that sums a paper up comes first."""


def _files(year: int, tables: str, figures: str) -> list[str]:
    formats = [(tables, ("csv", "tex")), (figures, ("pdf", "png"))]
    return [f"{year}.md"] + [
        f"{year}_{name}.{suffix}"
        for names, suffixes in formats
        for name in names.split()
        for suffix in suffixes
    ]


OUTPUTS_2003 = _files(2003, "findings table1 glass", "figure2 figure3 figure4 figure5")
OUTPUTS_2005 = _files(
    2005,
    "findings frequency ball ball_trials shaker point_lights constraint",
    "frequency ball_trials ball shaker point_lights",
)
