"""A user's method that fails on SLURM until a retry has asked for more memory."""

import os
import subprocess

from specrec.papers.osadchy2003.correlation import Correlation


class Hungry(Correlation):
    def prepare(self, item):
        if job := os.environ.get("SLURM_JOB_ID"):
            asked = subprocess.check_output(["squeue", "-h", "-j", job, "-o", "%m %C"], text=True)
            print("megabytes and cores:", asked)
            if int(asked.split("M")[0]) < 700:
                raise MemoryError
        return super().prepare(item)
