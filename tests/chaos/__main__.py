"""Runs Nightdesk under load and seeded faults, and looks for work lost, doubled or stuck."""

import argparse
import asyncio
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tests.chaos.faults import plan
from tests.chaos.run import run, without_the_fence
from tests.chaos.stage import Shape

parser = argparse.ArgumentParser(prog="make chaos", description=__doc__)
parser.add_argument("--seed", type=int, default=1, help="chooses the faults and their order")
parser.add_argument("--events", type=int, default=5000, help="at least; default: %(default)s")
parser.add_argument("--faults", type=int, default=100, help="default: %(default)s")
parser.add_argument("--embedded", action="store_true", help="one process on SQLite")
parser.add_argument("--without-fence", action="store_true", help="show that the checker can fail")
options = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="nightdesk-chaos-"))
shape = Shape(apis=1, workers=0) if options.embedded else Shape()
if options.without_fence:
    shape = replace(shape, source=without_the_fence(folder / "source"))
faults = plan(options.seed, options.faults, options.embedded)
figures, violations = asyncio.run(run(folder, shape, options.seed, options.events, faults))

print(f"seed: {options.seed}")
for name, figure in figures.items():
    if isinstance(figure, Counter):
        figure = f"{figure.total()} ({', '.join(f'{n} {key}' for key, n in figure.most_common())})"
    print(f"{name}: {figure}")
if violations:
    print(*violations[:30], sep="\n")
    kinds = Counter(each.partition(":")[0] for each in violations)
    sys.exit(f"FAILED: {dict(kinds)}. The logs are in {folder}")
shutil.rmtree(folder)
print("PASSED: none lost, none doubled, none stuck")
