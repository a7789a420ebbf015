"""Time the product as users run it, on generated galleries. Run it alone on the machine.

    python benchmarks/scale.py SCRATCH [PART...]

SCRATCH keeps the generated datasets between calls, and needs about 15 GB.
"""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from baseline import score_table1
from threadpoolctl import threadpool_limits

from specrec import Gallery
from specrec.dataset.load import load_dataset
from specrec.demo.sketch import generate
from specrec.files.pictures import read_picture
from specrec.files.shapes import read_shape
from specrec.recognition.grids import stack_pictures
from specrec.scene import GalleryObject

TABLE_1 = "correlation,gradient,subspace9,lambertian,lambertian_specular"
OBJECTS, PROTOCOLS = 200, 2
Rows = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    megabytes: int  # of the largest process


def timed(*words: object) -> Timing:
    start, command = time.perf_counter(), [sys.executable, "-m", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said.decode())
    return Timing(time.perf_counter() - start, sum(usage[:2]), usage.ru_maxrss // 1024)


def sheet_editor(folder: Path) -> tuple[list[str], Callable[[list[str]], None]]:
    """A dataset's queries, and a function that writes its sheet without some of them."""
    sheet = folder / "photos.csv"
    lines = sheet.read_text().splitlines(True)

    def leave_out(photos: list[str]) -> None:
        absent = set(photos)
        sheet.write_text("".join(line for line in lines if line.split(",")[0] not in absent))

    return [row["photo"] for row in csv.DictReader(lines) if not row["reference"]], leave_out


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.out = scratch.resolve(), scratch.resolve() / "out"

    def dataset(
        self, photos: int, size: int = 128, registration: str = "rig", objects: int = OBJECTS
    ) -> Path:
        folder = self.scratch / f"{registration}-{objects}-{photos}-{size}"
        if not (folder / "photos.csv").exists():
            generate(folder, objects=objects, photos=photos, size=size, registration=registration)
        return folder

    def variant(self, source: Path, name: str, edit: Callable[[dict], dict]) -> Path:
        """The same files, with each photo's row edited."""
        folder = self.scratch / name
        shutil.copytree(source, folder, dirs_exist_ok=True)
        with (source / "photos.csv").open() as old, (folder / "photos.csv").open("w") as new:
            rows = [edit(row) for row in csv.DictReader(old)]
            writer = csv.DictWriter(new, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return folder

    def run(self, dataset: Path, *words: object, clean: bool = True) -> Timing:
        if clean:
            shutil.rmtree(self.out, ignore_errors=True)
        return timed("specrec", "run", dataset, "--out", self.out, *words)

    def jobs(self) -> Iterator[tuple[str, float, int]]:
        """Each job's method (or else its rule), CPU seconds and peak megabytes, from its log."""
        for log in self.out.glob("logs/**/*.log"):
            if found := re.search(r"(\w+) took (\S+) CPU seconds and (\d+) MB", log.read_text()):
                owner = log.parts[-3] if "methods" in log.parts[-4:] else found[1]
                yield owner, float(found[2]), int(found[3])

    def disk(self) -> int:
        files = (path.stat() for path in self.out.rglob("*") if path.is_file())
        return sum({file.st_ino: file.st_size for file in files}.values())  # links count once

    def footprint(self) -> str:
        largest = max(mb for *_, mb in self.jobs())
        return f"largest job {largest} MB, disk {self.disk() / 1e6:,.0f} MB"

    def rates(self) -> str:
        with (self.out / "recognition_rates.csv").open() as file:
            return " / ".join(f"{float(row['rate']):.1%}" for row in csv.DictReader(file))

    def table1(self) -> Rows:
        """Table 1's methods against the baseline."""
        yield from self._against_baseline(self.dataset(5000))

    def one_protocol(self) -> Rows:
        """The same on a sixth of the pairs, over which reading and start-up weigh more."""

        def frontal_only(row: dict) -> dict:
            return row | {"reference": row["reference"].replace("side", "")}

        source = self.dataset(3000, objects=120)
        yield from self._against_baseline(self.variant(source, "one-protocol", frontal_only))

    def _against_baseline(self, folder: Path) -> Rows:
        dataset = load_dataset(folder)
        queries = sum(row.reference != each for row in dataset.photos for each in dataset.protocols)
        self.run(self.dataset(8, objects=4), "--methods", TABLE_1)  # compiles
        before = baseline_seconds_per_pair(folder)
        cpu = self.run(folder, "--methods", TABLE_1).cpu
        after, each = baseline_seconds_per_pair(folder), cpu / (queries * len(dataset.objects))
        yield "baseline, before and after", f"{before * 1e3:.2f}, {after * 1e3:.2f} ms a pair"
        yield "`specrec run`", f"{cpu:.0f} CPU s, {self.footprint()}"
        yield "a pair", f"{each * 1e3:.3f} ms: {min(before, after) / each:.1f}x less"

    def reruns(self, photos: int = 1500, methods: str = "relight") -> Rows:
        """A clean run, and then 1% of the photos added, replaced and removed."""
        few = photos // 100
        folder = self.variant(self.dataset(photos + few), f"growing-{photos}", dict)
        queries, leave_out = sheet_editor(folder)

        def run_without(absent: list[str], *, clean: bool = False) -> float:
            leave_out(absent)
            return self.run(folder, "--methods", methods, clean=clean).cpu

        full = run_without(queries[:few], clean=True)
        yield f"{photos:,} photos", f"{full:.0f} CPU s, {self.footprint()}"
        costs = {"added": run_without([])}
        for photo in queries[few::90][:few]:
            with (folder / photo).open("ab") as file:
                file.write(b"edited")
        costs |= {"replaced": run_without([]), "removed": run_without(queries[few + 1 :: 90][:few])}
        for change, cpu in costs.items():
            yield f"{few} photos {change}", f"{cpu:.1f} CPU s: {cpu / full:.1%}"

    def large_reruns(self) -> Rows:
        yield from self.reruns(20_000, TABLE_1)

    def additions(self) -> Rows:
        """A hundred runs that each add 15 small photos, against one clean run of them all."""
        folder = self.variant(self.dataset(3000, 32, objects=20), "added-to", dict)
        queries, leave_out = sheet_editor(folder)
        words = ["--methods", "correlation", "--", "--until", "prune_results"]

        def describe() -> str:
            idle = min(self.run(folder, *words, clean=False).cpu for _ in range(3))
            batches = len(list(self.out.glob("*/photos/*.h5")))
            return f"{batches} batches, {self.disk() / 1e6:.1f} MB, {idle:.1f} CPU s to plan"

        for absent in range(1500, -1, -15):
            leave_out(queries[:absent])
            self.run(folder, *words, clean=absent == 1500)
        yield "after 100 additions", describe()
        self.run(folder, *words)
        yield "clean", describe()

    def many_photos(self) -> Rows:
        """100,000 photos of 32 pixels."""
        dataset, words = self.dataset(100_000, 32), ["--methods", "subspace9"]
        cpu = self.run(dataset, *words).cpu
        yield "100,000 photos", f"{cpu:.0f} CPU s, {self.footprint()}"
        for rule, seconds, megabytes in self.jobs():
            if rule in ("evaluate_dataset", "report_dataset", "write_report"):
                yield f"`{rule}`", f"{seconds:.1f} CPU s, {megabytes} MB"
        yield "report.html", f"{(self.out / 'report.html').stat().st_size / 1e6:.0f} MB"
        idle = self.run(dataset, *words, clean=False)
        yield "planning, with nothing to do", f"{idle.cpu:.1f} CPU s, {idle.megabytes} MB"
        first = self.run(dataset, "--", "--dry-run", "--quiet")
        yield "planning all methods afresh", f"{first.cpu:.1f} CPU s, {first.megabytes} MB"

    def demo(self) -> Rows:
        shutil.rmtree(self.out, ignore_errors=True)
        cpu = timed("specrec", "run", "--out", self.out).cpu
        yield "the demo", f"{cpu:.0f} CPU s, {self.footprint()}"

    def other_methods(self) -> Rows:
        """`harmonic_delta`, and `glass` on pots that are only declared to be glass."""
        pots = self.dataset(400)
        lit = {"reference": "", "light_x": 0.4, "light_y": 0.3, "light_z": 0.8}
        glass = self.variant(pots, "glass", lambda row: row | lit)
        options = (pots / "dataset.yaml").read_text()
        (glass / "dataset.yaml").write_text(options.replace("opaque", "glass"))
        for method, dataset, protocols in [("harmonic_delta", pots, 2), ("glass", glass, 1)]:
            self.run(dataset, "--methods", method)
            cpu = sum(seconds for owner, seconds, _ in self.jobs() if owner == method)
            yield (
                f"`{method}`",
                f"{cpu / (OBJECTS * 400 * protocols) * 1e6:.0f} CPU s per million pairs",
            )

    def methods(self) -> Rows:
        """Every default method's cost, and `identify` on the gallery that results."""
        dataset = self.dataset(1000)
        self.run(dataset)
        seconds: Counter[str] = Counter()
        for owner, cpu, _ in self.jobs():
            seconds[owner] += cpu
        millions = OBJECTS * 1000 * PROTOCOLS / 1e6
        for owner, cpu in sorted(seconds.items()):
            yield f"`{owner}`", f"{cpu / millions:.0f} CPU s per million pairs"
        yield "all default methods", self.footprint()
        yield from self._identify(dataset)

    def registration(self) -> Rows:
        """`relight` with and without a pose search."""
        rig = self.run(self.dataset(1000), "--methods", "relight")
        yield "`rig`, 1,000 photos", f"{rig.cpu:.0f} CPU s, rates {self.rates()}"
        dataset = self.dataset(1000, registration="frontal")
        cpu = self.run(dataset, "--methods", "relight").cpu
        yield "`frontal`", f"{cpu:.0f} CPU s: {cpu / rig.cpu:.1f}x, rates {self.rates()}"
        yield from self._identify(dataset)

    def turntable(self) -> Rows:
        dataset = self.dataset(400, registration="turntable")
        each = self.run(dataset, "--methods", "relight").cpu / 400
        yield "`turntable`", f"{each:.2f} CPU s a photo, rates {self.rates()}, {self.footprint()}"
        yield from self._identify(dataset)

    def pixels(self) -> Rows:
        """Ten times the pixels, reduced to the default grid and kept whole."""
        for size, resolution in [(128, 128), (405, 128), (405, 405)]:
            config = self.scratch / "resolution.yaml"
            config.write_text(f"resolution: {resolution}")
            words = ["--methods", f"{TABLE_1},relight", "--config", config]
            cpu = self.run(self.dataset(500, size), *words).cpu
            yield (
                f"photos of {size} px, grid of {resolution}",
                f"{cpu:.0f} CPU s, {self.footprint()}",
            )

    def _identify(self, dataset: Path) -> Rows:
        photos, gallery = sorted((dataset / "photos").iterdir())[:11], self.out / dataset.name
        words = ["identify", photos[0], "--gallery", gallery, "--protocol", "side"]
        yield "`specrec identify`, one photo", f"{timed('specrec', *words).wall:.1f} s"
        with threadpool_limits(1):
            opened = Gallery(gallery, protocol="side")
            opened.identify(photos[0])
            start = time.perf_counter()
            for photo in photos[1:]:
                opened.identify(photo)
        yield (
            "`Gallery.identify`, each further photo",
            f"{(time.perf_counter() - start) * 100:.0f} ms",
        )


def baseline_seconds_per_pair(folder: Path, objects: int = 12, photos: int = 120) -> float:
    dataset = load_dataset(folder)

    def read(rows: list) -> object:
        return stack_pictures([read_picture(r.file, dataset.options, resolution=128) for r in rows])

    items = [
        GalleryObject(
            read_shape(row.scan, dataset.options, resolution=128).surface,
            read([p for p in dataset.photos if (p.label, p.reference) == (row.name, "frontal")]),
        )
        for row in dataset.objects[:: len(dataset.objects) // objects]
    ]
    queries = read(list(dataset.photos[:photos]))
    with threadpool_limits(1):
        start = time.process_time()
        score_table1(items, queries)
        return (time.process_time() - start) / (len(items) * photos)


def main() -> None:
    parts = ["table1", "one_protocol", "reruns", "large_reruns", "additions", "many_photos"]
    parts += ["methods", "other_methods", "registration", "turntable", "pixels", "demo"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    arguments = parser.parse_args()
    print("| measurement | result |\n|---|---|")
    for part in arguments.parts:
        for name, result in getattr(Bench(arguments.scratch), part)():
            print(f"| {name} | {result} |", flush=True)


if __name__ == "__main__":
    main()
