// RUN: %unchanged

// The rounds may run at the same time.
func.func @parallel(%out: memref<8xindex>) {
  scf.forall (%i) in (8) {
    %a = memref.alloc() : memref<index>
    memref.store %i, %a[] : memref<index>
    %same = memref.load %a[] : memref<index>
    memref.store %same, %out[%i] : memref<8xindex>
    memref.dealloc %a : memref<index>
  }
  return
}

func.func @other_memory_space(%x: f32) -> f32 {
  %a = memref.alloc() : memref<f32, 3>
  memref.store %x, %a[] : memref<f32, 3>
  %same = memref.load %a[] : memref<f32, 3>
  return %same : f32
}

// The region may run after the function has returned.
func.func @used_later(%x: f32) {
  %a = memref.alloc() : memref<f32>
  %token = async.execute {
    %same = memref.load %a[] : memref<f32>
    vector.print %same : f32
    async.yield
  }
  return
}

gpu.module @device {
  func.func @helper(%x: f32) -> f32 {
    %a = memref.alloc() : memref<f32>
    memref.store %x, %a[] : memref<f32>
    %same = memref.load %a[] : memref<f32>
    return %same : f32
  }
}
