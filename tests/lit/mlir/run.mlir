// RUN: cat %examples/calls.mlir | %run-mlir > %t.expected
// RUN: tenure --check %examples/calls.mlir | %run-mlir | diff %t.expected -
// RUN: %optimised | FileCheck %s
// RUN: %optimised | %run-mlir | FileCheck %s --check-prefix=OUT
// OUT: 42

// A callee that sets a token takes the reference that `create` reserved, and not the caller's.
// CHECK-LABEL: @set(
// CHECK-NEXT: set_available
// CHECK-NEXT: drop_ref
func.func @set(%t: !async.token) {
  async.runtime.set_available %t : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

func.func @take(%t: !async.token) {
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// A count that moves above its value's definition in the text must not bind to the inner %x.
func.func @defined_further_down(%c: i1) {
  cf.br ^define
^choose:
  cf.cond_br %c, ^twice, ^once
^twice:
  scf.if %c {
    %x = arith.constant 1 : i32
  }
  cf.br ^rest
^define:
  %x = async.runtime.create : !async.token
  async.runtime.set_available %x : !async.token
  async.runtime.add_ref %x {count = 1 : i64} : !async.token
  cf.br ^choose
^rest:
  func.call @take(%x) : (!async.token) -> ()
  func.call @take(%x) : (!async.token) -> ()
  return
^once:
  async.runtime.drop_ref %x {count = 1 : i64} : !async.token
  func.call @take(%x) : (!async.token) -> ()
  return
}

// CHECK-LABEL: @main
// CHECK: add_ref
// CHECK-NEXT: call @set(
// CHECK-NEXT: await
// CHECK-NEXT: drop_ref
func.func @main() {
  %t = async.runtime.create : !async.token
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  call @set(%t) : (!async.token) -> ()
  async.runtime.await %t : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  %yes = arith.constant true
  %no = arith.constant false
  call @defined_further_down(%yes) : (i1) -> ()
  call @defined_further_down(%no) : (i1) -> ()
  %done = arith.constant 42 : i32
  vector.print %done : i32
  return
}
