// RUN: tenure --check --strip-comments --passes=dead-alloc,copies %s 2>&1 | mlir-opt | FileCheck %s
// RUN: cat %s | %run-mlir > %t.expected
// RUN: tenure %s | %run-mlir | diff %t.expected -
#each = affine_map<(k) -> (k)>

// CHECK-LABEL: func @built_in_place
// CHECK-NOT: memref.alloc
// CHECK-NOT: memref.copy
// CHECK: return
func.func @built_in_place(%out: memref<5000xindex>) {
  %t = memref.alloc() {alignment = 64 : i64} : memref<5000xindex>
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%t : memref<5000xindex>) {
  ^bb0(%old: index):
    %k = linalg.index 0 : index
    linalg.yield %k : index
  }
  memref.copy %t, %out : memref<5000xindex> to memref<5000xindex>
  memref.dealloc %t : memref<5000xindex>
  return
}

// CHECK-LABEL: func @never_written
// CHECK-NOT: memref.alloc
// CHECK: affine.load %arg0
func.func @never_written(%in: memref<5000xindex>) -> index {
  %t = memref.alloc() : memref<5000xindex>
  memref.copy %in, %t : memref<5000xindex> to memref<5000xindex>
  %x = affine.load %t[7] : memref<5000xindex>
  affine.store %x, %in[8] : memref<5000xindex>
  memref.dealloc %t : memref<5000xindex>
  return %x : index
}

// CHECK-LABEL: func @unread_output
// CHECK-NEXT: return
func.func @unread_output(%in: memref<5000xindex>) {
  %t = memref.alloc() : memref<5000xindex>
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%in : memref<5000xindex>) outs(%t : memref<5000xindex>) {
  ^bb0(%x: index, %old: index):
    %sum = arith.addi %x, %x : index
    linalg.yield %sum : index
  }
  memref.dealloc %t : memref<5000xindex>
  return
}

// CHECK-LABEL: func @prints
// CHECK: linalg.generic
func.func @prints(%seed: index) {
  %t = memref.alloc() : memref<2xindex>
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%t : memref<2xindex>) {
  ^bb0(%old: index):
    vector.print %seed : index
    linalg.yield %seed : index
  }
  memref.dealloc %t : memref<2xindex>
  return
}

// The two may be one buffer.
// CHECK-LABEL: func @reverse
// CHECK: memref.copy
func.func @reverse(%in: memref<5000xindex>, %out: memref<5000xindex>) {
  %t = memref.alloc() : memref<5000xindex>
  affine.for %k = 0 to 5000 {
    %x = affine.load %in[4999 - %k] : memref<5000xindex>
    affine.store %x, %t[%k] : memref<5000xindex>
  }
  memref.copy %t, %out : memref<5000xindex> to memref<5000xindex>
  memref.dealloc %t : memref<5000xindex>
  return
}

// CHECK-LABEL: func @source_changes
// CHECK: memref.copy
func.func @source_changes(%in: memref<5000xindex>, %out: memref<5000xindex>) {
  %t = memref.alloc() : memref<5000xindex>
  memref.copy %in, %t : memref<5000xindex> to memref<5000xindex>
  affine.for %k = 0 to 5000 {
    %x = affine.load %t[4999 - %k] : memref<5000xindex>
    affine.store %x, %out[%k] : memref<5000xindex>
  }
  memref.dealloc %t : memref<5000xindex>
  return
}

// CHECK-LABEL: func @callee_sees_the_destination
// CHECK: memref.copy
func.func @callee_sees_the_destination(%x: index, %out: memref<5000xindex>) {
  %t = memref.alloc() : memref<5000xindex>
  linalg.fill ins(%x : index) outs(%t : memref<5000xindex>)
  call @show(%out) : (memref<5000xindex>) -> ()
  memref.copy %t, %out : memref<5000xindex> to memref<5000xindex>
  memref.dealloc %t : memref<5000xindex>
  return
}

// CHECK-LABEL: func @written_afterwards
// CHECK: memref.copy
func.func @written_afterwards(%in: memref<5000xindex>, %x: index) -> index {
  %t = memref.alloc() : memref<5000xindex>
  memref.copy %in, %t : memref<5000xindex> to memref<5000xindex>
  affine.store %x, %t[7] : memref<5000xindex>
  %y = affine.load %t[8] : memref<5000xindex>
  memref.dealloc %t : memref<5000xindex>
  return %y : index
}

func.func @show(%a: memref<5000xindex>) {
  affine.for %k = 6 to 9 {
    %x = affine.load %a[%k] : memref<5000xindex>
    %y = affine.load %a[4999 - %k] : memref<5000xindex>
    vector.print %x : index
    vector.print %y : index
  }
  return
}

func.func @main() {
  %a = memref.alloc() : memref<5000xindex>
  call @built_in_place(%a) : (memref<5000xindex>) -> ()
  %x = call @never_written(%a) : (memref<5000xindex>) -> index
  call @prints(%x) : (index) -> ()
  call @reverse(%a, %a) : (memref<5000xindex>, memref<5000xindex>) -> ()
  call @show(%a) : (memref<5000xindex>) -> ()
  call @source_changes(%a, %a) : (memref<5000xindex>, memref<5000xindex>) -> ()
  %y = call @written_afterwards(%a, %x) : (memref<5000xindex>, index) -> index
  call @callee_sees_the_destination(%y, %a) : (index, memref<5000xindex>) -> ()
  call @show(%a) : (memref<5000xindex>) -> ()
  memref.dealloc %a : memref<5000xindex>
  return
}
