"""Serve httpx clients in process."""

import anyio.lowlevel
import httpx

from .clock import sleep_blocking
from .gateway import Gateway, Reply, Request


class Transport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        reply = self._answer(request, request.read())
        sleep_blocking(self._gateway.clock, self._gateway.latency)
        return _response(request, reply)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        await anyio.lowlevel.checkpoint()
        reply = self._answer(request, await request.aread())
        # The wait comes last: a client that gives up has still had its write saved.
        if self._gateway.latency:
            await self._gateway.clock.sleep(self._gateway.latency)
        return _response(request, reply)

    def _answer(self, request: httpx.Request, content: bytes) -> Reply | None:
        return self._gateway.answer(Request(request.method, request.url.raw_path.decode(), request.headers, content))


def _response(request: httpx.Request, reply: Reply | None) -> httpx.Response:
    if reply is None:
        raise httpx.RemoteProtocolError("Server disconnected without sending a response.", request=request)
    headers = {**reply.headers, "Content-Length": str(len(reply.content))}
    return httpx.Response(reply.status, headers=headers, stream=httpx.ByteStream(reply.content))
