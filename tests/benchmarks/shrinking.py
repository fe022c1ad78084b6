"""shrinking.py KWB [DEVICE [CASE...]]: buries faults in kernels of 300 lines, and times `kwb shrink`.

shrinking.py KWB DEVICE --plant FILE OLD NEW [OPTION...] shrinks a copy of a kernel of your own instead, in
which the first OLD is replaced by NEW. The options go to `kwb shrink`.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

KWB, DEVICE = sys.argv[1], (sys.argv[2:] or ["opencl:0"])[0]
CUDA = DEVICE.startswith("cuda")
MOST_LINES, MOST_SECONDS = 15, 120

# For each case: the kind of its finding, its faulty statements, and further options.
CASES = {
    "out-of-bounds": ("out-of-bounds", ["if (i < n)", "    acc += in[i + 1];"], []),
    "division": ("fp-div-by-zero", ["const int gap = i - 37;", "acc += acc / (float)gap;"], []),
    "uninitialised": ("uninitialised", ["float bias;", "if (lane > 0)", "    bias = acc;", "acc += bias;"], []),
    "race": ("race", ["tile[lane] = acc;", "acc += tile[(lane + 1) % GROUP];", "BARRIER;"], []),
    "compiler-trap": ("host-fp-trap", ["if (in[i] < 0)", "    acc = sqrt(-1.0f);"], ["--host-traps", "delphi"]),
}

OPENCL_HEAD = """#define KERNEL __kernel void
#define FUNCTION
#define GLOBAL __global
#define SHARED __local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define GLOBAL_ID get_global_id(0)
#define LOCAL_ID get_local_id(0)"""
CUDA_HEAD = """#define KERNEL __global__ void
#define FUNCTION __device__
#define GLOBAL
#define SHARED __shared__
#define BARRIER __syncthreads()
#define GLOBAL_ID (blockIdx.x * blockDim.x + threadIdx.x)
#define LOCAL_ID threadIdx.x"""
SCENARIO = """format = 1
range = "4096"
source = "{}"
[buffers]
in = {{ type = "float", count = "n", fill = "random" }}
weights = {{ type = "float", count = 16, fill = "random" }}
out = {{ type = "float", count = "n" }}
[[launch]]
kernel = "mix_layers"
args = ["in", "weights", "out", "n = n", "gain = 0.75"]
"""


def helper(number, draw):
    inner = f"stage{draw.randrange(number)}(y, k)" if number and draw.random() < 0.4 else "sin(y)"
    return [f"FUNCTION float stage{number}(float x, int k)", "{",
            f"    float y = x * {draw.uniform(0.2, 0.9):.3f}f + taps[k % 4];",
            f"    if (k % {draw.randint(2, 7)} == 1)", f"        y += {inner};",
            "    return fmin(fabs(y), 4.0f) + 0.25f;", "}", ""]


def block(number, draw):
    """Some sound statements. Each block changes `acc`, on which the fault and the output depend."""
    c = f"{draw.uniform(0.1, 0.6):.3f}f"
    return draw.choice([
        [f"const float t{number} = stage{draw.randrange(8)}(acc, i + {number});", f"acc = BLEND(acc, t{number}, {c});"],
        [f"for (int k = 0; k < {draw.randint(2, 5)}; ++k) {{", f"    const float w = weights[(i + k) % 16] * {c};",
         "    acc = acc * 0.5f + w;", "}"],
        [f"if (acc > {c}) {{", f"    acc = sqrt(acc) + {c};", "} else {", "    acc = acc * gain + 0.125f;", "}"],
        ["tile[lane] = acc;", "BARRIER;", f"acc = BLEND(acc, tile[(lane + {number}) % GROUP], {c});", "BARRIER;"],
        [f"Pair p{number} = {{acc, in[i]}};", f"p{number}.low += {c};", f"acc = 0.5f * (p{number}.low + p{number}.high);"],
    ])


def buried(fault):
    draw = random.Random(1)
    lines = (CUDA_HEAD if CUDA else OPENCL_HEAD).split("\n") + [
        "#define GROUP 64", "#define BLEND(a, b, t) ((a) * (1 - (t)) + (b) * (t))",
        "typedef struct { float low; float high; } Pair;",
        ("__constant__" if CUDA else "__constant") + " float taps[4] = {0.1f, 0.2f, 0.3f, 0.4f};", ""]
    for number in range(8):
        lines += helper(number, draw)
    lines += ["KERNEL mix_layers(GLOBAL const float *in, GLOBAL const float *weights, GLOBAL float *out,",
              "                  int n, float gain)", "{", "    SHARED float tile[GROUP];",
              "    const int i = GLOBAL_ID;", "    const int lane = LOCAL_ID;", "    float acc = in[i] + 0.5f;"]
    for last_line, statements in ((200, fault), (310, ["out[i] = acc;"])):
        while len(lines) < last_line:
            lines += ["    " + line for line in block(len(lines), draw)]
        lines += ["    " + line for line in statements]
    return "\n".join(lines + ["}", ""])


def shrink(name, folder, arguments):
    """Shrinks with empty compiler caches, prints the outcome, and returns the lines left and the time."""
    environment = dict(os.environ, POCL_CACHE_DIR=str(folder / "cache"), CUDA_CACHE_PATH=str(folder / "cache"))
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([KWB, "shrink", *arguments, "--device", DEVICE, "--out", folder / "small", "--json"],
                          capture_output=True, text=True, env=environment, check=False)
    seconds, after = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        sys.exit(f"{name}: {done.stdout}{done.stderr}")
    result = json.loads(done.stdout)
    source = next(path for path in (folder / "small").iterdir() if path.suffix in (".cl", ".cu")).read_text()
    print(f"{name}: {result['before']['lines']} lines of code to {len(source.splitlines())}, "
          f"{result['before']['work_items']:,} work-items to {result['after']['work_items']}, "
          f"{result['candidates']} candidates, {seconds:.0f} s "
          f"({after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime:.0f} s of CPU)\n{source}", flush=True)
    return len(source.splitlines()), seconds


def main(folder):
    if sys.argv[3:4] == ["--plant"]:
        original, old, new = Path(sys.argv[4]), sys.argv[5], sys.argv[6]
        if old not in original.read_text():
            sys.exit(f"{original} does not contain {old}")
        (folder / original.name).write_text(original.read_text().replace(old, new, 1))
        arguments = [folder / original.name, "-I", original.parent, *sys.argv[7:]]
        return shrink(original.name, folder, arguments)[0] <= MOST_LINES
    all_met = True
    for name in sys.argv[3:] or CASES:
        kind, fault, options = CASES[name]
        place, file = folder / name, "buried.cu" if CUDA else "buried.cl"
        place.mkdir()
        (place / file).write_text(buried(fault))
        (place / "scenario.toml").write_text(SCENARIO.format(file))
        lines, seconds = shrink(name, place, [place, "--kind", kind, *options])
        all_met = all_met and lines <= MOST_LINES and seconds < MOST_SECONDS
    return all_met


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(not main(Path(scratch)))
