import ast
import os
from pathlib import Path

import pytest

import specrec
from specrec.config import parse_config
from specrec.demo.datasets import embedded
from specrec.errors import InputError
from specrec.files import fingerprints
from specrec.files.records import PhotoFile
from specrec.planning import code
from specrec.planning.code import imports_of
from specrec.planning.costs import Cost
from specrec.planning.job_list import JobList
from specrec.planning.targets import plan_all
from specrec.stages.running import run_job

ROOT = Path(specrec.__file__).parents[1]


def test_the_import_scan_agrees_with_the_syntax_tree():
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for path in (ROOT / "specrec").rglob("*.py")
    }
    for module, path in modules.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                named |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        assert imports_of(module) == named & modules.keys(), module


@pytest.mark.parametrize("reader", ["specrec.files.scans_ply", "specrec.files.scans_clouds"])
def test_an_edit_to_a_reader_that_is_loaded_by_name_redoes_the_scans(tmp_path, monkeypatch, reader):
    config = parse_config({"results": tmp_path, "datasets": [embedded("glassware")]})

    def keys():
        code.code_fingerprint.cache_clear()
        (plan,), _ = plan_all(config, print)
        code.code_fingerprint.cache_clear()
        return {job.rule: job.key for job in plan.jobs}

    before, source = keys(), code._source
    monkeypatch.setattr(code, "_source", lambda name: b"" if name == reader else source(name))
    assert [rule for rule, key in keys().items() if key != before[rule]] == ["render_scans"]


def test_the_digest_cache_spares_reading_but_sees_a_disguised_change(tmp_path, monkeypatch):
    path, cache = tmp_path / "photo", tmp_path / "cache.json"
    path.write_text("one")
    monkeypatch.setattr(fingerprints, "_SETTLED_NS", -(10**9))
    first = fingerprints.digest_files([path, tmp_path / "absent"], cache)
    assert list(first) == [path]
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "_digest", pytest.fail)
        assert fingerprints.digest_files([path], cache) == first

    stamps, other = path.stat(), tmp_path / "other"
    other.write_text("two")
    os.utime(other, ns=(stamps.st_atime_ns, stamps.st_mtime_ns))
    other.replace(path)
    assert fingerprints.digest_files([path], cache) != first


def test_a_source_that_changed_after_planning_leaves_no_output(tmp_path):
    path = tmp_path / "photo.png"
    path.write_text("as planned")
    jobs = JobList("pots", fingerprints.digest_files([path]))
    settings = {"options": {}, "resolution": 16}
    jobs.add("linearise_photos", Cost(), settings, sources={"one": PhotoFile(path)}, batch="1")
    (job,) = jobs.jobs
    job.outputs = ["pots/photos/1.h5"]
    (tmp_path / "job.json").write_text(job.to_json())
    path.write_text("edited since")
    with pytest.raises(InputError, match="changed during the run"):
        run_job(tmp_path, tmp_path / "job.json", {})
    assert list((tmp_path / "pots/photos").iterdir()) == []
