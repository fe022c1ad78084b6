#!/usr/bin/env python3
"""Compares the sectors and bank conflicts of `kwb profile` with Nsight Compute's.

Usage: profile_against_ncu.py [KWB [DEVICE]]. It needs an NVIDIA GPU, and the right to read its
counters. DEVICE is the device that kwb profiles on; Nsight Compute always measures on cuda:0.
Exits with 1 if a figure differs by more than 10%.
"""

import csv
import json
import pathlib
import subprocess
import sys
import tempfile

CASES = pathlib.Path(__file__).resolve().parent.parent / "cases" / "profile"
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


def from_kwb(kwb, scenario, device):
    run = subprocess.run([kwb, "profile", scenario, "--device", device, "--json"], check=True,
                         stdout=subprocess.PIPE)
    lines = json.loads(run.stdout)["series"][0]["points"][0]["lines"]
    passes = sum(line["local_passes"] or 0 for line in lines)
    return figures({
        "sectors": sum(line["sectors"] or 0 for line in lines),
        "needed sectors": sum(line["sectors"] * line["coalescing_pct"] / 100
                              for line in lines if line["sectors"]),
        "passes": passes,
        "needed passes": passes - sum(line["bank_conflicts"] or 0 for line in lines),
    })


def from_ncu(kwb, scenario):
    with tempfile.TemporaryDirectory() as folder:
        report = f"{folder}/report"
        subprocess.run(["ncu", "--target-processes", "all", "--kernel-name", scenario.stem,
                        "--launch-count", "1", "--section", "SourceCounters", "--metrics",
                        ",".join(METRICS.values()), "--export", report, kwb, "run", scenario,
                        "--device", "cuda:0", "--chunk", "off", "--watchdog", "off", "--samples",
                        "1"], check=True, stdout=sys.stderr)
        table = subprocess.run(["ncu", "--import", report + ".ncu-rep", "--csv", "--page", "raw",
                                "--print-units", "base"], check=True, stdout=subprocess.PIPE,
                               text=True).stdout
    row = list(csv.DictReader(table.splitlines()))[-1]
    return figures({name: float(row[metric].replace(",", "")) for name, metric in METRICS.items()})


def main():
    kwb = sys.argv[1] if len(sys.argv) > 1 else "kwb"
    device = sys.argv[2] if len(sys.argv) > 2 else "cuda:0"
    worst = 0
    print(f"{'kernel':20}{'figure':16}{'kwb':>14}{'Nsight Compute':>16}{'difference':>12}")
    for scenario in sorted(CASES.glob("*.toml")):
        ours, theirs = from_kwb(kwb, scenario, device), from_ncu(kwb, scenario)
        for name, value in ours.items():
            difference = 100 * abs(value - theirs[name]) / max(theirs[name], 1)
            worst = max(worst, difference)
            print(f"{scenario.stem:20}{name:16}{value:14,.1f}{theirs[name]:16,.1f}"
                  f"{difference:11.1f}%", flush=True)
    print(f"The largest difference is {worst:.1f}%.")
    return worst > 10


if __name__ == "__main__":
    sys.exit(main())
