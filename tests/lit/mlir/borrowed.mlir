// Stored IR may mark a parameter as borrowed: its caller keeps the reference, whatever its type says.
// RUN: %unchanged
// RUN: cat %s | %run-mlir | FileCheck %s
// CHECK: 42

// The mark is also read from the generic form.
// RUN: mlir-opt --mlir-print-op-generic %s -o %t.generic
// RUN: tenure --check %t.generic | diff %t.generic -
// RUN: tenure check %s %t.generic

// Without the mark, the first call seems to take the reference that the second needs.
// RUN: tenure check %s 2>&1 | count 0
// RUN: sed 's/ {tenure.borrowed}//' %s | not tenure check -

// RUN: not tenure --passes=refcount,borrow %s 2>&1 | FileCheck %s --check-prefix=GONE
// GONE: the pass 'borrow' is gone: leave it out, as CHANGELOG.md explains


func.func private @get.borrowing(%n: i32, %v: !async.value<i32> {tenure.borrowed}) -> (i32, i32) {
  async.runtime.await %v : !async.value<i32>
  %x = async.runtime.load %v : <i32>
  return %x, %n : i32, i32
}

func.func @get(%a0: i32, %a1: !async.value<i32>) -> (i32, i32) {
  %r:2 = func.call @get.borrowing(%a0, %a1) : (i32, !async.value<i32>) -> (i32, i32)
  async.runtime.drop_ref %a1 {count = 1 : i64} : !async.value<i32>
  return %r#0, %r#1 : i32, i32
}

func.func @main() {
  %half = arith.constant 21 : i32
  %v = async.runtime.create : !async.value<i32>
  async.runtime.store %half, %v : <i32>
  async.runtime.set_available %v : !async.value<i32>
  %a:2 = call @get.borrowing(%half, %v) : (i32, !async.value<i32>) -> (i32, i32)
  %b:2 = call @get(%half, %v) : (i32, !async.value<i32>) -> (i32, i32)
  %sum = arith.addi %a#0, %b#0 : i32
  vector.print %sum : i32
  return
}
