// Each custom form is read alike with and without locations, however they are printed.
// RUN: mlir-opt %s -o %t.plain
// RUN: tenure --check %t.plain -o %t.result 2>&1 | count 0
// RUN: mlir-opt %t.result -o %t.expected
// RUN: FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=_ref < %t.expected

// RUN: mlir-opt --mlir-print-debuginfo %s -o %t.aliases
// RUN: tenure --check %t.aliases 2>&1 | mlir-opt | diff %t.expected -
// RUN: mlir-opt --mlir-print-debuginfo --mlir-print-local-scope %s -o %t.inline
// RUN: tenure --check %t.inline 2>&1 | mlir-opt | diff %t.expected -

// RUN: mlir-opt --mlir-print-op-generic %s | tenure | mlir-opt -o %t.expected
// RUN: mlir-opt --mlir-print-debuginfo --mlir-print-op-generic %s -o %t.generic
// RUN: tenure --check %t.generic 2>&1 | mlir-opt | diff %t.expected -

func.func private @use(index)

// CHECK-LABEL: @affine
func.func @affine(%x: f32 loc("volatile.py":1:1), %n: index, %t: !async.token) -> f32 {
  %a = memref.alloc() : memref<4xf32> loc(fused<"atomic">["a) {":1:1, callsite("%x" at "^b":2:2)])
  async.runtime.add_ref %t {count = 1 : i64} : !async.token
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token
  %sum = affine.for %i = 0 to 4 iter_args(%s = %x) -> f32 {
    affine.for %j = max affine_map<(d0) -> (d0, 1)>(%i) to 4 step 2 {
      affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%j) {
        affine.store %s, %a[%j] : memref<4xf32>
      } else {
        func.call @use(%j) : (index) -> ()
      }
    }
    affine.yield %s : f32
  }
  affine.parallel (%i, %j) = (0, 0) to (4, symbol(%n)) {
    func.call @use(%j) : (index) -> ()
  }
  memref.dealloc %a : memref<4xf32>
  return %sum : f32
}

// CHECK-LABEL: @scf
func.func @scf(%x: f32, %n: index, %c: i1, %t: tensor<4xf32>) -> f32 {
  %a = memref.alloca() : memref<4xf32>
  %sum = scf.for %i = %n to %n step %n iter_args(%s = %x) -> f32 {
    %w = scf.while (%v = %s) : (f32) -> f32 {
      scf.condition(%c) %v : f32
    } do {
    ^body(%v: f32):
      memref.store %v, %a[%i] : memref<4xf32>
      scf.yield %v : f32
    }
    scf.yield %w : f32
  }
  scf.index_switch %n
  case 1 {
    memref.store %x, %a[%n] : memref<4xf32>
    scf.yield
  }
  default {
  }
  %all = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %o[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
    }
  }
  %total = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^add(%l: f32, %r: f32):
      scf.reduce.return %l : f32
    }
  }
  %once = scf.execute_region -> f32 {
    cf.switch %c : i1, [default: ^end(%x : f32), 1: ^end(%total : f32)]
  ^end(%v: f32):
    scf.yield %v : f32
  }
  return %sum : f32
}

// CHECK-LABEL: @tensors
func.func @tensors(%t: tensor<4xf32>, %z: tensor<f32>, %m: memref<4xf32>, %n: index, %x: f32) {
  %a = memref.alloca() : memref<4xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<4xf32>)
  %mapped = linalg.map ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) (%in: f32, %out: f32) {
    linalg.yield %x : f32
  }
  %reduced = linalg.reduce ins(%t : tensor<4xf32>) outs(%z : tensor<f32>) dimensions = [0]
    (%in: f32, %out: f32) {
      linalg.yield %x : f32
    }
  %short = linalg.reduce { arith.addf } ins(%t : tensor<4xf32>) outs(%z : tensor<f32>) dimensions = [0]
  %made = tensor.generate %n {
  ^element(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32>
  %old = memref.generic_atomic_rmw %m[%n] : memref<4xf32> {
  ^update(%v: f32):
    memref.atomic_yield %v : f32
  }
  return
}

// CHECK-LABEL: @threads
func.func @threads(%v: !async.value<f32>, %n: index, %i: i32) {
  %a = memref.alloca() : memref<4xf32>
  %done = async.execute (%v as %x: !async.value<f32>) {
    async.yield
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
             workgroup(%shared : memref<4xf32, 3>) {
    gpu.terminator
  }
  omp.parallel {
    omp.wsloop {
      omp.loop_nest (%j) : i32 = (%i) to (%i) step (%i) {
        omp.yield
      }
    }
    omp.terminator
  }
  acc.loop control(%j : i32) = (%i : i32) to (%i : i32) step (%i : i32) {
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  emitc.for %j = %n to %n step %n {
  }
  return
}

// CHECK-LABEL: @outside
async.func @outside(%x: f32) -> !async.value<f32> {
  async.return %x : f32
}
llvm.func @low(%x: i32 {llvm.noundef}) -> i32 {
  llvm.br ^next(%x : i32)
^next(%y: i32):
  llvm.return %y : i32
}
gpu.module @kernels {
  gpu.func @kernel(%x: f32) workgroup(%w : memref<4xf32, 3>) kernel {
    gpu.return
  }
}
