"""An image stands in a prompt as a short name, which is edited and proven as any text is."""

import hashlib
from weakref import WeakValueDictionary

from unhint.core import Image, Message

# One copy of each image, however many cases show it. A swap finds the image here by its name.
_BY_NAME: WeakValueDictionary[str, Image] = WeakValueDictionary()


def image_message(role: str, url: str, detail: str | None = None) -> Message:
    digest = hashlib.sha256(f"{detail} {url}".encode(errors="surrogatepass")).hexdigest()
    name = f"[image {digest[:16]}]"
    return Message(role, name, _BY_NAME.setdefault(name, Image(url, detail)))


def image_named(name: str) -> Image | None:
    return _BY_NAME.get(name)


GREY = image_message(
    "user",
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAAAAACPAi4CAAAAKUlEQVR42u3MQREAAAwC"
    "IKMb3RD77SAA6VEEAoFAIBAIBAKBQCAQfA8G320AeXC6efoAAAAASUVORK5CYII=",
)
"""64 by 64 pixels of nothing: an image's placebo."""
