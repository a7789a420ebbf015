import shutil
import subprocess

import pytest
from running import read_rows, specrec

from specrec.config import parse_config
from specrec.demo.datasets import embedded
from specrec.demo.sketch import generate
from specrec.errors import InputError
from specrec.papers.outputs import OUTPUTS_2003, OUTPUTS_2005
from specrec.planning.targets import plan_paper


def test_both_papers_on_a_users_own_pots(tmp_path):
    generate(tmp_path / "mine", objects=3, photos=9, size=48, registration="landmarks")
    settings = "{resolution: 48, order: 4, paper: {pottery: mine, trials: 3}}"
    (tmp_path / "config.yaml").write_text(settings)

    printed = specrec("paper", "--config", "config.yaml", cwd=tmp_path).stdout

    folder = tmp_path / "results/paper"
    assert all((folder / name).stat().st_size for name in OUTPUTS_2003 + OUTPUTS_2005)
    assert not (tmp_path / "results/report.html").exists()
    table = read_rows(folder / "2003_table1.csv")
    assert [row["queries"] for row in table] == ["6"] * 10
    assert [row["published"] for row in table if row["method"] == "gradient"] == ["43", "32"]
    assert "mine" in (folder / "2003.md").read_text()
    assert len(read_rows(folder / "2005_ball_trials.csv")) == 3
    findings = read_rows(folder / "2003_findings.csv") + read_rows(folder / "2005_findings.csv")
    assert printed.count("NOT reproduced") == sum(row["reproduced"] == "False" for row in findings)

    if shutil.which("pdflatex"):
        tables = "\n\n".join(rf"\input{{{path.name}}}" for path in folder.glob("*.tex"))
        document = rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}"
        (folder / "all.tex").write_text(document)
        subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=folder, check=True)


def test_a_dataset_of_the_wrong_material_is_refused(tmp_path):
    config = parse_config({"results": tmp_path, "paper": {"glassware": embedded("pottery")}})
    with pytest.raises(InputError, match=r"paper\.glassware.*for glass objects only"):
        plan_paper(config, print)
