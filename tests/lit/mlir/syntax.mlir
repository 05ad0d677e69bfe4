// RUN: tenure --passes=verify %s | diff %s -
// Renaming keeps the meaning only if each use was linked to its definition.
// RUN: mlir-opt --allow-unregistered-dialect %s > %t
// RUN: tenure --passes=rename %s | mlir-opt --allow-unregistered-dialect | diff %t -
// RUN: tenure --passes=rename --strip-comments %s | FileCheck %s --implicit-check-not=%%old

!pair = tuple<i32, i32>
#map = affine_map<(d0) -> (d0 + 1)>
#here = loc("a.py":1:2)

// CHECK: func.func @"größe }"(%tn{{[0-9]+}}: i32 loc(#here)
func.func @"größe }"(%old: i32 loc(#here), %old.n: index) -> i32 attributes {note = "%0 { //"} {
  %old_group:2 = "any.two"(%old) : (i32) -> (i32, !pair)  %old_sum = arith.addi %old_group#0, %old : i32
  %old_loop = scf.for %old_i = %old.n to %old.n step %old.n
      iter_args(%old_carried = %old_sum) -> (i32) {
    %old_twice = arith.addi %old_carried,
                            %old_carried : i32
    scf.yield %old_twice : i32
  }
  %old_w = scf.while (%old_a = %old_loop) : (i32) -> i32 {
    %old_twice = arith.cmpi slt, %old_a, %old : i32
    scf.condition(%old_twice) %old_a : i32
  } do {
  ^old(%old_a: i32):
    scf.yield %old_a : i32
  }
  affine.parallel (%old_i, %old_j) = (0, 0) to (4, 4) {
    %old_k = affine.apply #map(%old_j)
  }
  cf.br ^later
^earlier:
  return %old_forward : i32 loc(#here)
^later:
  %old_forward = arith.muli %old_w, %old_w {blob = dense_resource<bytes> : tensor<1xi8>} : i32
  cf.br ^earlier
}

{-#
  dialect_resources: {builtin: {bytes: "0x0100000001"}}
#-}
