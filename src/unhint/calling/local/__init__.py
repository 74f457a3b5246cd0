"""Models run in this process with transformers. Importing this package does not import torch."""

from unhint.calling.local.model import LocalModel

__all__ = ["LocalModel"]
