"""`on_simpy.py RATE WORKERS SECONDS` prints the attempts and successes of an M/M/c queue with one-second work."""

import random
import sys
from collections.abc import Generator

import simpy

Process = Generator[simpy.Event, None, None]


def main(rate: float, workers: int, seconds: float) -> None:
    environment = simpy.Environment()
    pool = simpy.Resource(environment, workers)
    dice = random.Random(1)
    counts = [0, 0]

    def request() -> Process:
        with pool.request() as worker:
            yield worker
            yield environment.timeout(dice.expovariate(1))
        counts[1] += 1

    def arrivals() -> Process:
        while True:
            yield environment.timeout(dice.expovariate(rate))
            counts[0] += 1
            environment.process(request())

    environment.process(arrivals())
    environment.run(seconds)
    print(*counts)


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
