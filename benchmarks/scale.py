"""Time the product as users run it, on generated galleries. Run it alone on the machine.

    python benchmarks/scale.py SCRATCH [PART...]

SCRATCH keeps the generated datasets between calls, and needs about 15 GB.
"""

import argparse
import csv
import re
import resource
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


def timed(*words: object) -> Timing:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.perf_counter(), cpu()
    done = subprocess.run([sys.executable, "-m", *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Timing(time.perf_counter() - start, cpu() - used)


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.out = scratch.resolve(), scratch.resolve() / "out"

    def dataset(self, photos: int, size: int = 128, registration: str = "rig") -> Path:
        folder = self.scratch / f"{registration}-{photos}-{size}"
        if not (folder / "photos.csv").exists():
            generate(folder, objects=OBJECTS, photos=photos, size=size, registration=registration)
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

    def footprint(self) -> str:
        files = (path.stat() for path in self.out.rglob("*"))
        disk = sum({file.st_ino: file.st_size for file in files}.values())  # links count once
        return f"largest job {max(mb for *_, mb in self.jobs())} MB, disk {disk / 1e9:.2f} GB"

    def rates(self) -> str:
        with (self.out / "recognition_rates.csv").open() as file:
            return " / ".join(f"{float(row['rate']):.1%}" for row in csv.DictReader(file))

    def table1(self) -> Rows:
        """Table 1's methods against the baseline, on one core and two, and their reruns."""
        dataset, pairs = self.dataset(5000), OBJECTS * 5000 * PROTOCOLS
        baseline = baseline_seconds_per_pair(dataset)
        yield "NumPy baseline, scoring alone", f"{baseline * 1e3:.2f} ms a pair"
        self.run(self.dataset(500), "--methods", TABLE_1)  # compiles
        yield "100,000 pairs x 2 protocols", self.footprint()
        one = self.run(dataset, "--methods", TABLE_1, "--cores", 1)
        ratio = baseline * pairs / one.cpu
        yield (
            "`specrec run`, all included",
            f"{one.cpu / pairs * 1e3:.3f} ms a pair: {ratio:.1f}x less",
        )
        yield "1,000,000 pairs x 2 protocols", f"{one.cpu:.0f} CPU s, {self.footprint()}"
        two = self.run(dataset, "--methods", TABLE_1, "--cores", 2)
        yield (
            "one core, two cores",
            f"{one.wall:.0f} s, {two.wall:.0f} s: {one.wall / two.wall:.2f}x",
        )
        idle = self.run(dataset, "--methods", TABLE_1, clean=False)
        yield "rerun with nothing to do", f"{idle.wall:.1f} s"
        sheet = dataset / "photos.csv"
        whole = sheet.read_text()
        try:
            rows = list(csv.DictReader(whole.splitlines()))
            query = next(row["photo"] for row in rows if not row["reference"])
            sheet.write_text("".join(line for line in whole.splitlines(True) if query not in line))
            less = self.run(dataset, "--methods", TABLE_1, clean=False)
        finally:
            sheet.write_text(whole)
        yield "rerun with one photo removed", f"{less.cpu:.1f} CPU s: {less.cpu / two.cpu:.1%}"

    def one_protocol(self) -> Rows:
        """The same with half the pairs, over which reading and start-up weigh twice as much."""

        def frontal_only(row: dict) -> dict:
            return row | {"reference": row["reference"].replace("side", "")}

        dataset = self.variant(self.dataset(5000), "frontal", frontal_only)
        baseline = baseline_seconds_per_pair(dataset)
        each = self.run(dataset, "--methods", TABLE_1).cpu / (OBJECTS * (5000 - OBJECTS))
        yield "baseline", f"{baseline * 1e3:.2f} ms a pair"
        yield "one protocol", f"{each * 1e3:.3f} ms a pair: {baseline / each:.1f}x less"

    def reruns(self) -> Rows:
        """`relight` on 1,500 photos, after 1% of them are added, replaced and removed."""
        folder = self.variant(self.dataset(1515), "growing", dict)
        sheet = folder / "photos.csv"
        lines = sheet.read_text().splitlines(True)
        queries = [row["photo"] for row in csv.DictReader(lines) if not row["reference"]]

        def run_without(photos: list[str], *, clean: bool = False) -> float:
            sheet.write_text("".join(line for line in lines if line.split(",")[0] not in photos))
            return self.run(folder, "--methods", "relight", "--cores", 1, clean=clean).cpu

        full = run_without(queries[:15], clean=True)
        yield "1,500 photos", f"{full:.0f} CPU s, {self.footprint()}"
        costs = {"added": run_without([])}
        for photo in queries[100:115]:
            with (folder / photo).open("ab") as file:
                file.write(b"edited")
        costs |= {"replaced": run_without([]), "removed": run_without(queries[200:215])}
        for change, cpu in costs.items():
            yield f"15 photos {change}", f"{cpu:.1f} CPU s: {cpu / full:.1%}"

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

    def planning(self) -> Rows:
        """A dry run of all default methods on 100,000 photos, none of them digested before."""
        source, folder = self.dataset(5000), self.scratch / "many"
        if not folder.exists():
            shutil.copytree(source, folder)
            with (source / "photos.csv").open() as old, (folder / "photos.csv").open("a") as new:
                reader = csv.DictReader(old)
                writer = csv.DictWriter(new, reader.fieldnames or [])
                for row in reader:
                    for copy in range(19):
                        name = row["photo"].replace(".png", f"-{copy}.png")
                        content = (source / row["photo"]).read_bytes() + bytes([copy])
                        (folder / name).write_bytes(content)
                        writer.writerow(row | {"photo": name, "reference": ""})
        yield (
            "planning 100,000 photos",
            f"{self.run(folder, '--', '--dry-run', '--quiet').wall:.0f} s",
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
        for row in dataset.objects[:: OBJECTS // objects]
    ]
    queries = read(list(dataset.photos[:photos]))
    with threadpool_limits(1):
        start = time.process_time()
        score_table1(items, queries)
        return (time.process_time() - start) / (len(items) * photos)


def main() -> None:
    parts = ["table1", "one_protocol", "reruns", "methods", "other_methods"]
    parts += ["registration", "turntable", "pixels", "planning"]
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
