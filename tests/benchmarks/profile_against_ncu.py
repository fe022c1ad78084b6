#!/usr/bin/env python3
"""Compares the sectors and bank conflicts of `kwb profile` with Nsight Compute's.

Usage: profile_against_ncu.py [KWB [DEVICE...]]. It needs an NVIDIA GPU, and the right to read its
counters. kwb profiles on each DEVICE; Nsight Compute always measures on cuda:0.
Exits with 1 if a figure differs by more than 10%.
"""

import csv
import json
import pathlib
import re
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
SCENARIO = HERE / "profile-forms.toml"
SOURCE = HERE.parent / "cases" / "profile" / "forms.h"
METRICS = {
    "sectors": "memory_l2_theoretical_sectors_global",
    "needed sectors": "memory_l2_theoretical_sectors_global_ideal",
    "passes": "memory_l1_wavefronts_shared",
    "needed passes": "memory_l1_wavefronts_shared_ideal",
}


def figures(counts):
    return {
        "sectors": counts["sectors"],
        "coalescing %": 100 * counts["needed sectors"] / counts["sectors"],
        "local passes": counts["passes"],
        "bank conflicts": counts["passes"] - counts["needed passes"],
    }


def from_kwb(kwb, device):
    """Returns the figures of each kernel, which are the sums over its lines."""
    run = subprocess.run([kwb, "profile", SCENARIO, "--device", device, "--samples", "1", "--json"],
                         check=True, stdout=subprocess.PIPE)
    source = SOURCE.read_text().splitlines()
    counts = {}
    for line in json.loads(run.stdout)["series"][0]["points"][0]["lines"]:
        kernel = re.findall(r"KERNEL (\w+)", "\n".join(source[:line["line"]]))[-1]
        sums = counts.setdefault(kernel, dict.fromkeys(METRICS, 0))
        sums["sectors"] += line["sectors"] or 0
        sums["needed sectors"] += (line["sectors"] or 0) * (line["coalescing_pct"] or 0) / 100
        sums["passes"] += line["local_passes"] or 0
        sums["needed passes"] += (line["local_passes"] or 0) - (line["bank_conflicts"] or 0)
    return {kernel: figures(sums) for kernel, sums in counts.items()}


def from_ncu(kwb, launches):
    with tempfile.TemporaryDirectory() as folder:
        report = f"{folder}/report"
        subprocess.run(["ncu", "--target-processes", "all", "--launch-count", str(launches),
                        "--metrics", ",".join(METRICS.values()), "--export", report, kwb, "run",
                        SCENARIO, "--device", "cuda:0", "--chunk", "off", "--watchdog", "off",
                        "--samples", "1"], check=True, stdout=sys.stderr)
        table = subprocess.run(["ncu", "--import", report + ".ncu-rep", "--csv", "--page", "raw",
                                "--print-units", "base"], check=True, stdout=subprocess.PIPE,
                               text=True).stdout
    return {row["Kernel Name"].split("(")[0]:
            figures({name: float(row[metric].replace(",", "")) for name, metric in METRICS.items()})
            for row in csv.DictReader(table.splitlines()) if row["Kernel Name"]}


def main():
    kwb = sys.argv[1] if len(sys.argv) > 1 else "kwb"
    ours = {device: from_kwb(kwb, device) for device in sys.argv[2:] or ["cuda:0"]}
    theirs = from_ncu(kwb, SCENARIO.read_text().count("[[launch]]"))
    worst = 0
    for device, kernels in ours.items():
        print(f"{device:20}{'figure':16}{'kwb':>14}{'Nsight Compute':>16}{'difference':>12}")
        for kernel, values in kernels.items():
            for name, value in values.items():
                wanted = theirs[kernel][name]
                difference = 100 * abs(value - wanted) / max(wanted, 1)
                worst = max(worst, difference)
                print(f"{kernel:20}{name:16}{value:14,.1f}{wanted:16,.1f}{difference:11.1f}%")
    print(f"The largest difference is {worst:.1f}%.")
    return worst > 10


if __name__ == "__main__":
    sys.exit(main())
