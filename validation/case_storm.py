"""A tokio and tower service in a retry storm: where it collapses, and whether the setting from `tune` cures it."""

import resource
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench import TIME_TOLERANCE, Bench, Measure, latencies, poisson

SECONDS = 45
STARTS = poisson(rate=70, seconds=SECONDS)
# Before the slowdown, and long after it.
BEFORE, AFTER = (0, 10), (35, SECONDS)

CAPACITY, ATTEMPTS = "services.api.queue.capacity", "clients.users.work.api.retry.attempts"
AS_WRITTEN = {CAPACITY: 301, ATTEMPTS: 3}

GOODPUT = Measure("goodput, per s", "clients.users.goodput")
ATTEMPT_RATE = Measure("attempts, per s", "clients.users.attempt_rate")
THRESHOLD = Measure("tasks per s", "threshold", TIME_TOLERANCE)


@dataclass
class Task:
    start: float
    end: float
    succeeded: bool
    attempts: list[float]


def compare(bench: Bench) -> None:
    # Each waiting request holds a connection.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 4096), most))

    trial(bench, "tower as written", AS_WRITTEN, {"before the slowdown": BEFORE, "20 s after it": AFTER})

    def simulated(rate: float) -> float:
        return bench.predict("storm", window(AFTER), "--set", f"clients.users.arrivals.rate={rate}")[GOODPUT.metric]

    def measured(seed: int) -> dict[Measure, float]:
        return {
            THRESHOLD: threshold(
                lambda rate: summary(run(bench, poisson(rate, SECONDS, seed), AS_WRITTEN), AFTER)[GOODPUT]
            )
        }

    predicted = {THRESHOLD.metric: threshold(simulated)}
    with ThreadPoolExecutor(bench.runs) as pool:
        bench.report(
            "tower, the load above which it stays collapsed", predicted, list(pool.map(measured, range(bench.runs)))
        )

    choices = ["--vary", f"{CAPACITY}=26,51,76,151,301", "--vary", f"{ATTEMPTS}=1,2,3"]
    goal = ["--require", "clients.users.served_ratio >= 0.8", "--maximize", GOODPUT.metric]
    fix = {path: int(value) for path, value in bench.ask("tune", "storm", *choices, *goal)["best"]["set"].items()}
    title = f"tower as tuned, buffer({fix[CAPACITY] - 1}) and {fix[ATTEMPTS]} attempts"
    trial(bench, title, fix, {"the whole run": (0, SECONDS), "20 s after the slowdown": AFTER})


def trial(bench: Bench, title: str, settings: dict[str, int], windows: dict[str, tuple[int, int]]) -> None:
    changes = [f"--set={path}={value}" for path, value in settings.items()]
    predicted = {name: bench.predict("storm", window(span), *changes, starts=STARTS) for name, span in windows.items()}

    def staggered(number: int) -> list[Task]:
        # Runs go side by side but out of step, so that their bursts do not compete for the processor.
        time.sleep(1.3 * number)
        return run(bench, STARTS, settings)

    with ThreadPoolExecutor(bench.runs) as pool:
        runs = list(pool.map(staggered, range(bench.runs)))
    for name, span in windows.items():
        bench.report(f"{title}, {name}", predicted[name], [summary(tasks, span) for tasks in runs])


def window(span: tuple[int, int]) -> str:
    return f"--window={span[0]}s..{span[1]}s"


def threshold(goodput: Callable[[float], float]) -> float:
    """The rate, to within 0.5 per second, above which under half of the load is served."""
    low, high = 10.0, 74.0
    while high - low > 1:
        middle = (low + high) / 2
        low, high = (middle, high) if goodput(middle) > middle / 2 else (low, middle)
    return (low + high) / 2


def run(bench: Bench, starts: list[float], settings: dict[str, int]) -> list[Task]:
    line = [str(bench.folder / "debug/storm"), str(settings[CAPACITY] - 1), str(settings[ATTEMPTS])]
    output = subprocess.check_output(line, input="\n".join(map(str, starts)), text=True, timeout=2 * SECONDS)
    rows = (map(float, row.split()) for row in output.splitlines())
    return [Task(start, end, bool(succeeded), attempts) for start, end, succeeded, *attempts in rows]


def summary(tasks: list[Task], span: tuple[int, int]) -> dict[Measure, float]:
    low, high = span
    successes = [task.end - task.start for task in tasks if task.succeeded and low <= task.end < high]
    attempts = sum(low <= sent < high for task in tasks for sent in task.attempts)
    rates = {GOODPUT: len(successes) / (high - low), ATTEMPT_RATE: attempts / (high - low)}
    return rates | latencies(successes) if successes else rates
