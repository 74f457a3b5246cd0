"""The HTTP session to one server: its proxy, its certificates, and what a broken one means."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from yarl import URL

from unhint.calling.providers.failures import Cause, Failure
from unhint.errors import InputError

IDLE_CONNECTION = 5.0
PROBE_EVERY = 60

_LOGIN = re.compile(r"//[^/\s]*@")
_SOCKS = ("socks", "socks4", "socks4a", "socks5", "socks5h")


class Network:
    def __init__(self, url: str) -> None:
        variable, self._proxy = _proxy_for(url)
        self.via = f" (through the proxy in {variable})" if self._proxy else ""
        encrypted = any(str(each).startswith("https:") for each in (url, self._proxy))
        # The certificates that the SDKs trust, SSL_CERT_FILE included. They are slow to load.
        self._certificates = httpx2.create_ssl_context() if encrypted else True
        self._no_connection: tuple[type[Exception], ...] = (
            aiohttp.ClientConnectorError,
            aiohttp.ConnectionTimeoutError,
            aiohttp.ClientHttpProxyError,
        )

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        """Opened at its first use, which must be on the event loop."""
        pool: dict[str, Any] = {
            "limit": 0,  # the caller keeps the limit on concurrency
            "keepalive_timeout": IDLE_CONNECTION,
            "ssl": self._certificates,
        }
        proxy = self._proxy
        if proxy and proxy.scheme in _SOCKS:
            import aiohttp_socks as socks

            self._no_connection += (
                socks.ProxyConnectionError,
                socks.ProxyTimeoutError,
                socks.ProxyError,
            )
            tunnel = socks.ProxyConnector(
                proxy.host or "",
                proxy.port or 1080,
                socks.ProxyType.SOCKS4 if "4" in proxy.scheme else socks.ProxyType.SOCKS5,
                proxy.user,
                proxy.password,
                rdns=proxy.scheme != "socks4",
                **pool,
            )
            return aiohttp.ClientSession(connector=tunnel)
        connector = aiohttp.TCPConnector(socket_factory=_probed_socket, **pool)
        return aiohttp.ClientSession(connector=connector, proxy=proxy)

    async def close(self) -> None:
        if "session" in vars(self):
            await self.session.close()

    @contextmanager
    def as_failure(self) -> Iterator[None]:
        try:
            yield
        except self._no_connection as error:
            raise Failure(Cause.UNREACHABLE, self._described(error)) from None
        except (aiohttp.ClientError, OSError, EOFError) as error:
            broke = f"the connection broke: {self._described(error)}"
            raise Failure(Cause.TRANSIENT, broke) from None

    def _described(self, error: Exception) -> str:
        # It may quote the proxy's address in full.
        return _LOGIN.sub("//", str(error)) + self.via


def _proxy_for(url: str) -> tuple[str, URL | None]:
    """The variable that names this address's proxy, and that proxy."""
    server, proxies = urlsplit(url), getproxies()
    kind = server.scheme if server.scheme in proxies else "all"
    variable, address = f"{kind.upper()}_PROXY", proxies.get(kind, "").strip()
    if not address or proxy_bypass(server.netloc) or proxy_bypass(server.hostname or ""):
        return variable, None
    with suppress(ValueError):
        proxy = URL(address if "://" in address else f"http://{address}")
        if proxy.host and proxy.scheme in ("http", "https", *_SOCKS):
            return variable, proxy
    raise InputError(
        f"{variable} is not a proxy's address, such as http://HOST:3128 or socks5://HOST:1080."
    )


def _probed_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    """Probes keep a router from dropping a long, silent call, and show when the server is gone."""
    probed = socket.socket(*address[:3])
    probed.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # each system has some
        with suppress(AttributeError, OSError):
            probed.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), PROBE_EVERY)
    return probed
