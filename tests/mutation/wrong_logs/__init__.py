from . import counts, frames, fusion, storage, temporaries
from .cases import CASES

__all__ = ["CASES", "counts", "frames", "fusion", "storage", "temporaries"]
