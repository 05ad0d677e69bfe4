// `tenure check` takes two spellings of one type or number for the same, and nothing more.
// RUN: mlir-opt %s -o %t.mlir && tenure check %s %t.mlir
// RUN: sed 's/2.5/2.25/' %t.mlir > %t.other.mlir && not tenure check %s %t.other.mlir
// RUN: sed 's/f32/f64/g' %t.mlir > %t.other.mlir && not tenure check %s %t.other.mlir

func.func @choose(%c: i1, %t: !async.value<f32>) -> (f32) {
  %half = arith.constant 2.5 : f32
  %u = scf.if %c -> !async.value<f32> {
    scf.yield %t : !async.value<f32>
  } else {
    scf.yield %t : !async.value<f32>
  }
  async.runtime.drop_ref %u {count = 1 : i64} : !async.value<f32>
  return %half : f32
}

func.func @nothing() -> () {
  return
}
