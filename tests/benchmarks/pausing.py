"""pausing.py KWB DEVICE [sieve|loops]: compares paused launches with whole ones, on an NVIDIA GPU."""

import filecmp
import json
import subprocess
import sys
import tempfile
from pathlib import Path

KWB, DEVICE, *PARTS = sys.argv[1:]
MODES = {"whole": ["--chunk", "off", "--watchdog", "off"], "paused": ["--pause", "on", "--watchdog", "200ms"]}
LOOPS = [f"{kernel}_{size}" for kernel in ("counted", "integer", "uncounted") for size in ("warp", "full")]


def measure(folder, buffers, *options):
    """Saves the buffers in a new folder, and returns the run's only point."""
    folder.mkdir()
    dumps = [f"--dump={name}={folder / name}.bin" for name in buffers]
    output = subprocess.run([KWB, "run", *options, *dumps, "--samples", "1", "--device", DEVICE, "--json"],
                            stdout=subprocess.PIPE, check=False).stdout
    return json.loads(output)["series"][0]["points"][0]


def compare(limit, buffers, *options):
    """Returns whether the last launches, one for each buffer, stay within the limit with equal bytes."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        whole, paused = (measure(folder / mode, buffers, *options, *MODES[mode]) for mode in MODES)
        equal, _, _ = filecmp.cmpfiles(folder / "whole", folder / "paused", [f"{name}.bin" for name in buffers], False)
    print(f"{paused['pauses']} pauses, and launches of up to {paused['longest_chunk_ms']:.1f} ms")
    ratios = []
    for name, before, after in zip(buffers, whole["launches"][-len(buffers):], paused["launches"][-len(buffers):]):
        ratios.append(after["ms"] / before["ms"])
        print(f"  {name}: {before['ms']:.1f} ms whole, {after['ms']:.1f} ms paused, "
              f"{ratios[-1]:.3f} times, {'equal' if f'{name}.bin' in equal else 'DIFFERENT'} bytes")
    return len(equal) == len(buffers) and max(ratios) <= limit


results = []
if PARTS != ["loops"]:
    results.append(compare(1.1, ["marked"], "sieve/original", "--range", "1e9"))
if PARTS != ["sieve"]:
    results.append(compare(1.15, LOOPS, Path(__file__).resolve().with_suffix(".toml")))
sys.exit(not all(results))
