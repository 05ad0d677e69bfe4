// RUN: %optimised | mlir-opt | FileCheck %s

// CHECK-LABEL: @two_from_one
// CHECK-NOT: arith.m
// CHECK: async.coro.suspend
// CHECK-DAG: arith.maxsi %arg0, %arg1
// CHECK-DAG: arith.minsi %arg0, %arg1
// CHECK: async.coro.free
func.func @two_from_one(%a: i64, %b: i64) {
  %id = async.coro.id
  %handle = async.coro.begin %id
  %high = arith.maxsi %a, %b : i64
  %low = arith.minsi %a, %b : i64
  %state = async.coro.save %handle
  async.runtime.resume %handle
  async.coro.suspend %state, ^end, ^resume, ^cleanup
^resume:
  vector.print %a : i64
  vector.print %b : i64
  vector.print %high : i64
  vector.print %low : i64
  cf.br ^cleanup
^cleanup:
  async.coro.free %id, %handle
  cf.br ^end
^end:
  async.coro.end %handle
  return
}
