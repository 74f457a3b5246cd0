"""Where a provider is and which key goes there. Only the flag and the variables decide."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, unquote, urlsplit

from unhint.errors import InputError


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    api: Literal["openai", "anthropic"]
    default_url: str
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    self_hosted: bool = False


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai",
            "openai",
            "https://api.openai.com/v1",
            ("OPENAI_BASE_URL",),
            ("OPENAI_API_KEY",),
        ),
        Provider(
            "anthropic",
            "anthropic",
            "https://api.anthropic.com",
            ("ANTHROPIC_BASE_URL",),
            ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        ),
        Provider(
            "ollama",
            "openai",
            "http://localhost:11434/v1",
            ("OLLAMA_BASE_URL", "OLLAMA_HOST"),
            ("OLLAMA_API_KEY",),
            self_hosted=True,
        ),
        Provider(
            "vllm",
            "openai",
            "http://localhost:8000/v1",
            ("VLLM_BASE_URL",),
            ("VLLM_API_KEY",),
            self_hosted=True,
        ),
    )
}

AZURE = (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com")

_CREDENTIAL_NAME = re.compile(r"key|token|secret|sig|auth|pass|credential|code", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Endpoint:
    provider: Provider
    url: str  # without user, password or query, so it is safe to show
    key: str | None = field(repr=False)
    login: str | None = field(repr=False)  # the URL's user and password, as Basic sends them
    query: tuple[tuple[str, str], ...] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def identity(self) -> str:
        """Stays the same when a credential is rotated, so stored replies are still found."""
        settings = sorted(pair for pair in self.query if not _CREDENTIAL_NAME.search(pair[0]))
        return f"{self.provider.api} {self.url} {settings}"

    def check_key(self) -> None:
        variable = self.provider.key_variables[0]
        if self.key is None:
            if self.url == self.provider.default_url and not self.provider.self_hosted:
                raise InputError(f"Set {variable} to call {self.url}.")
        elif not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{variable} holds a character that no key has. Copy the key again.")


def find_endpoint(provider_name: str, base_url: str | None) -> Endpoint:
    provider = PROVIDERS[provider_name]
    origin, address = ("--base-url", base_url) if base_url else _first_set(provider.url_variables)
    address = (address or provider.default_url).strip()
    if origin == "OLLAMA_HOST" and "://" not in address:
        address = _ollama_url(address)
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", address):
        # The address is not repeated: one that cannot be parsed may still hold a password.
        raise InputError(f"{origin} is not a URL such as http://localhost:8000/v1.")

    path = parts.path.rstrip("/")
    if provider.api == "anthropic":
        path = path.removesuffix("/v1")
    elif provider.self_hosted:
        path = path or "/v1"
    elif (parts.hostname or "").endswith(AZURE):
        path = path or "/openai/v1"
    key = _first_set(provider.key_variables)[1]
    login = None
    if parts.username or parts.password:
        pair = unquote(f"{parts.username}:{parts.password or ''}")
        login = b64encode(pair.encode()).decode()
    query = tuple(parse_qsl(parts.query, keep_blank_values=True))
    as_typed = [pair.partition("=")[::2] for pair in parts.query.split("&")]
    tokens = [
        value
        for name, value in (*query, *as_typed)
        if _CREDENTIAL_NAME.search(name) or len(value) >= 20
    ]
    password = parts.password or parts.username or ""
    return Endpoint(
        provider,
        url=f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}",
        key=key,
        login=login,
        query=query,
        secrets=tuple(filter(None, (key, login, password, unquote(password), *tokens))),
    )


def _ollama_url(address: str) -> str:
    """Ollama's own variable may lack the host, the port, or an IPv6 address's brackets."""
    host, slash, path = address.partition("/")
    if host.count(":") > 1 and "[" not in host:
        host = f"[{host}]"
    elif host.startswith(":"):
        host = f"127.0.0.1{host}"
    port = "" if re.search(r":\d+$", host) else ":11434"
    return f"http://{host}{port}{slash}{path}"


def _first_set(variables: tuple[str, ...]) -> tuple[str | None, str | None]:
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            return variable, value
    return None, None
