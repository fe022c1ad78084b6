"""Compares sieve/tuned with primesieve on seeded random intervals below 2^64. Needs NumPy.

An interval's ends are random, or lie on or beside a prime, a prime's square, a segment's edge, 0, 2^32, 2^63
or 2^64 - 1. Each interval is one point of an ordinary `kwb run`. Its count and its largest prime are
compared, and for a quarter of the batches also a checksum that depends on the order of the list.

Near 2^64, primesieve needs seconds to start. So the intervals of a batch lie in one region, which primesieve
lists once, and they run in a copy of the scenario that leaves out its own checks.
"""

import argparse
import collections
import concurrent.futures
import ctypes
import json
import math
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy

LAST = 2**64 - 1
OFFSET_BITS = 30  # a point's n holds the offsets of the interval's two ends in their region

CHECKSUM_KERNEL = """
// state[0] is the sum of position * prime over all steps so far, and state[1] the number of primes.
KERNEL checksum(GLOBAL const u64 *list, GLOBAL const u64 *totals, GLOBAL u64 *state)
{
    LOCAL_VARIABLE u64 sums[LIGHT_GROUP];
    u64 sum = 0;
    for (u64 i = LOCAL_ID; i < totals[0] - state[1]; i += LIGHT_GROUP)
        sum += (state[1] + i + 1) * list[i];
    sums[LOCAL_ID] = sum;
    BARRIER();
    if (LOCAL_ID == 0) {
        for (u32 i = 0; i < LIGHT_GROUP; ++i)
            state[0] += sums[i];
        state[1] = totals[0];
    }
}
"""
CHECKSUM_SCENARIO = """
[buffers.state]
type = "ulong"
count = 2

[[launch]]
kernel = "checksum"
groups = ["LIST"]
local = ["LIGHT_GROUP"]
args = ["list", "totals", "state"]

[results.checksum]
buffer = "state"
"""

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("kwb")
parser.add_argument("device", help="an id, such as cuda:0")
parser.add_argument("--count", type=int, default=100_000, help="the number of intervals [%(default)s]")
parser.add_argument("--seconds", type=float, default=math.inf, help="start no batch after this time")
parser.add_argument("--batch", type=int, default=500, help="the intervals of one kwb process [%(default)s]")
parser.add_argument("--jobs", type=int, default=1, help="the batches that run at once [%(default)s]")
parser.add_argument("--bits", type=int, default=64, help="keep the intervals below about 2^BITS [%(default)s]")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--library", default="libprimesieve.so.11", help="primesieve's library [%(default)s]")
OPTIONS = parser.parse_args()

PRIMESIEVE = ctypes.CDLL(OPTIONS.library)
PRIMESIEVE.primesieve_generate_primes.restype = ctypes.POINTER(ctypes.c_uint64)


def primes_between(first, last):
    uint64_primes = 13  # in primesieve.h
    size = ctypes.c_size_t()
    array = PRIMESIEVE.primesieve_generate_primes(ctypes.c_uint64(first), ctypes.c_uint64(last), ctypes.byref(size),
                                                  uint64_primes)
    primes = numpy.array(numpy.ctypeslib.as_array(array, (size.value,)))
    PRIMESIEVE.primesieve_free(array)
    return primes


def copy_scenario(folder):
    kernels = Path(OPTIONS.kwb).resolve().parent.parent / "share/kernel-workbench/kernels"
    shutil.copytree(kernels / "sieve", folder / "sieve")
    shutil.copy(kernels / "dialect.h", folder)
    for name in ("tuned.cu", "tuned.cl", "tuned_cpu.cl"):
        with open(folder / "sieve" / name, "a") as source:
            source.write(CHECKSUM_KERNEL)
    scenario = folder / "sieve/tuned.toml"
    scenario.write_text(scenario.read_text().partition("[[check]]")[0] + CHECKSUM_SCENARIO)
    return scenario


class Batch:
    """Intervals in one region, and the settings with which they run."""

    def __init__(self, number):
        self.random = rng = random.Random(f"{OPTIONS.seed} {number}")
        self.lists = int(number % 4 == 1)
        height = rng.getrandbits(rng.randint(20, OPTIONS.bits))
        root = int(primes_between(max(math.isqrt(height) - 1000, 0), max(math.isqrt(height), 2))[-1])
        # From 65537^2 on, a short interval needs primes that the host does not list.
        landmarks = [each for each in (0, 2**32, 65537**2, LAST, 2**63) if each < 2**OPTIONS.bits]
        self.landmark = (landmarks[number // 6 % len(landmarks)], root**2, height)[number // 2 % 3]
        # Short segments and windows put many of their edges into an interval. The sieve up to the square root has such
        # segments too, and the shortest would take most of the time at great heights.
        short = [each for each in (256, 1024, 8192) if each * 2**20 > math.isqrt(self.landmark)]
        self.segment_bytes = rng.choice([None, None, *short])
        self.window_turns = rng.choice([None, None, None, 5000])
        self.chunk = rng.choice(["off", "off", "off", "50ms"])
        radius = 2 ** rng.randint(21, 24 if self.segment_bytes or self.window_turns else 27)
        self.first, self.last = max(self.landmark - radius, 0), min(self.landmark + radius, LAST)
        self.primes = primes_between(self.first, self.last)
        roots = primes_between(max(math.isqrt(self.first) - 1000, 0), max(math.isqrt(self.last), 2))
        self.squares = [int(each)**2 for each in roots if self.first <= int(each)**2 <= self.last]
        self.kinds = collections.Counter()

    def rank(self, number, side):
        return int(self.primes.searchsorted(numpy.uint64(number), side))

    def end_near(self, number):
        """Returns an end for an interval, and its kind."""
        kind = self.random.choice(["random", "prime"])
        if kind == "prime":
            number = int(self.primes[min(self.rank(min(max(number, 0), LAST), "left"), len(self.primes) - 1)])
        return number, kind

    def interval(self):
        rng = self.random
        length = rng.getrandbits(rng.randint(1, (self.last - self.first).bit_length() - 1))
        anchor = rng.choice([(self.landmark, "landmark"), self.end_near(rng.randint(self.first, self.last)),
                             *([(rng.choice(self.squares), "square")] if self.squares else [])])
        ends = sorted([anchor, self.end_near(anchor[0] + rng.choice([-length, length]))])
        if rng.random() < 0.2:
            # Segments start at a multiple of the wheel, and have a multiple of 2,048 candidates.
            wheel = 2310 if self.lists or ends[0][0] >= 65537**2 else 210
            turns = rng.choice([2048, 8 * (self.segment_bytes or 256), self.window_turns or 2048])
            start = ends[0][0] - ends[0][0] % wheel
            ends = [rng.choice([ends[0], (start, "edge")]), (start + wheel * turns * rng.randint(1, 3), "edge")]
        moved = sorted(min(max(end + rng.choice([-1, 0, 0, 1]), self.first), self.last) for end, _ in ends)
        for end, kind in ends:
            name = {0: "0", 2**32: "2^32", 2**63: "2^63", LAST: "2^64 - 1"}.get(end, kind)
            if end in moved and name not in ("random", "landmark"):
                self.kinds[f"ends on {name}"] += 1
        return moved

    def expected(self, first, last):
        primes = self.primes[self.rank(first, "left"):self.rank(last, "right")]
        positions = numpy.arange(1, len(primes) + 1, dtype=numpy.uint64) if self.lists else None
        return {"primes": len(primes), "largest_prime": int(primes[-1]) if len(primes) else None,
                "checksum": int((primes * positions).sum()) if self.lists else 0}

    def run(self, count, scenario):
        """Returns a line for each interval that went wrong."""
        intervals = [self.interval() for _ in range(count)]
        sizes = [(first - self.first << OFFSET_BITS) + last - self.first for first, last in intervals]
        settings = {"LIST": self.lists, "SEGMENT_BYTES": self.segment_bytes, "WINDOW_TURNS": self.window_turns}
        options = [f"--device={OPTIONS.device}", f"--chunk={self.chunk}", "--watchdog=60s", "--samples=1",
                   *(f"--arg={name}={value}" for name, value in settings.items() if value)]
        with tempfile.TemporaryDirectory() as history:
            run = subprocess.run([OPTIONS.kwb, "run", scenario, "--json", f"--range={sizes}", *options,
                                  f"--arg=FROM={self.first} + n / 2^{OFFSET_BITS}",
                                  f"--arg=TO={self.first} + n % 2^{OFFSET_BITS}"],
                                 capture_output=True, text=True, env={**os.environ, "XDG_DATA_HOME": history})
        if not run.stdout:
            raise SystemExit(run.stderr)
        points = {point["n"]: point for point in json.loads(run.stdout)["series"][0]["points"]}
        failures = []
        for n, (first, last) in zip(sizes, intervals):
            point, expected = points[n], self.expected(first, last)
            actual = {name: value and int(value) for name, value in point["results"].items()}
            if point["status"] != "ok" or actual != expected:
                failures.append(f"kwb run sieve/tuned --arg FROM={first} --range {last - first} {' '.join(options)}\n"
                                f"  {point['status']}: {actual}, but should be {expected} "
                                f"{[each['message'] for each in point['findings']]}")
        self.kinds.update({"counted": count, "listed": count * self.lists})
        return failures


def main():
    start = time.monotonic()

    def run_batch(number):
        if time.monotonic() - start > OPTIONS.seconds:
            return {}, []
        batch = Batch(number)
        return batch.kinds, batch.run(min(OPTIONS.batch, OPTIONS.count - number * OPTIONS.batch), scenario)

    kinds, wrong = collections.Counter(), 0
    with tempfile.TemporaryDirectory() as folder, concurrent.futures.ThreadPoolExecutor(OPTIONS.jobs) as pool:
        scenario = copy_scenario(Path(folder))
        batches = [pool.submit(run_batch, number) for number in range(math.ceil(OPTIONS.count / OPTIONS.batch))]
        for done in concurrent.futures.as_completed(batches):
            more, failures = done.result()
            kinds.update(more)
            wrong += len(failures)
            for failure in failures[:3]:
                print(failure, flush=True)
            if more:
                print(f"{kinds['counted']:,} done, {wrong} wrong, {time.monotonic() - start:.0f} s", file=sys.stderr)
    counted = kinds.pop("counted", 0)
    print(f"{counted - wrong:,} of {counted:,} intervals agree with primesieve, in {time.monotonic() - start:.0f} s.")
    print("; ".join(f"{name}: {count:,}" for name, count in sorted(kinds.items())))
    return 1 if wrong or not counted else 0


raise SystemExit(main())
