"""Time and memory for each item of a long `each`, against the stand-in.

Run: python benchmarks/items.py [ITEMS]
"""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from sortie.bridge.rehearsal import StandIn

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.command import ProjectFolder, Sortie

PARTS = 5


def main(count: int) -> None:
    marks: list[tuple[float, int]] = []

    def answer(_: object) -> str:
        if len(stand_in.received) % (count // PARTS) == 1:
            processes = map(psutil.Process, sortie.service.pids())
            marks.append((time.monotonic(), sum(each.memory_info().rss for each in processes)))
        return "An answer. " * 100

    with tempfile.TemporaryDirectory() as scratch, StandIn(answer) as stand_in:
        sortie = Sortie(Path(scratch, "home"), stand_in)
        folder = ProjectFolder(Path(scratch, "project"))
        job = f"steps: {{all: {{each: range({count + 1}), ask: 'Question {{{{ item }}}}'}}}}"
        folder.write("Runbooks/long.job.yaml", job)
        try:
            process = sortie.spawn("run", "long", "-C", folder.root)
            _, errors = process.communicate()
            if process.returncode:
                sys.exit(errors[-2000:])
        finally:
            sortie("down", "--force")
    size = count // PARTS
    for part in range(PARTS):
        (start, _), (end, memory) = marks[part : part + 2]
        each = f"{(end - start) / size * 1000:.0f} ms an item"
        print(f"Items to {(part + 1) * size}: {each}, service {memory / 2**20:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
