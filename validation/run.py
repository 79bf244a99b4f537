#!/usr/bin/env python3
"""Runs real software on 127.0.0.1 under bounded load, and prints what it does beside what Surgelab predicts.

Whatever it installs goes under target/validation. It exits with 1 if a prediction misses.
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from bench import HERE, Bench, timers_watched

CASES = ["nginx", "sdks", "storm", "stream"]


def install(cases: list[str], folder: Path, surgelab: Path | None) -> dict[str, str]:
    """Fetches and builds what the cases need, and gives the environment in which to measure."""

    def run(*command: str | Path) -> None:
        subprocess.run(command, check=True, cwd=folder, stdout=sys.stderr)

    def build(crate: Path, *options: str) -> None:
        run(
            "cargo",
            "build",
            "--quiet",
            "--locked",
            "--manifest-path",
            crate / "Cargo.toml",
            "--target-dir",
            ".",
            *options,
        )

    if surgelab is None:
        build(HERE.parent, "--release", "--no-default-features")
    if "storm" in cases:
        build(HERE / "storm")
    if "nginx" in cases and not (folder / "usr/sbin/nginx").exists():
        # Installing the package would need root, and would start a server on every interface.
        run("apt-get", "download", "nginx")
        run("dpkg", "--extract", max(folder.glob("nginx_*.deb")), ".")
    if not (folder / "venv").exists():
        run(sys.executable, "-m", "venv", "venv")
    if "sdks" in cases:
        run(folder / "venv/bin/pip", "install", "--quiet", "--requirement", HERE / "requirements.txt")
    # Nothing is inherited, so that no key, proxy or tracing setting can take a request off this machine.
    return {"SURGELAB": str(surgelab or folder / "release/surgelab"), "HOME": str(folder), "LANGSMITH_TRACING": "false"}


def measure(cases: list[str], folder: Path, runs: int) -> int:
    bench = Bench(Path(os.environ["SURGELAB"]), folder, runs)
    for case in cases:
        comparison = importlib.import_module(f"case_{case}")
        with timers_watched():
            comparison.compare(bench)
    print(f"\n{bench.rows - bench.misses} of {bench.rows} predictions hold.")
    return 1 if bench.misses else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--runs", type=int, default=5, choices=range(2, 11), help="how often to measure each (5)")
    parser.add_argument("--surgelab", type=Path, help="the program to ask; by default it is built from this checkout")
    parser.add_argument("--installed", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}, only {', '.join(CASES)}")
    cases, folder = options.cases or CASES, HERE.parent / "target/validation"
    if options.installed:
        return measure(cases, folder, options.runs)
    folder.mkdir(parents=True, exist_ok=True)
    surgelab = options.surgelab and Path(shutil.which(options.surgelab) or options.surgelab).resolve()
    environment = install(cases, folder, surgelab)
    python = str(folder / "venv/bin/python")
    os.execve(python, [python, "-B", "-u", __file__, *sys.argv[1:], "--installed"], environment)


if __name__ == "__main__":
    sys.exit(main())
