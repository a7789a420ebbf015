import os
import subprocess
import sys

PROGRAM = """
from specrec.compiled import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""


def test_kernels_survive_a_read_only_install_and_a_crowded_start(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file, which stops even root from writing there

    def start(cache):
        env = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
        env |= {"XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)

    crowd = [start(tmp_path / "cache") for _ in range(3)]
    assert [job.communicate()[0].split()[0] for job in crowd] == ["42"] * 3
    assert start(tmp_path / "cache").communicate()[0] == "42 1\n"
    assert start(tmp_path / "__pycache__").communicate()[0] == "42 0\n"
