"""TLS servers and proxies on loopback. A proxy tunnels only to loopback, whatever name it is asked for."""

import asyncio
import base64
import json
from contextlib import suppress

USER, PASSWORD = "ada", "s3cret-word"


def notion(emulator):
    """Answers one request on each connection, from the emulator."""

    async def handle(reader, writer):
        start, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
        content = await reader.readexactly(int(headers.get("content-length", 0)))
        method, path, _ = start.split()
        reply = await emulator.client().request(method, f"http://127.0.0.1{path}", headers=headers, content=content)
        body = json.dumps(reply.json()).encode()
        head = f"HTTP/1.1 {reply.status_code} OK\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        writer.write(head.encode() + body)

    return handle


def http_proxy(status=200):
    async def handle(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        answer = status if base64.b64encode(f"{USER}:{PASSWORD}".encode()) in head else 407
        writer.write(f"HTTP/1.1 {answer} Said to {USER}:{PASSWORD}\r\nContent-Length: 0\r\n\r\n".encode())
        if answer == 200:
            await _tunnel(reader, writer, int(head.split()[1].rpartition(b":")[2]))

    return handle


def socks_proxy(reply_code=0):
    async def handle(reader, writer):
        offered = await reader.read(100)
        writer.write(b"\x05\x02")  # it wants a name and a password
        if offered[2:] != b"\x02":
            return
        is_known = (await reader.read(100)).endswith(PASSWORD.encode())
        writer.write(b"\x01\x00" if is_known else b"\x01\x01")
        if not is_known:
            return
        port = int.from_bytes((await reader.read(300))[-2:])
        writer.write(bytes([5, reply_code, 0, 1, 127, 0, 0, 1, 0, 0]))
        if reply_code == 0:
            await _tunnel(reader, writer, port)

    return handle


async def hanging_up(reader, writer):
    await reader.read(4096)


async def silent(reader, writer):
    await reader.read()


async def not_tls(reader, writer):
    await reader.read(4096)
    writer.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")


async def _tunnel(reader, writer, port):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
    await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()
