"""Injects faults at random moments of kwb's commands, and checks that nothing is lost.

After each fault, every finished point must be in the history, no wrong result may stand as good, no process may be
left, and the next run must work. A trial's number selects its command, its fault and the moment, so `--first N
--faults 1` repeats it as closely as timing allows. A fault that comes too late to hit anything is not counted.

A full disk is a real one, in memory. Mounting it needs root, or `unshare --map-root-user --mount` before the command.
"""

import argparse
import collections
import concurrent.futures
import contextlib
import json
import os
import random
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("build", type=Path, help="the build folder")
parser.add_argument("--faults", type=int, default=10_000, help="how many faults to inject, besides the kills")
parser.add_argument("--kills", type=int, default=200, help="how often to end kwb itself with SIGKILL")
parser.add_argument("--first", type=int, default=0, help="the number of the first trial, which is the seed")
parser.add_argument("--only", default="", help="a pattern that a trial's 'COMMAND FAULT' must match")
parser.add_argument("--device", default="cpu", help="the device of all commands but watch [%(default)s]")
parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many trials compute at once")
OPTIONS = parser.parse_args()
BIN = OPTIONS.build.resolve() / "bin"
SIMULATION = OPTIONS.build.resolve() / "tests/kwb-host-Simulation"

PRIME_COUNTS = {1000: 168, 2000: 303, 5000: 669, 10_000: 1229, 20_000: 2262, 50_000: 5133}
OVERRUN = """__kernel void shift(__global const float *in, __global float *out) {
    const float unused = in[0] * 2;
    out[get_global_id(0)] = in[get_global_id(0) + 1];
}
"""
# Runs a command, and ends its output after a number of bytes. Only the first such command is cut.
CUTTER = """#!/bin/bash
mkdir {folder}/is-cut 2>/dev/null || exec {command} "$@"
exec {command} "$@" > >(LC_ALL=C exec dd bs=1 count={bytes} 2>{folder}/is-cut/log)
"""
# How often each command is chosen. The slow ones are chosen less often.
COMMANDS = {"run": 45, "remote": 35, "watch": 10, "diagnose": 10, "shrink": 0.5}
FAULTS = ("killed-worker", "hung-worker", "half-frame", "dropped-link", "full-disk", "refused-allocation")
CUTS = ("half-frame", "dropped-link")
# The trials share the driver's cache of compiled kernels, except that a full disk has a copy.
CACHE = tempfile.TemporaryDirectory(prefix="kwb-soak-cache-")
# A trial that waits for kwb to notice a hung worker lends its turn to another.
TURNS = threading.Semaphore(OPTIONS.jobs)


class Trial:
    def __init__(self, command, fault, folder):
        self.command, self.fault, self.folder = command, fault, folder
        self.mark = f"KWB_SOAK={folder}".encode()
        self.environment = os.environ | {"KWB_SOAK": str(folder), "XDG_DATA_HOME": str(folder / "data"),
                                         "TMPDIR": str(folder), "XDG_CACHE_HOME": CACHE.name}
        self.cut_bytes = None
        if fault == "full-disk":
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=True)
            self.environment["XDG_CACHE_HOME"] = shutil.copytree(WARM_CACHE, folder / "cache")
        (folder / "overrun.cl").write_text(OVERRUN)

    def kwb(self, *arguments):
        return subprocess.run([BIN / "kwb", *arguments], cwd=self.folder, env=self.environment, capture_output=True,
                              text=True, timeout=600)

    def processes(self, name=""):
        """The ids of the live processes that this trial has started, and whose names match a pattern."""
        found = []
        for number in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError), open(f"/proc/{number}/environ", "rb", buffering=0) as environment:
                if self.mark in environment.read().split(b"\0") and re.match(name, Path(f"/proc/{number}/comm").read_text()):
                    found.append(int(number))
        return found

    def write_cutter(self, name, command):
        script = self.folder / "workers" / name
        script.parent.mkdir()
        script.write_text(CUTTER.format(folder=shlex.quote(str(self.folder)), command=command, bytes=self.cut_bytes))
        script.chmod(0o700)
        return script

    def arguments(self):
        options = []
        if self.fault == "half-frame":
            worker = "kwb-worker-opencl"
            options += ["--worker-dir", self.write_cutter(worker, shlex.quote(str(BIN / worker))).parent]
        if self.command == "remote":
            link = self.write_cutter("link", "env") if self.fault == "dropped-link" else "env"
            options += ["--via", shlex.quote(str(link))]
        if self.command == "watch":
            # The program keeps its disk, since PoCL crashes without one whether it is watched or not.
            return ["watch", "--out", "out", *options, "--", "sh", "-c", 'echo started && exec env "$@"', "sh",
                    f"XDG_CACHE_HOME={CACHE.name}", SIMULATION, "1"]
        options += ["--device", OPTIONS.device, "--watchdog", "20s"]
        if self.command in ("run", "remote"):
            return ["run", "trial-division/fixed", "--range", str(list(PRIME_COUNTS)), "--samples", "2", *options]
        options += ["overrun.cl", "--range", "64", "--arg", "in=n:random", "--arg", "out=n", "--global", "n"]
        return ["diagnose", *options] if self.command == "diagnose" else ["shrink", "--out", "out", *options]

    def inject(self, kwb):
        """Returns whether the fault has hit a process."""
        if self.fault == "full-disk":
            with contextlib.suppress(OSError), open(self.folder / "filler", "wb", buffering=0) as filler:
                os.posix_fallocate(filler.fileno(), 0, max(shutil.disk_usage(self.folder).free - 2**16, 1))
                filler.seek(0, os.SEEK_END)
                while filler.write(bytes(4096)):
                    pass
            return kwb.poll() is None
        targets = [kwb.pid] if self.fault == "killed-kwb" else self.processes("kwb-worker")
        for target in targets:
            with contextlib.suppress(ProcessLookupError, FileNotFoundError):
                if self.fault == "refused-allocation":
                    size = int(Path(f"/proc/{target}/statm").read_text().split()[0]) * resource.getpagesize()
                    resource.prlimit(target, resource.RLIMIT_AS, (size, size))
                else:
                    os.kill(target, signal.SIGSTOP if self.fault == "hung-worker" else signal.SIGKILL)
        return bool(targets)

    def wait_for_hung_workers(self, kwb):
        TURNS.release()
        with contextlib.suppress(subprocess.TimeoutExpired):
            kwb.communicate(timeout=60)
        TURNS.acquire()

    def run(self, moment):
        """Runs the command, with its fault after `moment` seconds, or bytes for a cut. Returns whether it was injected."""
        if self.fault in CUTS:
            self.cut_bytes = int(moment)
        kwb = subprocess.Popen([BIN / "kwb", *self.arguments()], cwd=self.folder, env=self.environment, text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        hit = False
        try:
            if self.fault and self.cut_bytes is None:
                while not hit and kwb.poll() is None:  # A worker may not have started yet.
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        kwb.communicate(timeout=moment)
                    hit, moment = kwb.poll() is None and self.inject(kwb), 0.01
            if hit and self.fault == "hung-worker":
                self.wait_for_hung_workers(kwb)
            self.out, self.err = kwb.communicate(timeout=600)
        finally:
            kwb.kill()
        self.status = kwb.returncode
        deadline = time.monotonic() + 30
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.05)
        (self.folder / "filler").unlink(missing_ok=True)
        log = self.folder / "is-cut/log"
        return hit or (log.exists() and log.read_text().startswith(f"{self.cut_bytes}+0"))

    def stored_points(self):
        export = self.kwb("export", "last", "--json")
        return [point for series in json.loads(export.stdout)["series"] for point in series["points"]] if export.stdout else []

    def check_sweep(self):
        shown = {int(n.replace(",", "")): int(primes.replace(",", ""))
                 for n, primes in re.findall(r"^ *([\d,]+) +ok .* passed +([\d,]+)", self.out, re.M)}
        stored = {point["n"]: point["results"]["primes"] for point in self.stored_points() if point["status"] == "ok"}
        assert (shown | stored).items() <= PRIME_COUNTS.items(), "a wrong count stands as good"
        assert self.status != 0 or shown == PRIME_COUNTS, "the exit status is 0, although points are missing"
        assert shown.keys() <= stored.keys() or (self.fault == "full-disk" and "history" in self.err), \
            "a finished point is not in the history"

    def check_diagnosis(self):
        assert not re.search(r"overrun\.cl:[124]", self.out), "a sound line is blamed"
        assert self.status != 0, "the exit status is 0, although the kernel is faulty"
        assert self.fault or "overrun.cl:3" in self.out, "the faulty line is not named"

    def check_folder(self, command, expected):
        """A folder that looks whole must be whole."""
        if (self.folder / "out/scenario.toml").exists():
            assert expected in self.kwb(command, "out").stdout, "the folder does not show the fault"
        else:
            assert self.fault, "no folder was written"

    def check(self):
        assert not self.processes(), "a process is left"
        assert self.status >= 0 or self.fault == "killed-kwb", "kwb has crashed"
        assert not re.search("(Check|Correct) the source", self.out + self.err), "a sound source is blamed"
        if self.command == "watch":
            never_started = not self.out and self.status != 0 and self.fault in ("full-disk", "killed-kwb")
            assert self.out == "started\nfirst value 50\n" or never_started, "the watched program's output has changed"
            self.check_folder("run", "non-finite-output")
        elif self.command == "shrink":
            self.check_folder("diagnose", "out-of-bounds")
        elif self.command == "diagnose":
            self.check_diagnosis()
        else:
            self.check_sweep()
        self.environment["XDG_CACHE_HOME"] = CACHE.name
        after = self.kwb("run", "square/basic", "--device", OPTIONS.device, "--range", "64", "--samples", "1", "--watchdog", "20s")
        assert after.returncode == 0 and "history" not in after.stderr, f"the next run fails: {after.stderr}"


def attempt(command, fault, moment=0):
    """Returns whether the fault was injected, the command's seconds, and the description of what went wrong, if anything."""
    with TURNS:
        trial = Trial(command, fault, Path(tempfile.mkdtemp(prefix="kwb-soak-")))
        trial.out = trial.err = ""
        start = time.monotonic()
        try:
            hit = trial.run(moment)
            seconds = time.monotonic() - start
            if hit or not fault:
                trial.check()
        except (AssertionError, subprocess.TimeoutExpired) as error:
            return True, 0, f"{error}; its files are in {trial.folder}\n{trial.out}{trial.err}"
        finally:
            for process in trial.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
    if fault == "full-disk":
        subprocess.run(["umount", "--lazy", trial.folder], check=True)
    shutil.rmtree(trial.folder)
    return hit, seconds, None


def clean_seconds_of(command):
    """Times a run without a fault, after one that has filled the driver's cache."""
    for _ in range(2):
        _, seconds, problem = attempt(command, None)
        if problem:
            sys.exit(f"Even without a fault, {command} fails: {problem}")
    return seconds


def can_meet(command, fault):
    # The relay, and the workers that a watch starts, are not looked for in --worker-dir.
    applies = {"dropped-link": command == "remote", "half-frame": command not in ("remote", "watch")}
    return applies.get(fault, True) and re.search(OPTIONS.only, f"{command} {fault}")


def soak(number):
    """Tries until a fault is injected."""
    dice = random.Random(number)
    faults = FAULTS if number < OPTIONS.first + OPTIONS.faults else ["killed-kwb"]
    pairs = [(command, fault) for command in COMMANDS for fault in faults if can_meet(command, fault)]
    command, fault = dice.choices(pairs, [COMMANDS[command] for command, _ in pairs])[0]
    while True:
        span = command, fault in CUTS
        hit, _, problem = attempt(command, fault, dice.random() * SPANS[span])
        # The span follows the machine's load, so that one fault in ten comes after the command's end.
        SPANS[span] *= 1.01 if hit else 0.915
        if problem:
            print(f"Trial {number}, {command} with {fault}: {problem}", flush=True)
        if hit:
            return command, fault, problem is not None


def print_counts(results):
    counts = collections.Counter((command, fault) for command, fault, _ in results)
    print(f"{'':20}" + "".join(f"{command:>10}" for command in used))
    for fault in (*FAULTS, "killed-kwb"):
        print(f"{fault:20}" + "".join(f"{counts[command, fault]:10}" for command in used))
    print(f"{len(results):,} faults were injected, and {sum(failed for *_, failed in results):,} of them did harm.", flush=True)


used = [command for command in COMMANDS if any(can_meet(command, fault) for fault in (*FAULTS, "killed-kwb"))]
results = []
with CACHE, tempfile.TemporaryDirectory() as copies, concurrent.futures.ThreadPoolExecutor(12 * OPTIONS.jobs) as pool:
    SPANS = {(command, False): seconds for command, seconds in zip(used, pool.map(clean_seconds_of, used))}
    SPANS |= {(command, True): 8000 for command in used}
    WARM_CACHE = shutil.copytree(CACHE.name, f"{copies}/cache")
    for result in pool.map(soak, range(OPTIONS.first, OPTIONS.first + OPTIONS.faults + OPTIONS.kills)):
        results.append(result)
        if len(results) % 1000 == 0:
            print_counts(results)
print_counts(results)
sys.exit(any(failed for *_, failed in results))
