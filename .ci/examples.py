"""Run the manual's examples in the current folder, which holds a finished run of the demo.

An example is a code block whose opening fence says `sh example` or `python example`.
"""

import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = re.compile(r"^```(sh|python) example\n(.*?)^```", re.MULTILINE | re.DOTALL)
INTERPRETERS = {"sh": ["bash", "-euc"], "python": [sys.executable, "-c"]}


def main(clone: Path) -> None:
    pages = [clone / "README.md", *sorted(clone.glob("docs/**/*.md"))]
    examples = [(page, *found) for page in pages for found in EXAMPLE.findall(page.read_text())]
    if not examples:
        sys.exit("The manual has no examples.")
    for page, language, code in examples:
        print(f"-- {page.relative_to(clone)}", flush=True)
        subprocess.run([*INTERPRETERS[language], code], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
