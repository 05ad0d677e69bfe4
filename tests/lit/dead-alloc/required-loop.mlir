// An operation that no model describes may need the loops in it, so they stay, empty.
// RUN: tenure --check %s | mlir-opt | FileCheck %s

// CHECK-LABEL: func @nest
// CHECK-NOT: memref.alloca
// CHECK: acc.loop
// CHECK-NEXT: scf.for
// CHECK-NEXT: scf.for
// CHECK-NEXT: }
func.func @nest(%n: index, %one: index, %v: f32) {
  %m = memref.alloca(%n) : memref<?xf32>
  acc.loop {
    scf.for %i = %one to %n step %one {
      scf.for %j = %one to %n step %one {
        memref.store %v, %m[%j] : memref<?xf32>
      }
    }
    acc.yield
  } attributes {collapse = [2], collapseDeviceType = [#acc.device_type<none>], independent = [#acc.device_type<none>]}
  return
}
