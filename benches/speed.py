#!/usr/bin/env python3
"""Times Surgelab beside other simulators, and against itself at small and large sizes.

    benches/speed.py [PROGRAM] [SECTION ...]    sections: peers, scaling, sweeps

Without PROGRAM it builds the release binary. It installs simcore and SimPy under target/peers.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benches/peers"
BUILT = ROOT / "target/peers"
ROUNDS = 3

# SimPy is given a fiftieth of the duration, as rate, workers and seconds.
SIMPY_MODELS = {"one-worker": ["0.9", "1", "160000"], "many-workers": ["950", "1000", "100"]}


@dataclass
class Timing:
    output: str
    wall: float
    processor: float
    megabytes: float

    def attempts(self) -> float:
        if self.output.startswith("{"):
            return float(json.loads(self.output)["metrics"]["total.attempts"]["mean"])
        return float(self.output.split()[0])

    def rate(self) -> float:
        """Million attempts per processor second of the whole process."""
        return self.attempts() / self.processor / 1e6


def timed(*command: object) -> Timing:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"failed: {command}")
        output.seek(0)
        return Timing(output.read(), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run_once(program: str, model: object, *options: str) -> Timing:
    return timed(program, "run", model, "--replications", 1, "--threads", 1, "--format", "json", *options)


def peers(program: str) -> None:
    subprocess.run(["cargo", "build", "--release", "--quiet", "--target-dir", BUILT], cwd=PEERS, check=True)
    subprocess.run([sys.executable, "-m", "venv", BUILT / "python"], check=True)
    subprocess.run([BUILT / "python/bin/pip", "install", "--quiet", "simpy"], check=True)
    print(f"{'million attempts/s':20}{'Surgelab':>9}{'simcore':>9}{'loop':>9}{'SimPy':>9}{'/simcore':>10}")
    ratios = []
    for model in sorted((PEERS / "models").glob("*.ron")):
        seconds = re.findall(r'duration: "(\d+)s"', model.read_text())[0]
        rounds = [
            [run_once(program, model)]
            + [timed(BUILT / "release/yardstick", engine, model.stem, seconds) for engine in ("simcore", "loop")]
            for _ in range(ROUNDS)
        ]
        if abs(rounds[0][0].attempts() / rounds[0][1].attempts() - 1) > 0.03:
            sys.exit(f"{model.stem}: the simulators did not do the same work")
        rates = "".join(f"{median(timings[column].rate() for timings in rounds):9.1f}" for column in range(3))
        simpy = ""
        if model.stem in SIMPY_MODELS:
            simpy = f"{timed(BUILT / 'python/bin/python', PEERS / 'on_simpy.py', *SIMPY_MODELS[model.stem]).rate():.2f}"
        ratios.append(median(ours.rate() / theirs.rate() for ours, theirs, _ in rounds))
        print(f"{model.stem:20}{rates}{simpy:>9}{ratios[-1]:10.2f}", flush=True)
    print(f"{geometric_mean(ratios):.2f} times simcore")
    protected = median(run_once(program, "agent-protected", "--set", "duration=24h").rate() for _ in range(ROUNDS))
    print(f"agent-protected, which uses many mechanisms: {protected:.1f} million attempts/s\n")


def model_text(seconds: float, client: str, services: dict[str, str]) -> str:
    listed = ", ".join(f'"{name}": ({fields})' for name, fields in services.items())
    return f'(duration: "{seconds}s", clients: {{"web": ({client})}}, services: {{{listed}}})'


WORK = 'work: [Busy(Exp(mean: "1s"))]'
CALL = 'work: [Call(to: "s0")]'


def in_flight(count: int) -> str:
    return model_text(max(6, 6_000_000 // count), f"arrivals: Poisson(rate: {count}), {CALL}", {"s0": WORK})


def services(count: int) -> str:
    arms = ", ".join(f'(weight: 1, work: [Call(to: "s{index}")])' for index in range(count))
    client = f"arrivals: Poisson(rate: 100), work: [Choose([{arms}])]"
    return model_text(100_000, client, {f"s{index}": WORK for index in range(count)})


def tenants(count: int) -> str:
    client = f"tenants: {count}, arrivals: Poisson(rate: 100), {CALL}"
    return model_text(100_000, client, {"s0": f"workers: 110, queue: (order: Fair()), {WORK}"})


def fan_out(count: int) -> str:
    client = f"arrivals: Poisson(rate: {100 / count}), work: [Fanout(count: Fixed({count}), {CALL})]"
    return model_text(100_000, client, {"s0": WORK})


def scaling(program: str) -> None:
    cases: list[tuple[Callable[[int], str], int, int]] = [
        (in_flight, 10, 1_000_000),
        (services, 1, 1000),
        (fan_out, 2, 10_000),
        # Last, because reading its output swells this process, and a child's peak memory starts from its parent's.
        (tenants, 1, 10_000),
    ]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.ron")
        for text, *sizes in cases:
            for size in sizes:
                model.write_text(text(size))
                timing = run_once(program, model)
                print(f"{text.__name__:10}{size:10,}{1e3 / timing.rate():7.0f} ns an attempt{timing.megabytes:6.0f} MB")
    healthy = PEERS / "models/healthy.ron"
    table = median(timed(program, "run", healthy, "--replications", 1, "--threads", 1).processor for _ in range(ROUNDS))
    plain = median(run_once(program, healthy).processor for _ in range(ROUNDS))
    print(f"with the table's time series: {table / plain:.2f} times the processor time\n")


def sweeps(program: str) -> None:
    axes = {
        "even cells": ["--vary", "services.api.workers=5..104"],
        "cells 100-fold apart": ["--vary", "clients.web.arrivals.rate=8..800:40:log"],
    }
    for name, axis in axes.items():
        command = [program, "sweep", "retry-storm", *axis, "--format", "json", "--threads"]
        gain = median(timed(*command, 1).wall / timed(*command, 2).wall for _ in range(ROUNDS))
        print(f"two threads against one, {name}: {gain:.2f} times")
    start = median(timed(program, "run", "stacked-retries").wall for _ in range(20))
    print(f"a small model, from process start to output: {start * 1e3:.0f} ms")


def main() -> None:
    sections = {section.__name__: section for section in (peers, scaling, sweeps)}
    programs = [argument for argument in sys.argv[1:] if argument not in sections]
    if not programs:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    for name in [argument for argument in sys.argv[1:] if argument in sections] or sections:
        sections[name](programs[0] if programs else str(ROOT / "target/release/surgelab"))


if __name__ == "__main__":
    main()
