// RUN: tenure --check --acc-erase-unused-kernel-allocations %s | FileCheck %s

// CHECK-LABEL: @kernel
// CHECK-NEXT: %outside = memref.alloca
// CHECK-NEXT: acc.compute_region
// CHECK-NEXT: %written = fir.alloca
// CHECK-NEXT: fir.store
// CHECK-NEXT: acc.yield
func.func @kernel(%x: f32) {
  %outside = memref.alloca() : memref<f32>
  acc.compute_region ins(%y = %x) : (f32) {
    %unused = fir.allocmem f32
    %view = fir.convert %unused : (!fir.heap<f32>) -> !fir.ref<f32>
    %named = fir.declare %view {uniq_name = "unused"} : (!fir.ref<f32>) -> !fir.ref<f32>
    fir.freemem %unused : !fir.heap<f32>
    %written = fir.alloca f32
    fir.store %y to %written : !fir.ref<f32>
    acc.yield
  } {origin = "acc.parallel"}
  return
}
