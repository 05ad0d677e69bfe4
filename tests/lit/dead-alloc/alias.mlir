// RUN: %optimised | FileCheck %s

// CHECK: func.func
// CHECK-NEXT: fir.load
// CHECK-NEXT: return
!device = !fir.ref<i32, volatile>
func.func @volatile_by_an_alias(%p: !device) {
  %a = fir.alloca i32
  %x = fir.load %p : !device
  fir.store %x to %a : !fir.ref<i32>
  return
}
