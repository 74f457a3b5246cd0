"""Models run in this process with transformers. Importing this package does not import torch."""

from unhint.calling.local.files import download_size
from unhint.calling.local.model import LocalModel

__all__ = ["LocalModel", "download_size"]
