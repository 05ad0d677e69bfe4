// RUN: tenure --check --strip-comments %s -o %t 2>&1 | count 0
// RUN: FileCheck %s --implicit-check-not=_ref < %t
// RUN: cat %t | %run-mlir | FileCheck %s --check-prefix=OUT
// OUT: 42

// RUN: tenure --diff %s | not grep '^-}'

// The mark is also read from the generic form.
// RUN: mlir-opt --mlir-print-op-generic %t -o %t.generic
// RUN: tenure --check %t.generic | diff %t.generic -
// RUN: tenure check %s %t.generic

// CHECK-LABEL: func.func private @get.borrowing(%n: i32, %v: !async.value<i32> {tenure.borrowed})
// CHECK-LABEL: func.func @get(%a0: i32, %a1: !async.value<i32>) -> (i32, i32) {
// CHECK-NEXT:    %r:2 = func.call @get.borrowing(%a0, %a1) : (i32, !async.value<i32>) -> (i32, i32)
// CHECK-NEXT:    async.runtime.drop_ref %a1
// CHECK-NEXT:    return %r#0, %r#1 : i32, i32
func.func @get(%n: i32, %v: !async.value<i32>) -> (i32, i32) {
  async.runtime.await %v : !async.value<i32>
  %x = async.runtime.load %v : <i32>
  async.runtime.drop_ref %v {count = 1 : i64} : !async.value<i32>
  return %x, %n : i32, i32
}

// CHECK-LABEL: func.func @has_attributes(
// CHECK-NEXT:    drop_ref
func.func @has_attributes(%v: !async.value<i32>) attributes {llvm.emit_c_interface} {
  async.runtime.drop_ref %v {count = 1 : i64} : !async.value<i32>
  return
}

// A group may be lent already.
// CHECK-LABEL: func.func @takes_group(
// CHECK-NEXT:    drop_ref
func.func @takes_group(%g: !async.group) {
  async.runtime.drop_ref %g {count = 1 : i64} : !async.group
  return
}

// CHECK-LABEL: func.func @main(
// CHECK-COUNT-2: call @get.borrowing(
func.func @main() {
  %half = arith.constant 21 : i32
  %one = arith.constant 1 : index
  %v = async.runtime.create : !async.value<i32>
  async.runtime.store %half, %v : <i32>
  async.runtime.set_available %v : !async.value<i32>
  async.runtime.add_ref %v {count = 2 : i64} : !async.value<i32>
  %a:2 = call @get(%half, %v) : (i32, !async.value<i32>) -> (i32, i32)
  %b:2 = call @get(%half, %v) : (i32, !async.value<i32>) -> (i32, i32)
  call @has_attributes(%v) : (!async.value<i32>) -> ()
  %g = async.runtime.create_group %one : !async.group
  call @takes_group(%g) : (!async.group) -> ()
  %sum = arith.addi %a#0, %b#0 : i32
  vector.print %sum : i32
  return
}
