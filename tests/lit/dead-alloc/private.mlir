// RUN: %optimised | FileCheck %s

// CHECK-LABEL: @nested
// CHECK-NEXT: omp.parallel {
// CHECK-NEXT: omp.wsloop private(@r %other -> %kept : !fir.ref<i32>) {
// CHECK-NEXT: fir.store %x to %kept
// CHECK-NEXT: omp.terminator
func.func @nested(%x: i32, %other: !fir.ref<i32>) {
  %a = fir.alloca i32
  omp.parallel private(@r %a -> %b : !fir.ref<i32>) {
    omp.wsloop private(@r %other -> %kept, @r %b -> %c : !fir.ref<i32>, !fir.ref<i32>) {
      fir.store %x to %c : !fir.ref<i32>
      fir.store %x to %kept : !fir.ref<i32>
      omp.terminator
    }
    omp.terminator
  }
  return
}

// CHECK-LABEL: @the_copy_escapes
// CHECK-NEXT: fir.alloca
// CHECK-NEXT: private(
func.func @the_copy_escapes() {
  %a = fir.alloca i32
  omp.parallel private(@r %a -> %b : !fir.ref<i32>) {
    fir.call @unknown(%b) : (!fir.ref<i32>) -> ()
    omp.terminator
  }
  return
}

// CHECK-LABEL: @the_recipe_may_do_anything
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: fir.convert
// CHECK-NEXT: private(
func.func @the_recipe_may_do_anything() {
  %a = memref.alloca() : memref<i32>
  %p = fir.convert %a : (memref<i32>) -> !llvm.ptr
  omp.parallel private(@r %p -> %b : !llvm.ptr) {
    omp.terminator
  }
  return
}
