"""What the cases share: asking Surgelab, starting tasks on a schedule, and the table."""

import json
import math
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

# How far off a prediction may be, if it is outside the range of the runs.
COUNT_TOLERANCE = 0.05
TIME_TOLERANCE = 0.10


@dataclass(frozen=True)
class Measure:
    """One row of the table."""

    label: str
    metric: str
    tolerance: float = COUNT_TOLERANCE


MEDIAN = Measure("median latency, s", "clients.users.latency.p50", TIME_TOLERANCE)
P99 = Measure("p99 latency, s", "clients.users.latency.p99", TIME_TOLERANCE)


def latencies(seconds: Iterable[float]) -> dict[Measure, float]:
    """Nearest-rank percentiles, as Surgelab's are."""
    ordered = sorted(seconds)
    ranks = {MEDIAN: 0.5, P99: 0.99}
    return {
        measure: ordered[math.ceil(share * len(ordered)) - 1] if ordered else math.nan
        for measure, share in ranks.items()
    }


def poisson(rate: float, seconds: float, seed: int = 1) -> list[float]:
    """Start times from 0. One seed gives the same pattern at every rate."""
    draws, starts = random.Random(seed), [0.0]
    while (start := starts[-1] + draws.expovariate(rate)) < seconds:
        starts.append(start)
    return starts


@contextmanager
def timers_watched() -> Iterator[None]:
    """Says how late the machine's timers were. The models know nothing of a busy machine, and latencies show it."""
    late: list[float] = []
    finished = threading.Event()

    def watch() -> None:
        while not finished.is_set():
            due = time.monotonic() + 0.02
            time.sleep(0.02)
            late.append(time.monotonic() - due)

    threading.Thread(target=watch, daemon=True).start()
    yield
    finished.set()
    worst = latencies(late)[P99]
    advice = "; the machine is busy, so run it again when it is idle" if worst > 0.01 else ""
    print(f"\nOne timer in a hundred was over {1000 * worst:.1f} ms late{advice}.")


@dataclass
class Bench:
    surgelab: Path
    folder: Path
    runs: int
    rows: int = 0
    misses: int = 0

    def ask(self, command: str, model: str, *options: str) -> Any:
        """Surgelab's answer, as JSON."""
        line = [str(self.surgelab), command, str(HERE / f"models/{model}.ron"), "--format", "json", *options]
        answer = subprocess.run(line, capture_output=True, text=True, check=False)
        if answer.returncode != 0:
            raise SystemExit(f"{' '.join(line)}\n{answer.stderr}")
        return json.loads(answer.stdout)

    def predict(self, model: str, *options: str, starts: Sequence[float] = ()) -> dict[str, float]:
        """The mean of each metric. Given the starts that the real system will get, it replays them."""
        with tempfile.TemporaryDirectory() as scratch:
            if starts:
                log = Path(scratch, "starts.csv")
                log.write_text("time_s\n" + "".join(f"{start:.6f}\n" for start in starts))
                options += ("--set", f"clients.users.arrivals=Trace(file: {json.dumps(str(log), ensure_ascii=False)})")
            metrics = self.ask("run", model, "--replications", "64", *options)["metrics"]
        return {name: metric["mean"] for name, metric in metrics.items() if metric["mean"] is not None}

    def report(self, title: str, predicted: Mapping[str, float], runs: Sequence[Mapping[Measure, float]]) -> None:
        print(f"\n{title}\n  {'':<30}{'predicted':>10}{'measured':>10}  {'range of the runs':<22}{'error':>7}")
        for measure in runs[0]:
            expected, values = predicted.get(measure.metric, math.nan), [run[measure] for run in runs]
            mean, low, high = statistics.fmean(values), min(values), max(values)
            error = expected / mean - 1 if mean else math.inf if expected else 0.0
            verdict = (
                "" if abs(error) <= measure.tolerance else "within the range" if low <= expected <= high else "MISS"
            )
            self.rows, self.misses = self.rows + 1, self.misses + (verdict == "MISS")
            spread = f"{low:.4g} to {high:.4g}"
            print(
                f"  {measure.label:<30}{expected:>10.4g}{mean:>10.4g}  {spread:<22}{error:>+7.1%}  {verdict}".rstrip()
            )
