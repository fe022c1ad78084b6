"""lint.py BUILD: runs clang-format and clang-tidy over all code, tests too, and shellcheck.
The files for Windows, which this build leaves out, go through MinGW's compiler.

clang-tidy spends most of its time on the headers of Qt and the standard library. A plugin therefore keeps
its checks out of those, and the files of a folder are parsed as one, so they may not share a name in their
anonymous namespaces. Each clean verdict is remembered under the user's cache folder, keyed by the tool, its
configuration, the compile flags, and the contents of every file that the compiler read.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(sys.argv[1]).resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernel-workbench-lint"
TIDY = ["clang-tidy-16", "--quiet", f"--config-file={ROOT}/.clang-tidy"]
PLUGIN_SOURCE = ROOT / "tests/lint/OwnCodeOnly.cpp"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def without_root(text):
    return text.replace(str(ROOT), "ROOT")


@functools.cache
def digest(path):
    return hashlib.sha256(without_root((BUILD / path).read_text(errors="replace")).encode()).hexdigest()


def dependencies():
    """Maps each object file to the files that it was compiled from, as Ninja recorded them."""
    blocks = output_of("ninja", "-C", str(BUILD), "-t", "deps").split("\n\n")
    lines = [block.splitlines() for block in blocks if block.strip()]
    return {first.split(": #deps")[0]: [line.strip() for line in rest] for first, *rest in lines}


def flags_of(entries):
    """The union of the files' compile flags. Warnings are left out, since the compiler checks those."""
    flags = {}
    for entry in entries:
        words = iter(shlex.split(entry["command"]))
        for word in words:
            if word == "-isystem":
                flags[word + next(words)] = None
            elif word.startswith(("-I", "-D", "-std", "-fPIC", "-fno-rtti")):
                flags[word] = None
    return list(flags)


def unit_of(files):
    """The text of one file that includes all `files`. Each file with a main() gets its own namespace."""
    def include(path):
        return f'#include "{path}" // NOLINT(bugprone-suspicious-include)\n'

    if not files[0].is_relative_to(ROOT / "tests") and files[0].parent != ROOT / "app/workers":
        return "".join(map(include, files))
    programs = [path for path in files if re.search(r"\bmain\(|QTEST_\w*MAIN", path.read_text())]
    headers = {line: None for path in programs for line in path.read_text().splitlines()
               if line.startswith("#include") and ".moc" not in line}
    return "".join([*(include(path) for path in files if path not in programs), *(f"{line}\n" for line in headers),
                    *(f"namespace program{i} {{\n{include(path)}}}\n" for i, path in enumerate(programs))])


def built_plugin(tool):
    """The plugin for this clang-tidy. Its own source is checked when it is built."""
    plugin = CACHE / (hashlib.sha256(tool.encode()).hexdigest() + ".so")
    if not plugin.exists():
        flags = ["-std=c++20", "-isystem", output_of("llvm-config-16", "--includedir").strip()]
        fresh = plugin.with_suffix(f".{os.getpid()}.so")
        subprocess.run(["g++", *flags, "-Wall", "-Werror", "-shared", "-fPIC", PLUGIN_SOURCE, "-o", fresh], check=True)
        subprocess.run([*TIDY, f"--load={fresh}", PLUGIN_SOURCE, "--", *flags], check=True)
        fresh.rename(plugin)
    return plugin


def tidy(entries, inputs, tool, plugin):
    files = sorted(entry["file"] for entry in entries)
    flags = flags_of(entries)
    read = sorted({path for entry in entries for path in inputs[entry["command"].split(" -o ")[1].split()[0]]})
    key = "\n".join([tool, without_root(" ".join(flags)), *map(digest, read)])
    verdict = CACHE / hashlib.sha256(key.encode()).hexdigest()
    if verdict.exists():
        return True
    unit = BUILD / "lint" / ("-".join(files[0].parent.relative_to(ROOT).parts) + ".cxx")
    unit.parent.mkdir(exist_ok=True)
    unit.write_text(unit_of(files))
    run = subprocess.run([*TIDY, f"--load={plugin}", unit, "--", *flags], cwd=BUILD, capture_output=True, text=True)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    verdict.touch()
    return True


def is_portable(sources):
    """Whether each system's own headers and paths appear only in that system's files."""
    specific = re.compile(r'#include <(windows|sys/|unistd|fcntl|poll|spawn|dlfcn|execinfo|cxxabi|wordexp|csignal)|"/proc/|\bsetenv\(|\b_WIN32\b|Q_OS_')
    allowed = [ROOT / "engine/common/platform", ROOT / "engine/control/reproducer/parts", ROOT / "tests"]
    strays = [path for path in sources
              if not any(map(path.is_relative_to, allowed)) and specific.search(path.read_text())]
    for path in strays:
        print(f"{path} is specific to one system; move that code to engine/common/platform")
    return not strays


def compiles_for_windows(sources):
    """Whether MinGW accepts the files of the folders named windows. Debian's Qt headers stand in for Windows'."""
    qt = Path(output_of("qmake6", "-query", "QT_INSTALL_HEADERS").strip())
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror",
             "-Wno-missing-field-initializers", f"-I{ROOT}/engine", f"-I{ROOT}/tests",
             *(f"-idirafter{folder}" for folder in (qt, qt / "QtCore", "/usr/include"))]
    folders = {}
    for path in sorted(sources):
        if path.suffix == ".cpp" and "windows" in path.relative_to(ROOT).parts:
            folders.setdefault(path.parent, []).append(f'#include "{path}"\n')
    return all([subprocess.run(["x86_64-w64-mingw32-g++-posix", *flags, "-xc++", "-"], input="".join(lines),
                               text=True).returncode == 0 for lines in folders.values()])


def compiled_files():
    """Each entry of the compilation database, with an entry for each file of a unity build."""
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        path = Path(entry["file"])
        included = re.findall(r'#include "(.*)"', path.read_text()) if path.parent.name == "Unity" else [path]
        yield from ({**entry, "file": Path(file).resolve()} for file in included)


def main():
    sources = [path for folder in ("app", "engine", "kernels", "tests")
               for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h", ".cl", ".cu")]
    formatted = subprocess.run(["clang-format-16", "--dry-run", "--Werror", *sources]).returncode == 0
    scripts = [path for folder in (".ci", "installer", "resources", "tests") for path in (ROOT / folder).rglob("*")
               if path.is_file() and path.read_bytes().startswith((b"#!/usr/bin/env bash", b"# shellcheck"))]
    sound = subprocess.run(["shellcheck", *scripts], cwd=ROOT).returncode == 0 and is_portable(sources)
    sound = compiles_for_windows(sources) and sound

    CACHE.mkdir(parents=True, exist_ok=True)
    tool = output_of(TIDY[0], "--version").splitlines()[0]
    tool += "".join(map(digest, [ROOT / ".clang-tidy", Path(__file__).resolve(), PLUGIN_SOURCE]))
    plugin = built_plugin(tool)
    inputs = dependencies()
    folders = {}
    for entry in compiled_files():
        if entry["file"] in sources:
            folders.setdefault(entry["file"].parent, []).append(entry)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(lambda entries: tidy(entries, inputs, tool, plugin), reversed(folders.values())))

    print(f"clang-format: {len(sources)} files, {'clean' if formatted else 'NOT clean'}")
    print(f"clang-tidy: {sum(clean)} of {len(clean)} folders clean")
    return 0 if formatted and sound and all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
