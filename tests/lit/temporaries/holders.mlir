// A function with slots is marked, for MLIR's inliner and for LLVM's, whatever attributes it has.
// RUN: %optimised | FileCheck %s
// RUN: tenure %s | mlir-opt --inline | FileCheck %s --check-prefix=INLINED
// RUN: tenure %s | mlir-opt --convert-to-llvm | mlir-translate --mlir-to-llvmir | grep '^attributes.*noinline'
func.func private @unseen()

// CHECK: @plain(%i: index {a.b = {c}}) -> f32 attributes {no_inline, passthrough = ["noinline", "tenure-slots"]} {
func.func @plain(%i: index {a.b = {c}}) -> f32 {
  %a = memref.alloc() : memref<4xf32>
  %y = memref.load %a[%i] : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return %y : f32
}

// CHECK: @with_one{{.*}} attributes {no_inline, passthrough = ["noinline", "tenure-slots"], a.n = 1} {
func.func @with_one(%i: index) -> f32 attributes {a.n = 1} {
  %a = memref.alloc() : memref<4xf32>
  %y = memref.load %a[%i] : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return %y : f32
}

// CHECK: @never_inlined{{.*}} attributes {passthrough = ["noinline", "tenure-slots"], no_inline} {
func.func @never_inlined(%i: index) -> f32 attributes {no_inline} {
  %a = memref.alloc() : memref<4xf32>
  %y = memref.load %a[%i] : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return %y : f32
}

// CHECK-LABEL: @cannot_be_marked
// CHECK-NEXT: memref.alloc()
func.func @cannot_be_marked(%i: index) -> f32 attributes {passthrough = ["alwaysinline"]} {
  %a = memref.alloc() : memref<4xf32>
  %y = memref.load %a[%i] : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return %y : f32
}

// INLINED-LABEL: @may_recurse
// INLINED-NOT: alloca
func.func @may_recurse(%i: index) -> f32 {
  %y = call @plain(%i) : (index) -> f32
  call @unseen() : () -> ()
  return %y : f32
}
