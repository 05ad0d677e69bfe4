// RUN: tenure --check --passes=dead-alloc %s | diff %s -
// RUN: tenure --passes=dead-alloc %s -o /dev/null --remarks=missed 2>&1 | FileCheck %s

func.func private @unknown(memref<f32>)

// CHECK: escapes.mlir:[[@LINE+2]]:3: remark: allocation kept: it is used at line [[@LINE+4]]
func.func @returned(%x: f32) -> memref<f32> {
  %a = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  return %a : memref<f32>
}

func.func @yielded(%c: i1, %other: memref<f32>, %x: f32) -> f32 {
  %r = scf.if %c -> memref<f32> {
    %a = memref.alloc() : memref<f32>
    memref.store %x, %a[] : memref<f32>
    scf.yield %a : memref<f32>
  } else {
    scf.yield %other : memref<f32>
  }
  %y = memref.load %r[] : memref<f32>
  return %y : f32
}

func.func @stored(%out: memref<memref<f32>>, %x: f32) {
  %a = memref.alloc() : memref<f32>
  memref.store %a, %out[] : memref<memref<f32>>
  memref.store %x, %a[] : memref<f32>
  return
}

func.func @passed(%x: f32) {
  %a = memref.alloca() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  call @unknown(%a) : (memref<f32>) -> ()
  return
}

func.func @as_an_integer() -> index {
  %a = memref.alloc() : memref<f32>
  %p = memref.extract_aligned_pointer_as_index %a : memref<f32> -> index
  return %p : index
}

func.func @size_is_read(%n: index) -> index {
  %0 = arith.constant 0 : index
  %a = memref.alloc(%n) : memref<?xf32>
  %size = memref.dim %a, %0 : memref<?xf32>
  memref.dealloc %a : memref<?xf32>
  return %size : index
}

func.func @atomic(%x: f32) {
  %a = memref.alloca() : memref<f32>
  %old = memref.atomic_rmw addf %x, %a[] : (f32, memref<f32>) -> f32
  return
}

// The region's result is not named by anything.
func.func @masked(%mask: vector<4xi1>, %i: index, %x: f32) -> vector<4xf32> {
  %a = memref.alloca() : memref<4xf32>
  memref.store %x, %a[%i] : memref<4xf32>
  %v = vector.mask %mask {
    vector.transfer_read %a[%i], %x : memref<4xf32>, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  return %v : vector<4xf32>
}

func.func @through_a_descriptor(%target: !fir.box<!fir.ptr<i32>>, %x: i32) {
  %p = fir.alloca !fir.box<!fir.ptr<i32>>
  fir.store %target to %p : !fir.ref<!fir.box<!fir.ptr<i32>>>
  hlfir.assign %x to %p : i32, !fir.ref<!fir.box<!fir.ptr<i32>>>
  return
}

func.func @volatile_copy(%device: !llvm.ptr, %n: i64) {
  %a = fir.alloca i64
  %p = fir.convert %a : (!fir.ref<i64>) -> !llvm.ptr
  "llvm.intr.memcpy"(%p, %device, %n) <{isVolatile=1 : i1}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  return
}

func.func @selected(%c: i1, %other: memref<f32>, %x: f32) {
  %a = memref.alloca() : memref<f32>
  %either = arith.select %c, %a, %other : memref<f32>
  memref.store %x, %either[] : memref<f32>
  return
}
