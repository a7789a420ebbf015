import os
import resource
import subprocess
import sys

PROGRAM = """
from specrec.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""
FLAGGED = """
import sys
from specrec import compiled
compiled._FLAGS["error_model"] = sys.argv[1]

@compiled.kernel
def inverse(x):
    return 1 / x

try:
    print(inverse(0.0))
except ZeroDivisionError:
    print("refused")
"""


def test_kernels_survive_a_crowded_start_another_cpu_a_full_quota_and_a_read_only_install(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file, which stops even root from writing there

    def start(cache, preexec_fn=None, **more):
        env = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
        env |= {"XDG_CACHE_HOME": str(cache), "HOME": str(cache), **more}
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.Popen(
            command, env=env, stdout=subprocess.PIPE, text=True, preexec_fn=preexec_fn
        )

    crowd = [start(tmp_path / "cache") for _ in range(3)]
    assert [job.communicate()[0].split()[0] for job in crowd] == ["42"] * 3
    assert start(tmp_path / "cache").communicate()[0] == "42 1\n"
    assert start(tmp_path / "cache", NUMBA_CPU_NAME="generic").communicate()[0] == "42 0\n"
    assert len(list((tmp_path / "cache").rglob("*.nbi"))) == 2, "an index for each kind of CPU"

    def fill_quota():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    assert start(tmp_path / "full", fill_quota).communicate()[0] == "42 0\n"
    assert start(tmp_path / "__pycache__").communicate()[0] == "42 0\n"


def test_only_a_process_that_compiles_says_so_and_only_once(tmp_path):
    (tmp_path / "program.py").write_text(f"{PROGRAM}double(0.5)")
    for notes in (1, 0):
        command = [sys.executable, tmp_path / "program.py"]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert said.count("compiling") == notes


def test_a_kernel_follows_an_edit_to_one_that_it_calls_from_another_file(tmp_path):
    header = "from specrec.compiled import kernel\n"
    caller = "from inner import inner\n@kernel\ndef outer(x): return inner(x)\nprint(outer(10))"
    (tmp_path / "outer.py").write_text(header + caller)
    for factor in (2, 30):
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef inner(x): return {factor} * x")
        printed = subprocess.check_output([sys.executable, tmp_path / "outer.py"], text=True)
        assert int(printed) == 10 * factor


def test_a_kernel_is_compiled_anew_under_other_flags(tmp_path):
    (tmp_path / "program.py").write_text(FLAGGED)
    for model, printed in (("numpy", "inf\n"), ("python", "refused\n")):
        command = [sys.executable, tmp_path / "program.py", model]
        assert subprocess.check_output(command, text=True) == printed
