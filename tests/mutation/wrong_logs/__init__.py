from . import borrows, counts, frames, storage, temporaries
from .cases import CASES

__all__ = ["CASES", "borrows", "counts", "frames", "storage", "temporaries"]
