// RUN: %optimised | mlir-opt | FileCheck %s --implicit-check-not=_ref

func.func private @take(!async.token)

// CHECK-LABEL: @around_a_borrow
// CHECK-NEXT: await
// CHECK-NEXT: drop_ref %arg0 {count = 1
func.func @around_a_borrow(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  async.runtime.await %t : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// CHECK-LABEL: @the_last_use_takes_it
// CHECK-NEXT: add_ref %arg0 {count = 1
// CHECK-NEXT: call @take
// CHECK-NEXT: call @take
// CHECK-NEXT: return
func.func @the_last_use_takes_it(%t: !async.token) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  func.call @take(%t) : (!async.token) -> ()
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  func.call @take(%t) : (!async.token) -> ()
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// CHECK-LABEL: @unequal_counts
// CHECK-NEXT: await
// CHECK-NEXT: drop_ref %arg0 {count = 1
func.func @unequal_counts(%t: !async.token) {
  async.runtime.add_ref %t {count = 2 : i64} : !async.token
  async.runtime.await %t : !async.token
  async.runtime.drop_ref %t {count = 3 : i64} : !async.token
  return
}

// CHECK-LABEL: @across_blocks
// CHECK: drop_ref %arg0 {count = 1
// CHECK-NEXT: return
func.func @across_blocks(%t: !async.token, %c: i1) {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  cf.cond_br %c, ^left, ^right
^left:
  async.runtime.await %t : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  cf.br ^end
^right:
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  cf.br ^end
^end:
  async.runtime.await %t : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// CHECK-LABEL: @in_a_loop
// CHECK-NEXT: scf.for
// CHECK-NEXT: await
// CHECK-NEXT: }
// CHECK-NEXT: drop_ref
func.func @in_a_loop(%t: !async.token, %n: index) {
  scf.for %i = %n to %n step %n {
    async.runtime.add_ref %t {count = 1 : i64} : !async.token
    async.runtime.await %t : !async.token
    async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  }
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  return
}

// CHECK-LABEL: @generic_form
// CHECK-NEXT: call @take
// CHECK-NEXT: return
"func.func"() <{function_type = (!async.token) -> (), sym_name = "generic_form"}> ({
^bb0(%t: !async.token):
  "async.runtime.add_ref"(%t) <{count = 1 : i64}> : (!async.token) -> ()
  "func.call"(%t) <{callee = @take}> : (!async.token) -> ()
  "async.runtime.drop_ref"(%t) <{count = 1 : i64}> : (!async.token) -> ()
  "func.return"() : () -> ()
}) : () -> ()
