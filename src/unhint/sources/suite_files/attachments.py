"""The images and tools that go with a case's text."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from unhint.core import Fields, Image, Message, as_text
from unhint.errors import InputError
from unhint.prompt.images import image_message
from unhint.prompt.template.render import render_text
from unhint.sources.cells import structure_in
from unhint.sources.chat import is_url, read_tools
from unhint.sources.files import format_of, read_bytes, read_text
from unhint.sources.limits import MAX_IMAGE_BYTES, MAX_SUITE_BYTES
from unhint.sources.names import required
from unhint.sources.suite_files.keys import SuiteKeys
from unhint.sources.suite_files.yaml_text import read_document

TOOL_FILES = (".json", ".yaml", ".yml")
# What both providers take, by how the file begins.
_FORMATS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


def tools_in(file: Path) -> Any:
    if format_of(file) != ".json":
        return read_document(file, "tools").keys["tools"]
    try:
        return json.loads(read_text(file, MAX_SUITE_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON ({error})") from None


class Attachments:
    def __init__(self, keys: SuiteKeys, find: Callable[[str], Path]) -> None:
        """`find` gives the file of that name, if the suite may read it."""
        self._image_fields = keys.images
        self._find = find
        self._urls: dict[str, str] = {}
        tools, self._tools_field = keys.tools, None
        if isinstance(tools, str) and format_of(Path(tools)) in TOOL_FILES:
            tools = tools_in(find(tools))
        elif isinstance(tools, str):
            tools, self._tools_field = None, tools
        self._tools = read_tools(tools)
        self.fields = (*keys.images, *filter(None, [self._tools_field]))

    def added(self, messages: tuple[Message, ...], fields: Fields) -> tuple[Message, ...]:
        """The messages with their images read, and then the case's own images and its tools."""
        if not (self.fields or self._tools or any(each.part for each in messages)):
            return messages
        if self._tools_field:
            tools = read_tools(required(fields, self._tools_field))
        else:
            tools = described_for(self._tools, fields)
        images = (image_message("user", name) for name in self._image_names(fields))
        return *(self._loaded(each) for each in (*messages, *images)), *tools

    def _image_names(self, fields: Fields) -> Iterator[str]:
        for field in self._image_fields:
            value: Any = required(fields, field)
            if isinstance(value, str) and value.lstrip().startswith("["):
                value = structure_in(value) or value
            for name in value if isinstance(value, list) else [value]:
                if not isinstance(name, str | None):
                    raise InputError(f"the field {field!r} must hold an image's file name or URL")
                yield from filter(None, [as_text(name)])

    def _loaded(self, message: Message) -> Message:
        image = message.part
        if not isinstance(image, Image) or is_url(image.url):
            return message
        if image.url not in self._urls:
            self._urls[image.url] = self._read(image.url.removeprefix("file://"))
        return image_message(message.role, self._urls[image.url], image.detail)

    def _read(self, name: str) -> str:
        if url := data_url(read_bytes(path := self._find(name), MAX_IMAGE_BYTES)):
            return url
        raise InputError(f"{path} is no PNG, JPEG, GIF or WebP image")


def data_url(data: bytes) -> str | None:
    for opening, kind in _FORMATS.items():
        if data.startswith(opening) and (kind != "webp" or data[8:12] == b"WEBP"):
            return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return None


def described_for(tools: Iterable[Message], fields: Fields) -> tuple[Message, ...]:
    """A description may be a template."""
    return tuple(
        tool._replace(content=render_text(tool.content, fields))
        if "{{" in tool.content or "{%" in tool.content
        else tool
        for tool in tools
    )
