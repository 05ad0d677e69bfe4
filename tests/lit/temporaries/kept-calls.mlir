// RUN: %optimised | FileCheck %s
// RUN: tenure %s | mlir-opt --inline | FileCheck %s --check-prefix=INLINED
func.func private @unseen()

func.func @scratch(%x: f32, %i: index) -> (f32, f32) {
  %a = memref.alloc() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<4xf32>)
  %y = memref.load %a[%i] : memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return %x, %y : f32, f32
}

// INLINED-LABEL: @may_recurse
// INLINED-NOT: alloca
// CHECK-LABEL: @may_recurse
func.func @may_recurse(%x: f32, %i: index) {
  // CHECK: %a:2 = call @scratch(%x, %i) {no_inline} :
  %a:2 = call @scratch(%x, %i) : (f32, index) -> (f32, f32)
  // CHECK: @scratch(%x, %i) {no_inline, n = 1 : i32} :
  %b:2 = func.call @scratch(%x, %i) {n = 1 : i32} : (f32, index) -> (f32, f32)
  // CHECK: @scratch(%x, %i) {no_inline} :
  %c:2 = call @scratch(%x, %i) {} : (f32, index) -> (f32, f32)
  // CHECK: @scratch(%x, %i) {no_inline} :
  %d:2 = call @scratch(%x, %i) {no_inline} : (f32, index) -> (f32, f32)
  // CHECK: <{no_inline, callee = @scratch}> :
  %e:2 = "func.call"(%x, %i) <{callee = @scratch}> : (f32, index) -> (f32, f32)
  call @unseen() : () -> ()
  return
}
