"""A small HTTP server, and a driver that starts tasks on time however the earlier ones are doing."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

HOST = "127.0.0.1"

# A status, and header lines.
Reply = tuple[int, str]

# Enough of a completion for both SDKs.
BODY = '{"id": "1", "type": "message", "role": "assistant", "model": "none", "choices": [], "content": []}'


@asynccontextmanager
async def serve(answer: Callable[[], Awaitable[Reply]]) -> AsyncIterator[int]:
    """Serves on a free port, and gives its number."""

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        length = re.search(rb"content-length: *(\d+)", await reader.readuntil(b"\r\n\r\n"), re.IGNORECASE)
        await reader.readexactly(int(length[1]) if length else 0)
        status, headers = await answer()
        headers += f"Content-Type: application/json\r\nContent-Length: {len(BODY)}\r\nConnection: close\r\n"
        writer.write(f"HTTP/1.1 {status} Status\r\n{headers}\r\n{BODY}".encode())
        writer.close()

    async with await asyncio.start_server(handle, HOST, 0) as server:
        yield server.sockets[0].getsockname()[1]


async def get(port: int, path: str) -> int:
    """The status of one request."""
    reader, writer = await asyncio.open_connection(HOST, port)
    writer.write(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    reply = await reader.read()
    writer.close()
    return int(reply.split()[1])


async def drive(starts: Sequence[float], task: Callable[[], Awaitable[bool]]) -> list[tuple[bool, float]]:
    """Whether each task succeeded, and its seconds."""
    origin = time.monotonic()

    async def timed(start: float) -> tuple[bool, float]:
        await asyncio.sleep(origin + start - time.monotonic())
        began = time.monotonic()
        return await task(), time.monotonic() - began

    return await asyncio.gather(*map(timed, starts))
