// The size of a buffer must stay an affine symbol wherever it may bound an affine loop.
// RUN: tenure --check --strip-comments --passes=temporaries %s | FileCheck %s
// RUN: tenure --passes=temporaries %s | mlir-opt --convert-linalg-to-affine-loops -o /dev/null

// CHECK-LABEL: @dynamic_dim
// CHECK-NOT: alloca
func.func @dynamic_dim(%n: index, %one: f32, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  scf.for %round = %c0 to %n step %n {
    %a = memref.alloc(%n) : memref<?xf32>
    %size = memref.dim %a, %c0 : memref<?xf32>
    affine.for %i = 0 to %size {
      affine.store %one, %a[%i] : memref<?xf32>
    }
    memref.copy %a, %out : memref<?xf32> to memref<?xf32>
    memref.dealloc %a : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @constant_dim_of_a_cast
// CHECK-NOT: alloca
func.func @constant_dim_of_a_cast(%n: index, %one: f32, %out: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  affine.for %round = 0 to %n {
    %a = memref.alloc() : memref<8xf32>
    %cast = memref.cast %a : memref<8xf32> to memref<?xf32>
    %size = memref.dim %cast, %c0 : memref<?xf32>
    affine.for %i = 0 to %size {
      affine.store %one, %a[%i] : memref<8xf32>
    }
    memref.copy %a, %out : memref<8xf32> to memref<8xf32>
    memref.dealloc %a : memref<8xf32>
  }
  return
}

// Only the buffer in the loop that has a dynamic size stays.
// CHECK-LABEL: @linalg
// CHECK-COUNT-2: memref.alloca
// CHECK-NOT: memref.alloca
// CHECK: scf.for
// CHECK-NEXT: %inner = memref.alloc(%n)
func.func @linalg(%n: index, %one: f32, %out: memref<?xf32>, %fixed: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %outer = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%one : f32) outs(%outer : memref<?xf32>)
  scf.for %round = %c0 to %n step %n {
    %inner = memref.alloc(%n) : memref<?xf32>
    linalg.add ins(%outer, %out : memref<?xf32>, memref<?xf32>) outs(%inner : memref<?xf32>)
    linalg.add ins(%inner, %inner : memref<?xf32>, memref<?xf32>) outs(%out : memref<?xf32>)
    memref.dealloc %inner : memref<?xf32>
    %constant = memref.alloc() : memref<8xf32>
    linalg.fill ins(%one : f32) outs(%constant : memref<8xf32>)
    memref.copy %constant, %fixed : memref<8xf32> to memref<8xf32>
    memref.dealloc %constant : memref<8xf32>
  }
  memref.dealloc %outer : memref<?xf32>
  return
}
