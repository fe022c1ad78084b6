"""watch_cost.py KWB PROGRAM cpu|gpu: what kwb watch adds to the launches of tests/watch/Launches.cpp or its CUDA twin."""

import os
import subprocess
import sys
import time

KWB, PROGRAM, DEVICE = sys.argv[1:4]
# The size and the rounds of each kernel. The last two take about 100 microseconds.
KERNELS = {"cpu": {"empty": (256, 1), "arithmetic": (2560, 100), "memory": (1 << 20, 1)},
           "gpu": {"empty": (256, 1), "arithmetic": (1 << 20, 2500), "memory": (1 << 25, 1)}}[DEVICE]
MODES = {"plain": [], "--on none": [KWB, "watch", "--on", "none", "--"], "everything on": [KWB, "watch", "--"]}
if DEVICE == "gpu":
    os.environ["KWB_TEST_GPU"] = "yes"


def microseconds(prefix, size, rounds, *mode):
    output = subprocess.run([*prefix, PROGRAM, "2500", str(size), str(rounds), *mode], capture_output=True, check=True)
    return [float(word) for word in output.stdout.split()]


for name, shape in KERNELS.items():
    times = {mode: microseconds(prefix, *shape) for mode, prefix in MODES.items()}
    plain_host, plain = times.pop("plain")
    print(f"{name}: {plain:.1f} us a launch, {plain_host:.2f} us of them on the host")
    print(f"  --on none: {100 * (times['--on none'][1] / plain - 1):+.1f}%, "
          f"{times['--on none'][0] - plain_host:+.2f} us on the host")
    print(f"  everything on: {times['everything on'][1] / plain:.2f} times, {times['everything on'][1] - plain:+.1f} us")
    if "kwb-host" in os.path.basename(PROGRAM):  # OpenCL
        host, whole = microseconds([], *shape, "timed")
        print(f"  the driver's event alone: {100 * (whole / plain - 1):+.1f}%, {host - plain_host:+.2f} us on the host")
        print(f"  and its wait: {microseconds([], *shape, 'awaited')[1] / plain:.2f} times")

for count in (10_000, 1_000_000):
    began = time.monotonic()
    process = subprocess.Popen([*MODES["--on none"], PROGRAM, str(count), "256", "1"], stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    peak = os.wait4(process.pid, 0)[2].ru_maxrss
    print(f"{count:,} launches: {time.monotonic() - began:.1f} s, at most {peak / 1024:.0f} MiB in kwb or the program")
