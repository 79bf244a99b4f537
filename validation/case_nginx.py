"""Debian's nginx with `limit_req` and `limit_conn`."""

import asyncio
import socket
import tempfile
from pathlib import Path

from bench import HERE, Bench, Measure, latencies, poisson
from loopback import HOST, Reply, drive, get, serve

LOCATIONS = {
    "delay": "limit_req rate=10r/s burst=5",
    "nodelay": "limit_req rate=10r/s burst=5 nodelay",
    "connections": "limit_conn 3",
}
STARTS = poisson(rate=15, seconds=20)
ADMITTED = Measure("admitted", "services.nginx.admitted")
REJECTED = Measure("rejected", "services.nginx.rejected")


def compare(bench: Bench) -> None:
    predicted = {name: bench.predict("nginx", "--variant", name, starts=STARTS) for name in LOCATIONS}
    runs = [asyncio.run(measure(bench.folder / "usr/sbin/nginx")) for _ in range(bench.runs)]
    for name, directive in LOCATIONS.items():
        bench.report(f"nginx, {directive}", predicted[name], [run[name] for run in runs])


async def backend() -> Reply:
    await asyncio.sleep(0.2)
    return 200, ""


async def measure(nginx: Path) -> dict[str, dict[Measure, float]]:
    async with serve(backend) as backend_port:
        with socket.create_server((HOST, 0)) as free:
            port = free.getsockname()[1]
        settings = (HERE / "nginx.conf").read_text().replace("BACKEND_PORT", str(backend_port))
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "nginx.conf").write_text(settings.replace("NGINX_PORT", str(port)))
            process = await asyncio.create_subprocess_exec(nginx, "-p", scratch, "-c", "nginx.conf", "-e", "stderr")
            try:
                await started(port)
                results = await asyncio.gather(*(load(port, name) for name in LOCATIONS))
            finally:
                process.terminate()
                await process.wait()
    return dict(zip(LOCATIONS, results, strict=True))


async def started(port: int) -> None:
    for _ in range(100):
        try:
            await get(port, "/ready")
        except ConnectionError:
            await asyncio.sleep(0.1)
        else:
            return
    raise SystemExit("nginx did not start")


async def load(port: int, location: str) -> dict[Measure, float]:
    async def task() -> bool:
        return {200: True, 503: False}[await get(port, f"/{location}")]

    admitted = [seconds for succeeded, seconds in await drive(STARTS, task) if succeeded]
    return {ADMITTED: len(admitted), REJECTED: len(STARTS) - len(admitted), **latencies(admitted)}
