"""checks_cost.py KWB DEVICE LIST: compares the time of kernels with the checks in them with their plain time.

Each line of the file LIST has a target and its options, as for `kwb diagnose`, with paths relative to that file.
The checked time is that of the first instrument that reports one. A second, if any, is the search for races.
"""

import json
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

KWB, DEVICE, LIST = sys.argv[1], sys.argv[2], Path(sys.argv[3])
if "/" in KWB:
    KWB = Path(KWB).resolve()


def diagnose(arguments):
    done = subprocess.run([KWB, "diagnose", *arguments, "--device", DEVICE, "--json"], cwd=LIST.parent,
                          capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return json.loads(done.stdout)["series"][0]["points"][-1]


ratios = []
for line in filter(str.strip, LIST.read_text().splitlines()):
    point = diagnose(shlex.split(line))
    plain = point["kernel_ms"]
    timed = [each for each in point["coverage"] if each.get("checked_kernel_ms") is not None]
    if not plain or not timed or timed[0]["groups"] != timed[0]["groups_in_all"]:
        print(f"{line}\n    left out: not every group was checked ({point['status']})", flush=True)
        continue
    ratios.append(timed[0]["checked_kernel_ms"] / plain)
    print(f"{line}\n    plain {plain:.3f} ms; " + "; ".join(
        f"{each['instrument']} {each['checked_kernel_ms'] / plain:.1f} times, {each['groups']:,} of "
        f"{each['groups_in_all']:,} groups" for each in timed), flush=True)
print(f"Median of {len(ratios)} kernels: {statistics.median(ratios):.1f} times; worst: {max(ratios):.1f}")
