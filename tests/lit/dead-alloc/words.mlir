// A model's tests look at types and attributes, also behind aliases, and at no other text.
// RUN: %optimised | FileCheck %s

#attributes = #fir.var_attrs<target, asynchronous>
#layout = affine_map<(d0) -> (d0)>
!buffer = memref<4xf32, #layout>
!derived = !fir.type<t{i: i32}>
!array = !fir.array<4x!derived>

// CHECK-LABEL: @words_that_mean_nothing
// CHECK-NEXT: return
func.func @words_that_mean_nothing(%atomic: f32, %i: index) {
  %a = memref.alloc() {note = "atomic", owner = @volatile} : !buffer loc("atomic.py":1:1)
  memref.store %atomic, // not volatile
    %a[%i] : !buffer
  memref.dealloc %a : !buffer loc("volatile"("a.py":2:1))
  %b = fir.alloca i32 {bindc_name = "volatile", uniq_name = "!fir.type<t>"}
  %c = fir.declare %b {uniq_name = "_QFEasynchronous"} : (!fir.ref<i32>) -> !fir.ref<i32>
  return
}

// CHECK-LABEL: @attribute_by_an_alias
// CHECK-NEXT: fir.alloca
func.func @attribute_by_an_alias() {
  %a = fir.alloca i32
  %b = fir.declare %a {fortran_attrs = #attributes, uniq_name = "a"} : (!fir.ref<i32>) -> !fir.ref<i32>
  return
}

// CHECK-LABEL: @types
// CHECK-NEXT: %by_two_aliases =
// CHECK-NEXT: %within_another =
// CHECK-NEXT: %without_a_dot =
// CHECK-NEXT: %quoted_key =
func.func @types(%n: index) {
  %by_two_aliases = fir.alloca !array
  %within_another = fir.alloca !fir.array<?x!fir.type<t{i: i32}>>, %n
  %without_a_dot = fir.alloca !fir<type<t{i: i32}>>
  %quoted_key = memref.alloca() {"volatile"} : memref<f32>
  return
}

// CHECK-LABEL: @an_integer_as_an_address
// CHECK-NEXT: fir.alloca
func.func @an_integer_as_an_address() {
  %a = fir.alloca i32
  %i = fir.convert %a : (!fir.ref<i32>) -> i64
  %p = fir.convert %i : ( i64 )->!fir.ref<i32>
  return
}

// CHECK-LABEL: @not_volatile
// CHECK-NEXT: return
func.func @not_volatile(%from: !llvm.ptr, %n: i64) {
  %a = fir.alloca i64
  %p = fir.convert %a : (!fir.ref<i64>) -> !llvm.ptr
  "llvm.intr.memcpy"(%p, %from, %n) <{isVolatile=false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  return
}

// CHECK-LABEL: @only_said_not_to_be_volatile
// CHECK-COUNT-3: llvm.intr.memcpy
func.func @only_said_not_to_be_volatile(%device: !llvm.ptr, %n: i64) {
  %a = fir.alloca i64
  %p = fir.convert %a : (!fir.ref<i64>) -> !llvm.ptr
  "llvm.intr.memcpy"(%p, %device, %n) <{isVolatile = true}> : (!llvm.ptr, !llvm.ptr, i64) -> () loc("isVolatile = false")
  %b = fir.alloca i64
  %q = fir.convert %b : (!fir.ref<i64>) -> !llvm.ptr
  "llvm.intr.memcpy"(%q, %device, %n) <{isVolatile = true}> {was = "isVolatile = false"} : (!llvm.ptr, !llvm.ptr, i64) -> ()
  %c = fir.alloca i64
  %r = fir.convert %c : (!fir.ref<i64>) -> !llvm.ptr
  "llvm.intr.memcpy"(%r, %device, %n) <{isVolatile = true}> {was = {isVolatile = false}} : (!llvm.ptr, !llvm.ptr, i64) -> ()
  return
}
