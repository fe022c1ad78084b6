"""large_input.py KWB [GIB] [DEVICE]: runs two points on a large .npy file, here and over ssh on
loopback, and prints kwb's peak memory and the bytes that it sent."""

import json
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KWB = Path(sys.argv[1]).resolve()
GIB, DEVICE = (sys.argv[2:] + ["4", "cpu"][len(sys.argv) - 2:])[:2]
MIB = int(float(GIB) * 1024)
POCL_GIB = 4 * max(MIB // 1024, 1)  # PoCL allows one buffer a quarter of its memory.
os.environ["POCL_MEMORY_LIMIT"] = str(POCL_GIB)
SERVE_SSH = Path(__file__).resolve().parent.parent / "support" / "serve-ssh"

# Each work-item adds up one MiB, so the result depends on every byte of the file.
KERNEL = """__kernel void k(__global const uint *in, __global ulong *out)
{
    ulong sum = 0;
    for (size_t i = 0; i < 262144; ++i)
        sum += in[get_global_id(0) * 262144 + i];
    out[get_global_id(0)] = sum;
}"""
SCENARIO = f"""format = 1
source = "k.cl"
buffers.in = {{ type = "uint", fill = "@in.npy" }}
buffers.out = {{ type = "ulong", count = {MIB} }}
launch = {{ kernel = "k", global = {MIB}, local = 1, args = ["in", "out"] }}
results.sum = {{ buffer = "out", reduce = "sum" }}
"""


def write_input(path):
    """Writes the file, and returns the sum of its values."""
    header = f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({MIB << 18},)}}".ljust(118)
    block = random.randbytes((1 << 20) - 4)
    with open(path, "wb") as file:
        file.write(b"\x93NUMPY\1\0\x76\0" + header.encode())
        for number in range(MIB):
            file.write(number.to_bytes(4, "little") + block)
    return MIB * sum(memoryview(block).cast("I")) + sum(range(MIB))


def measure(title, folder, wanted, *options):
    start = time.monotonic()
    process = subprocess.Popen(
        [KWB, "run", folder / "k.toml", "--range", "[1, 2]", "--samples", "1", "--device", DEVICE,
         "--watchdog", "off", "--json", *options],
        stdout=(folder / "run.json").open("w"), env={**os.environ, "XDG_DATA_HOME": str(folder)})
    peak_kib = 0
    while process.poll() is None:
        # The resource usage of a child would include the child's workers.
        found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak_kib = int(found[1]) if found else peak_kib
        time.sleep(0.02)
    points = json.loads((folder / "run.json").read_text())["series"][0]["points"]
    outcomes = ["right sum" if p["status"] == "ok" and p["results"]["sum"] == wanted else
                f"{p['status']} {p['results']} {p['findings']}" for p in points]
    print(f"{title}: {', '.join(outcomes)}; {time.monotonic() - start:.1f} s; "
          f"peak memory of kwb {peak_kib / 1024:.0f} MiB", flush=True)


def measure_over_ssh(folder, wanted):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([SERVE_SSH, folder, str(port)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout.readline() == "ready\n"
        measure("over ssh", folder, wanted, "--worker-dir", KWB.parent,
                "--via", f"ssh -v -E {folder}/ssh.log -F {folder}/config gpubox "
                f"env POCL_MEMORY_LIMIT={POCL_GIB}")
    sent = int(re.search(r"Transferred: sent (\d+)", (folder / "ssh.log").read_text())[1])
    print(f"ssh sent {sent:,} bytes, {sent / (MIB << 20):.4f} times the data")


with tempfile.TemporaryDirectory() as name:
    work = Path(name)
    (work / "k.cl").write_text(KERNEL)
    (work / "k.toml").write_text(SCENARIO)
    total = write_input(work / "in.npy")
    measure("here, with the copy for the history", work, total)
    measure("here, again", work, total)
    measure_over_ssh(work, total)
