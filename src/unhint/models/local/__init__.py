"""Models run in this process with transformers. Importing this package does not import torch."""

from unhint.models.local.files import download_size
from unhint.models.local.model import LocalModel

__all__ = ["LocalModel", "download_size"]
