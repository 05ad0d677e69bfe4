from . import counts, frames, fusion, lending, storage, temporaries
from .cases import CASES

__all__ = ["CASES", "counts", "frames", "fusion", "lending", "storage", "temporaries"]
