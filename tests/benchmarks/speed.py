"""Prints the figures of docs/performance.md. Each time comes from a kwb run whose check passed.

The longer measurements have scripts of their own in this folder, which this one runs in turn.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLAIN_ADD = HERE / "plain-add.toml"
GIB_OF_LIMBS = 2**27

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("kwb")
parser.add_argument("--device", action="append", help="an id, such as cuda:0 [all]")
parser.add_argument("--only", default="", help="a pattern for the parts to run, by the names of their functions here")
parser.add_argument("--programs", type=Path, help="the folder of the test programs [tests, beside kwb's folder]")
parser.add_argument("--kernels", metavar="LIST", help="the kernels whose checks to time; see checks_cost.py")
parser.add_argument("--peer", action="append", default=[], metavar="COMMAND",
                    help="another prime counter, such as 'CUDASieve {n}'; its whole process is timed")
parser.add_argument("--cudasieve", metavar="PROGRAM",
                    help="CUDASieve, built with its counters in device memory; its best sieve size is taken")
OPTIONS = parser.parse_args()
PROGRAMS = OPTIONS.programs or Path(OPTIONS.kwb).resolve().parent.parent / "tests"


def timed(*command):
    start = time.monotonic()
    run = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=900)
    if run.returncode != 0:
        raise SystemExit(f"{shlex.join(map(str, command))} failed:\n{run.stdout[-2000:]}{run.stderr}")
    return run.stdout, time.monotonic() - start


def kwb(*arguments):
    output, seconds = timed(OPTIONS.kwb, *arguments, "--json")
    return json.loads(output), seconds


def measure(device, scenario, n, *options):
    """Returns the kernel time in ms, and the wall time of the whole process in s."""
    result, seconds = kwb("run", scenario, "--device", device["id"], "--range", n, *options)
    point = result["series"][0]["points"][0]
    assert point["check"] == "passed", point
    return point["kernel_ms"], seconds


def print_row(work, figure, must="", aim=""):
    print(f"| {work} | {figure} | {must} | {aim} |", flush=True)


def sieve(device):
    if device["type"] == "cpu":
        return sieve_against_primesieve(device)
    cuda = device["api"] == "cuda"
    runs = [measure(device, "sieve/tuned", "1e12") for _ in range(3)]
    print_row("`sieve/tuned`, 1e12", f"{statistics.median(ms for ms, _ in runs):.1f} ms",
              *(("45 ms", "35 ms") if cuda else ("75 ms", "50 ms")))
    if cuda:
        print_row("The same, whole process", f"{statistics.median(s for _, s in runs):.2f} s", "0.7 s", "0.5 s")
        print_row("`sieve/tuned`, 1e13", f"{measure(device, 'sieve/tuned', '1e13', '--samples', 1)[0]:,.0f} ms", "1,400 ms", "750 ms")
        for peer in OPTIONS.peer:
            print_row(f"`{peer}`, 1e12, whole process", f"{timed(*shlex.split(peer.format(n=10**12)))[1]:.2f} s")

    counting, listing = (measure(device, "sieve/tuned", "1e10", "--arg", f"LIST={each}")[0] for each in (0, 1))
    print_row("Listing the primes to 1e10, against counting them",
              f"{listing:.2f} ms, {listing / counting:.1f} times {counting:.2f} ms", "5 times", "3 times")
    ours = measure(device, "sieve/tuned", "1e10", "--arg", "FROM=1e18")[0]
    figure = f"{ours:.1f} ms"
    if OPTIONS.cudasieve:
        # With a sieve of 64 MiB, CUDASieve miscounts.
        theirs = min(cudasieve_ms(10**18, 10**18 + 10**10, 241_272_176, 2**k) for k in range(10, 16))
        figure += f", {theirs / ours:.1f} times as fast as CUDASieve's {theirs:.1f} ms"
    print_row("Counting in 1e10 numbers from 1e18", figure, "level", "3 times as fast")


def cudasieve_ms(first, last, primes, sieve_kib):
    output = timed(OPTIONS.cudasieve, "-b", first, "-t", last, "-bs", sieve_kib)[0]
    assert f"{primes} primes counted" in output, output
    value, unit = re.search(r"kernel time: ([\d.]+) (ms|seconds)", output).groups()
    return float(value) * (1 if unit == "ms" else 1000)


def sieve_against_primesieve(device):
    """Runs sieve/tuned and primesieve alternately, because a CPU's speed drifts."""
    ours, theirs = [], []
    for _ in range(7):
        ours.append(measure(device, "sieve/tuned", "1e10", "--samples", 1)[0])
        if shutil.which("primesieve"):
            output = timed("primesieve", "1e10", f"--threads={device['compute_units']}", "--time", "--no-status")[0]
            theirs.append(1000 * float(re.search(r"Seconds: ([\d.]+)", output)[1]))
    figure = f"{statistics.median(ours):,.0f} ms"
    if theirs:
        ratio = statistics.median(ours) / statistics.median(theirs)
        figure += f", {ratio:.2f} times primesieve's {statistics.median(theirs):,.0f} ms"
    print_row("`sieve/tuned`, 1e10", figure if theirs else figure + " (primesieve is not installed)", "0.6 times", "0.4 times")
    for peer in OPTIONS.peer:
        print_row(f"`{peer}`, 1e10, whole process", f"{timed(*shlex.split(peer.format(n=10**10)))[1]:.2f} s")


def bigint(device):
    if device["api"] != "cuda":
        return

    def rate(scenario, n, limbs, *options):
        return 24 * limbs / measure(device, scenario, n, "--samples", 15, *options)[0] / 1e6

    plain = rate(PLAIN_ADD, GIB_OF_LIMBS, GIB_OF_LIMBS)
    print_row("A plain add, 1 GiB per operand", f"{plain:,.0f} GB/s")
    for bits in (128, 2048, 2**15, 2**17, 2**20):
        ours = rate("bigint-add/tuned", 64 * GIB_OF_LIMBS // bits, GIB_OF_LIMBS, "-D", f"BITS={bits}")
        print_row(f"`bigint-add/tuned`, {bits:,} bits", f"{100 * ours / plain:.1f}%", "97%", "99%")
    ours = rate("bigint-add/tuned", 1, 2**26, "-D", f"BITS={2**32}", "--arg", "a=:0xffffffffffffffff", "--arg", "b=:{1}",
                "--arg", "sum=:7")
    print_row("One number of 2^32 bits, with a carry through all of it", f"{100 * ours / plain:.1f}%", "50%", "90%")


def chunks(device):
    if device["type"] != "gpu":
        return
    whole, chunked = (measure(device, "trial-division/original", "3e8", "--watchdog", "off", "--chunk", chunk)[0]
                      for chunk in ("off", "50ms"))
    print_row("Chunks of 50 ms against one launch, `trial-division/original`, 3e8", f"{100 * (chunked / whole - 1):+.2f}% of {whole:,.0f} ms",
              *(("+1%", "+0.2%") if device["api"] == "cuda" else ("+1.5%", "+0.5%")))


def timing(device):
    """Compares kernel_ms with a reproducer that times the unmodified kernel between two events."""
    if device["type"] != "gpu":
        return
    for n in (2**24 + 2**22, 2**26):
        with tempfile.TemporaryDirectory() as folder:
            kwb("reproduce", PLAIN_ADD, "--device", device["id"], "--range", n, "--chunk", "off", "--out", folder)
            main = Path(folder) / "main.cpp"
            main.write_text(main.read_text().replace("report(kernel1", "for (int i = 0; i < 51; ++i) report(kernel1"))
            timed("cmake", "-S", folder, "-B", f"{folder}/build")
            timed("cmake", "--build", f"{folder}/build")
            plain = statistics.median(map(float, re.findall(r"([\d.]+) ms in", timed(f"{folder}/build/reproducer")[0])))
        ours = measure(device, PLAIN_ADD, n)[0]
        print_row(f"`kernel_ms` against plain event timing, {1000 * plain:.0f} µs", f"{100 * (ours / plain - 1):+.1f}%", "1.5%", "1%")


def accuracy(device):
    if device["type"] != "gpu":
        return
    runs = [kwb("accuracy", "sin", "--device", device["id"]) for _ in range(3)]
    series = runs[0][0]["series"][0]
    assert series["inputs"] == 2**32
    print_row("`kwb accuracy sin`, whole process", f"{statistics.median(s for _, s in runs):.2f} s ({series['max_ulp']:.3f} ULP)", "2 s", "1 s")


def ceilings(device):
    rates = {name: kwb("run", f"peak/{name}", "--device", device["id"])[0]["series"][0]["points"][0]
             for name in ("bandwidth", "write", "copy", "flops")}
    for name, point in rates.items():
        print_row(f"`peak/{name}`", f"{point['gb_per_s']:,.0f} GB/s" if point["gb_per_s"] else f"{point['gflop_per_s']:,.0f} GFLOP/s")
    if device["type"] == "gpu":
        point = kwb("run", PLAIN_ADD, "--device", device["id"], "--bytes", "24 * n", "--bytes-written", "8 * n")[0]["series"][0]["points"][0]
        print_row("A plain add against its ceiling", f"{point['peak_pct']:.1f}%", "at most 100%")
    if device["api"] == "opencl" and shutil.which("clpeak"):
        output = timed("clpeak", "--global-bandwidth", "--use-event-timer")[0]
        ours = next(part for part in output.split("Device: ") if part.startswith(device["name"]))
        best = max(map(float, re.findall(r"float\d*\s*: ([\d.]+)", ours)))
        print_row(f"`peak/bandwidth` against clpeak's best, {best:,.0f} GB/s", f"{100 * rates['bandwidth']['gb_per_s'] / best:.1f}%", "98%", "100%")


def run_script(name, *arguments):
    """Runs another script of this folder. A bound that it misses does not end this one."""
    print(f"\n{name}:", flush=True)
    if subprocess.run([sys.executable, HERE / name, OPTIONS.kwb, *arguments]).returncode != 0:
        failed_scripts.append(name)


def watching(device):
    if device["api"] != "cuda":
        return run_script("watch_cost.py", PROGRAMS / "kwb-host-Launches", device["type"])
    with tempfile.TemporaryDirectory() as folder:
        timed("nvcc", "-O2", "-arch=native", "-o", f"{folder}/launches", HERE.parent / "watch/launches.cu")
        run_script("watch_cost.py", f"{folder}/launches", "gpu")


def checks(device):
    if device["api"] == "cuda":
        run_script("diagnosis.py", device["id"])
    else:
        start = time.monotonic()
        report = subprocess.run([OPTIONS.kwb, "diagnose", HERE.parent / "cases/silent_overrun.cl", "--range", "1e7",
                                 "--device", device["id"]], capture_output=True, text=True).stdout
        assert "out-of-bounds" in report, report
        print(f"\nAn overrun in one work-item of ten million: {time.monotonic() - start:.1f} s", flush=True)
    if OPTIONS.kernels:
        run_script("checks_cost.py", device["id"], OPTIONS.kernels)


def pausing(device):
    if device["driver"].startswith("NVIDIA") or device["api"] == "cuda":
        run_script("pausing.py", device["id"])


def profile(device):
    if device["type"] == "gpu" and shutil.which("ncu"):
        run_script("profile_against_ncu.py", "cuda:0", *{device["id"]} - {"cuda:0"})


def steps(device):
    run_script("steps.py", device["id"])


def shrinking(device):
    if device["type"] == "cpu":
        run_script("shrinking.py", device["id"])


def large_input(device):
    if device["type"] == "cpu":
        run_script("large_input.py", "4", device["id"])


def promptness(device):
    run_script("figures.py", device["id"])
    if device["type"] == "cpu":
        subprocess.run([PROGRAMS / "WindowBenchmark"], env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}, check=True)


failed_scripts = []
for each in kwb("devices")[0]["devices"]:
    if each["id"] in (OPTIONS.device or [each["id"]]):
        print(f"\n{each['id']}: {each['name']} ({each['driver']})\n")
        print_row("Work", "Measured", "Must reach", "Aim")
        print("|---|---|---|---|")
        for part in (sieve, bigint, chunks, timing, accuracy, ceilings, watching, checks, pausing, profile, steps, shrinking,
                     large_input, promptness):
            if re.search(OPTIONS.only, part.__name__):
                part(each)
if failed_scripts:
    sys.exit(f"These scripts failed, or missed a bound: {', '.join(failed_scripts)}")
