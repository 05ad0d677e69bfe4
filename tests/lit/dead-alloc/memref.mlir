// RUN: %optimised | mlir-opt | FileCheck %s
// RUN: cat %s | %run-mlir > %t
// RUN: %optimised | %run-mlir | diff %t -

// CHECK-LABEL: @only_written
// CHECK-NEXT: return
func.func @only_written(%n: index, %x: f32) {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<?xf32>)
  scf.for %i = %0 to %n step %1 {
    %old = memref.load %a[%i] : memref<?xf32>
    %new = arith.addf %old, %x : f32
    memref.store %new, %a[%i] : memref<?xf32>
  }
  memref.dealloc %a : memref<?xf32>
  return
}

// CHECK-LABEL: @feeds_only_dead_storage
// CHECK-NEXT: return
func.func @feeds_only_dead_storage(%x: f32) {
  %volatile_in_name = memref.alloca() : memref<f32>
  %b = memref.alloc() : memref<f32>
  memref.store %x, %volatile_in_name[] : memref<f32>
  memref.copy %volatile_in_name, %b : memref<f32> to memref<f32>
  memref.dealloc %b : memref<f32>
  return
}

// CHECK-LABEL: @read_through_a_view
// CHECK-NEXT: memref.alloca
// CHECK: memref.store
func.func @read_through_a_view(%i: index, %x: f32) -> f32 {
  %a = memref.alloca() : memref<4xf32>
  %view = memref.cast %a : memref<4xf32> to memref<?xf32>
  memref.store %x, %a[%i] : memref<4xf32>
  %y = memref.load %view[%i] : memref<?xf32>
  return %y : f32
}

func.func @main() {
  %n = arith.constant 3 : index
  %x = arith.constant 2.5 : f32
  call @only_written(%n, %x) : (index, f32) -> ()
  call @feeds_only_dead_storage(%x) : (f32) -> ()
  %y = call @read_through_a_view(%n, %x) : (index, f32) -> f32
  vector.print %y : f32
  return
}
