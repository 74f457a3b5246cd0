"""Images go into files beside the new suite: in its cases they would pass the size limits."""

import base64
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from unhint.authoring.repairing.rows import with_texts
from unhint.core import Fields, Image
from unhint.sources.suite import Case
from unhint.sources.suite_files.attachments import data_url


def with_image_files(case: Case, chat: str | None, folder: Path) -> Fields:
    """The case's row. `chat` is its field of ready messages."""
    parts = (message.part for message in case.request.messages)
    urls = {part.url for part in parts if isinstance(part, Image) and part.url.startswith("data:")}
    if not (urls and chat and isinstance(case.fields.get(chat), list)):
        return case.fields
    turns = with_texts(
        case.fields[chat], lambda text: _filed(text, folder) if text in urls else text
    )
    return {**case.fields, chat: turns}


def _filed(url: str, folder: Path) -> str:
    """The file's name, or the URL where reading a file would give another."""
    header, _, encoded = url.partition(";base64,")
    with suppress(ValueError):
        if data_url(data := base64.b64decode(encoded)) == url:
            name = f"images/{sha256(data).hexdigest()[:16]}.{header.rpartition('/')[2]}"
            (folder / "images").mkdir(exist_ok=True)
            (folder / name).write_bytes(data)
            return name
    return url
