"""diagnosis.py KWB [DEVICE]: compares the wall time of `kwb diagnose` with that of `kwb run`."""

import json
import subprocess
import sys
import time
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "cases"
KWB, DEVICE = sys.argv[1], (sys.argv[2:] or ["cuda:0"])[0]


def timed(*arguments):
    start = time.monotonic()
    done = subprocess.run([KWB, *arguments, "--device", DEVICE, "--json"], capture_output=True, text=True)
    return time.monotonic() - start, json.loads(done.stdout)["series"][0]["points"][0]


for target, n in ((CASES / "block_energy.fixed.cu", "256"), (CASES / "block_energy.fixed.cu", "1e7"),
                  (CASES / "gravity_pull.fixed.cu", "1e5")):
    timed("run", target, "--range", n, "--samples", "1")
    run_seconds, point = timed("run", target, "--range", n, "--samples", "1")
    diagnosis_seconds, diagnosed = timed("diagnose", target, "--range", n)
    print(f"{target.name} at {n}: kernel {point['kernel_ms']:.3f} ms, run {run_seconds:.2f} s, "
          f"diagnosis {diagnosis_seconds:.1f} s, {diagnosed['status']}")
    for each in diagnosed["coverage"]:
        on_device = f", {each['checked_kernel_ms']:.2f} ms on the device" if each["checked_kernel_ms"] else ""
        print(f"    {each['instrument']}: {each['groups']:,} of {each['groups_in_all']:,} groups{on_device}", flush=True)
