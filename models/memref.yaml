version: 2
name: memref
format: mlir
summary: MLIR's buffers, and the dialects that load from and store to them

kernels: acc.compute_region
storage-unless: {attribute: [volatile*, atomic*]}

stack:
  leaf-operations: [memref.* linalg.* vector.* affine.* index.* complex.* scf.* bufferization.clone]
  touching-operations:
    - linalg.generic linalg.map linalg.reduce linalg.transpose linalg.broadcast linalg.elementwise
    - linalg.matmul* linalg.batch_* linalg.matvec linalg.vecmat linalg.dot linalg.contract
    - linalg.conv_* linalg.depthwise_conv_* linalg.pooling_* linalg.add linalg.sub linalg.mul
    - linalg.div linalg.max linalg.min linalg.exp linalg.log linalg.abs linalg.negf linalg.sqrt

operations:
  memref.alloc: {role: pure, allocates: heap, block: {align: 16}}
  memref.alloca: {role: pure, allocates: stack}
  memref.dealloc: {effects: use, storage: free}
  ? memref.cast memref.subview memref.view memref.reinterpret_cast memref.expand_shape
    memref.collapse_shape memref.transpose memref.memory_space_cast
  : {role: pure, storage: [view, none]}
  memref.assume_alignment: {effects: use, storage: view}
  linalg.index: pure
  memref.dim memref.rank: {role: pure, storage: touch}
  memref.get_global affine.apply affine.min affine.max math.*: pure
  memref.load affine.load vector.load vector.transfer_read:
    {effects: use, storage: [read, none], storage-unless: {attribute: alignment}}
  ? memref.store affine.store vector.store vector.transfer_write linalg.fill
  : {effects: use, storage: [stored, write, none], storage-unless: {attribute: alignment}}
  memref.copy linalg.copy: {effects: use, storage: [source, write]}
  vector.print: {effects: release}

  affine.for: for
  affine.if: choice
  affine.yield: yield

  llvm.intr.memcpy llvm.intr.memmove:
    {effects: use, storage: [write, source, none], storage-if: {attribute: isVolatile = false}}
  llvm.intr.memset:
    {effects: use, storage: [write, none], storage-if: {attribute: isVolatile = false}}
