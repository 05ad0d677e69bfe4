// Only an attribute can say that another body may replace a function's.
// RUN: %optimised | FileCheck %s

func.func private @linkage(%linkage: i32) attributes {note = "linkage"} {
  return
} loc("linkage.py":1:1)
func.func private @weak(%i: i32) attributes {llvm.linkage = #llvm.linkage<weak>} {
  return
}

// CHECK-LABEL: @calls_linkage
// CHECK-NEXT: async.runtime.load
// CHECK-NEXT: call @linkage
func.func @calls_linkage(%i: i32, %v: !async.value<!async.token>) {
  %t = async.runtime.load %v : !async.value<!async.token>
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  call @linkage(%i) : (i32) -> ()
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// CHECK-LABEL: @calls_weak
// CHECK-NEXT: async.runtime.load
// CHECK-NEXT: add_ref
func.func @calls_weak(%i: i32, %v: !async.value<!async.token>) {
  %t = async.runtime.load %v : !async.value<!async.token>
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  call @weak(%i) : (i32) -> ()
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}
