// MLIR's inliner would leave the slot in the loop, where each round takes more stack.
// RUN: %optimised | FileCheck %s
// RUN: tenure %s | mlir-opt --inline | %run-mlir | FileCheck %s --check-prefix=RESULT
// RESULT: 2

// CHECK-LABEL: @scratch
// CHECK: memref.alloca
func.func private @scratch(%x: f32, %i: index) -> f32 {
  %a = memref.alloc() : memref<64xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<64xf32>)
  %y = memref.load %a[%i] : memref<64xf32>
  memref.dealloc %a : memref<64xf32>
  return %y : f32
}

func.func private @between(%x: f32, %i: index) -> f32 {
  %y = call @scratch(%x, %i) : (f32, index) -> f32
  return %y : f32
}

func.func private @in_blocks(%x: f32, %n: index) -> f32 {
  %c1 = arith.constant 1 : index
  cf.br ^loop(%c1 : index)
^loop(%i: index):
  %y = call @between(%x, %c1) : (f32, index) -> f32
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %next, %n : index
  cf.cond_br %more, ^loop(%next : index), ^done
^done:
  return %y : f32
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %n = arith.constant 100000 : index
  %two = arith.constant 2.0 : f32
  %first = call @in_blocks(%two, %n) : (f32, index) -> f32
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%x = %first) -> f32 {
    %y = func.call @between(%x, %c1) : (f32, index) -> f32
    scf.yield %y : f32
  }
  vector.print %last : f32
  return
}
