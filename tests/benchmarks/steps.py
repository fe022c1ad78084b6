"""steps.py KWB [DEVICE]: times the diagnosis of a heat solver that blows up after thousands of steps."""

import json
import subprocess
import sys
import time
from pathlib import Path

SCENARIO = Path(__file__).resolve().parent.parent / "cases" / "steps" / "heat.toml"


def measure(command, *options):
    """Returns the wall time of a kwb command on the scenario, and its only point."""
    began = time.monotonic()
    output = subprocess.run([sys.argv[1], command, SCENARIO, "--json", *options, "--device",
                             *(sys.argv[2:] or ["cuda:0"])], stdout=subprocess.PIPE, check=False).stdout
    return time.monotonic() - began, json.loads(output)["series"][0]["points"][0]


measure("diagnose", "--steps", "2", "--budget", "2s")  # Fills the drivers' caches of compiled kernels.
run_seconds, plain = measure("run")
diagnosis_seconds, diagnosed = measure("diagnose")
steps = plain["steps"]["count"]
print(f"{steps:,} steps: {plain['kernel_ms']:.0f} ms on the device ({1000 * plain['kernel_ms'] / steps:.1f} us each)")
print(f"run {run_seconds:.1f} s, first bad step {plain['findings'][0]['step']}")
fault = diagnosed["findings"][0]
print(f"diagnosis {diagnosis_seconds:.1f} s of {3 * run_seconds + 5:.1f} s allowed: {fault['kind']} at "
      f"{fault['file']}:{fault['line']}, step {fault['step']}, work-item {fault['work_item']}")
sys.exit(not (fault["line"] and fault["step"] == plain["findings"][0]["step"]
              and diagnosis_seconds <= 3 * run_seconds + 5))
