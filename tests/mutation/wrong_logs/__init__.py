from . import counts, frames, storage, temporaries
from .cases import CASES

__all__ = ["CASES", "counts", "frames", "storage", "temporaries"]
