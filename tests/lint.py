"""lint.py BUILD: runs clang-format and clang-tidy over all code, tests too.

clang-tidy takes many seconds for a file that includes Qt, so each clean verdict is remembered under
the user's cache folder, keyed by the tool, its configuration, the compile command, and the contents
of every file that the compiler read.
"""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(sys.argv[1]).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernel-workbench-lint"
TIDY = ["clang-tidy-16", "--quiet", "-p", str(BUILD), "--extra-arg=-Wno-unknown-warning-option"]


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def portable(text):
    return text.replace(str(ROOT), "ROOT")


@functools.cache
def digest(path):
    return hashlib.sha256(portable((BUILD / path).read_text(errors="replace")).encode()).hexdigest()


def dependencies():
    """The files that each object was made from, by Ninja's record."""
    blocks = output_of("ninja", "-C", str(BUILD), "-t", "deps").split("\n\n")
    lines = [block.splitlines() for block in blocks if block.strip()]
    return {first.split(": #deps")[0]: [line.strip() for line in rest] for first, *rest in lines}


def tidy(entry, inputs, tool):
    key = "\n".join([tool, portable(entry["command"]), *map(digest, inputs)])
    verdict = CACHE / hashlib.sha256(key.encode()).hexdigest()
    if verdict.exists():
        return True
    run = subprocess.run([*TIDY, entry["file"]], capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    verdict.touch()
    return True


def main():
    sources = [path for folder in ("app", "engine", "kernels", "tests")
               for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h", ".cl", ".cu")]
    formatted = subprocess.run(["clang-format-16", "--dry-run", "--Werror", *sources]).returncode == 0

    CACHE.mkdir(parents=True, exist_ok=True)
    tool = output_of(TIDY[0], "--version").splitlines()[0] + digest(ROOT / ".clang-tidy")
    inputs = dependencies()
    entries = [entry for entry in json.loads((BUILD / "compile_commands.json").read_text())
               if Path(entry["file"]) in sources]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(
            lambda entry: tidy(entry, inputs[entry["command"].split(" -o ")[1].split()[0]], tool),
            entries))

    print(f"clang-format: {len(sources)} files, {'clean' if formatted else 'NOT clean'}")
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files clean")
    return 0 if formatted and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
