// RUN: tenure --split-input-file --async-runtime-ref-counting-opt %s | FileCheck %s

// CHECK: func.func @same_name
// CHECK-NEXT: return
func.func @same_name(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// -----

// CHECK: func.func @same_name
// CHECK-NEXT: add_ref
func.func @same_name(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  return
}
