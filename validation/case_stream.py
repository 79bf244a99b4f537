"""A TCP stream with a slow reader: the writer stalls."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

from bench import TIME_TOLERANCE, Bench, Measure
from loopback import HOST

CHUNKS, CHUNK_BYTES, BUFFER_BYTES = 150, 16 << 10, 64 << 10
WRITE_SECONDS, READ_SECONDS = 0.02, 0.06

WRITER = Measure("writer done (3 unstalled), s", "services.writer.latency.max", TIME_TOLERANCE)
READER = Measure("reader done, s", "clients.users.latency.max", TIME_TOLERANCE)
BUFFERED = Measure("most chunks unread", "services.writer.buffered.max")


def compare(bench: Bench) -> None:
    predicted = bench.predict("stream")
    bench.report("TCP with a slow reader", predicted, [measure() for _ in range(bench.runs)])


def write(connection: socket.socket) -> list[float]:
    written = []
    for _ in range(CHUNKS):
        time.sleep(WRITE_SECONDS)
        connection.sendall(bytes(CHUNK_BYTES))
        written.append(time.monotonic())
    return written


def read(connection: socket.socket) -> list[float]:
    finished = []
    for _ in range(CHUNKS):
        connection.recv(CHUNK_BYTES, socket.MSG_WAITALL)
        time.sleep(READ_SECONDS)
        finished.append(time.monotonic())
    return finished


def measure() -> dict[Measure, float]:
    with socket.create_server((HOST, 0)) as listener, socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
        reader.connect(listener.getsockname())
        with listener.accept()[0] as writer, ThreadPoolExecutor(1) as pool:
            writer.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
            start, writing = time.monotonic(), pool.submit(write, writer)
            finished, written = read(reader), writing.result()
    unread = max(count - sum(end <= moment for end in finished) for count, moment in enumerate(written, 1))
    return {WRITER: written[-1] - start, READER: finished[-1] - start, BUFFERED: unread}
