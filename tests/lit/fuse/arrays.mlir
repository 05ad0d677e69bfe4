// RUN: tenure --check --strip-comments --passes=fuse %s -o %t
// RUN: mlir-opt --allow-unregistered-dialect %t -o /dev/null
// RUN: FileCheck %s --implicit-check-not=tenure. < %t
// RUN: tenure --passes=fuse %t | diff %t -

// CHECK-LABEL: func @into_a_store
// CHECK: "tenure.deferred"(%t)
// CHECK: "tenure.apart"(%out, %a)
func.func @into_a_store() {
  %a = "array.given"() : () -> memref<?xf64>
  %out = "array.read"() : () -> memref<?xf64>
  %t = "array.map"(%a) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  "array.store"(%out, %t) : (memref<?xf64>, memref<?xf64>) -> ()
  return
}

// Two given arrays may be one.
// CHECK-LABEL: func @written_between
func.func @written_between() {
  %a = "array.given"() : () -> memref<?xf64>
  %b = "array.given"() : () -> memref<?xf64>
  %t = "array.map"(%a) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  "array.write"(%b) : (memref<?xf64>) -> ()
  "array.reduce"(%t) : (memref<?xf64>) -> ()
  return
}

// What other code has seen may come back from it.
// CHECK-LABEL: func @fetched_back
func.func @fetched_back() {
  %a = "array.read"() : () -> memref<?xf64>
  "other.keep"(%a) : (memref<?xf64>) -> ()
  %b = "array.fetch"() : () -> memref<?xf64>
  %t = "array.map"(%a) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  "array.write"(%b) : (memref<?xf64>) -> ()
  "array.reduce"(%t) : (memref<?xf64>) -> ()
  return
}

// The view may be a bare pointer into what is released.
// CHECK-LABEL: func @lender_released
func.func @lender_released() {
  %a = "array.read"() : () -> memref<?xf64>
  %view = "other.borrow"(%a) : (memref<?xf64>) -> memref<?xf64>
  %t = "array.map"(%view) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  "array.release"(%a) : (memref<?xf64>) -> ()
  "array.reduce"(%t) : (memref<?xf64>) -> ()
  return
}

// Only a filter has to run for its length to be known.
// CHECK-LABEL: func @measured_and_released
// CHECK: "tenure.deferred"(%t)
func.func @measured_and_released() {
  %a = "array.given"() : () -> memref<?xf64>
  %t = "array.map"(%a) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  "array.measure"(%t) : (memref<?xf64>) -> ()
  "array.release"(%a) : (memref<?xf64>) -> ()
  "array.reduce"(%t) : (memref<?xf64>) -> ()
  %some = "array.filter"(%a, %a) {work = 1} : (memref<?xf64>, memref<?xf64>) -> memref<?xf64>
  "array.measure"(%some) : (memref<?xf64>) -> ()
  "array.reduce"(%some) : (memref<?xf64>) -> ()
  "array.write"(%a) : (memref<?xf64>) -> ()
  "array.release"(%t) : (memref<?xf64>) -> ()
  return
}

// Selections by one mask line up. Others are stored, as are those that much work would follow.
// CHECK-LABEL: func @masks
// CHECK: "tenure.deferred"(%x)
// CHECK: "tenure.deferred"(%t)
// CHECK: "tenure.deferred"(%mixed)
// CHECK: "tenure.deferred"(%slow)
// CHECK: "tenure.apart"(%a, %other)
func.func @masks() {
  %a = "array.given"() : () -> memref<?xf64>
  %m = "array.given"() : () -> memref<?xi1>
  %n = "array.given"() : () -> memref<?xi1>
  %x = "array.filter"(%a, %m) : (memref<?xf64>, memref<?xi1>) -> memref<?xf64>
  %t = "array.map"(%x, %x) {work = 1} : (memref<?xf64>, memref<?xf64>) -> memref<?xf64>
  "array.masked_store"(%a, %m, %t) : (memref<?xf64>, memref<?xi1>, memref<?xf64>) -> ()
  %y = "array.filter"(%a, %m) : (memref<?xf64>, memref<?xi1>) -> memref<?xf64>
  %z = "array.filter"(%a, %n) : (memref<?xf64>, memref<?xi1>) -> memref<?xf64>
  %mixed = "array.map"(%y, %z) {work = 1} : (memref<?xf64>, memref<?xf64>) -> memref<?xf64>
  "array.reduce"(%mixed) : (memref<?xf64>) -> ()
  %few = "array.filter"(%a, %m) : (memref<?xf64>, memref<?xi1>) -> memref<?xf64>
  %slow = "array.map"(%few) {work = 18} : (memref<?xf64>) -> memref<?xf64>
  "array.reduce"(%slow) : (memref<?xf64>) -> ()
  %other = "array.filter"(%a, %n) : (memref<?xf64>, memref<?xi1>) -> memref<?xf64>
  "array.masked_store"(%a, %m, %other) : (memref<?xf64>, memref<?xi1>, memref<?xf64>) -> ()
  return
}

// CHECK-LABEL: func @measured_later
func.func @measured_later() {
  %a = "array.given"() : () -> memref<?xf64>
  %some = "array.filter"(%a, %a) : (memref<?xf64>, memref<?xf64>) -> memref<?xf64>
  "array.reduce"(%some) : (memref<?xf64>) -> ()
  cf.br ^next
^next:
  "array.measure"(%some) : (memref<?xf64>) -> ()
  return
}

// CHECK-LABEL: func @unknown_failing_or_without_work
func.func @unknown_failing_or_without_work() {
  %a = "array.given"() : () -> memref<?xf64>
  %t = "array.map"(%a) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  "other.wait"() : () -> ()
  "array.reduce"(%t) : (memref<?xf64>) -> ()
  %u = "array.checked_map"(%a) : (memref<?xf64>) -> memref<?xf64>
  "array.reduce"(%u) : (memref<?xf64>) -> ()
  %v = "array.map"(%a) : (memref<?xf64>) -> memref<?xf64>
  "array.reduce"(%v) : (memref<?xf64>) -> ()
  return
}

// CHECK-LABEL: func @does_not_pay
func.func @does_not_pay() {
  %a = "array.given"() : () -> memref<?x?xf64>
  %column = "array.given"() : () -> memref<?x1xf64>
  %narrow = "array.map"(%column) {work = 1} : (memref<?x1xf64>) -> memref<?x1xf64>
  %costly = "array.map"(%a) {work = 40} : (memref<?x?xf64>) -> memref<?x?xf64>
  %twice = "array.map"(%a) {work = 9} : (memref<?x?xf64>) -> memref<?x?xf64>
  "array.reduce"(%twice) : (memref<?x?xf64>) -> ()
  "array.reduce"(%twice) : (memref<?x?xf64>) -> ()
  %all = "array.map"(%narrow, %costly) {work = 1} : (memref<?x1xf64>, memref<?x?xf64>) -> memref<?x?xf32>
  "other.keep"(%all) : (memref<?x?xf32>) -> ()
  return
}

// Two arrays would outlive the allocation of %c, in place of one.
// CHECK-LABEL: func @higher_peak
// CHECK: "tenure.overwrites"(%t, %a)
func.func @higher_peak() {
  %a = "array.read"() : () -> memref<?xf64>
  %b = "array.read"() : () -> memref<?xf64>
  %t = "array.map"(%a, %b) {work = 1} : (memref<?xf64>, memref<?xf64>) -> memref<?xf64>
  %c = "array.read"() : () -> memref<?xf64>
  "array.reduce"(%t) : (memref<?xf64>) -> ()
  return
}

// CHECK-LABEL: func @carried
// CHECK: "tenure.overwrites"(%next, %x)
func.func @carried() {
  %first = "array.read"() : () -> memref<?xf64>
  cf.br ^loop(%first : memref<?xf64>)
^loop(%x: memref<?xf64>):
  %next = "array.map"(%x) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  cf.br ^loop(%next : memref<?xf64>)
}

// CHECK-LABEL: func @carried_with_a_view
func.func @carried_with_a_view() {
  %first = "array.read"() : () -> memref<?xf64>
  %view = "array.alias"(%first) : (memref<?xf64>) -> memref<?xf64>
  cf.br ^loop(%first, %view : memref<?xf64>, memref<?xf64>)
^loop(%x: memref<?xf64>, %kept: memref<?xf64>):
  %next = "array.map"(%x) {work = 1} : (memref<?xf64>) -> memref<?xf64>
  cf.br ^loop(%next, %kept : memref<?xf64>, memref<?xf64>)
}

// CHECK-LABEL: func @read_out_of_step
func.func @read_out_of_step(%i: index) {
  %x = "array.read"() : () -> memref<?xf64>
  %back = "array.slice"(%x, %i) : (memref<?xf64>, index) -> memref<?xf64>
  %y = "array.map"(%x, %back) {work = 1} : (memref<?xf64>, memref<?xf64>) -> memref<?xf64>
  "array.read"(%y) : (memref<?xf64>) -> ()
  %z = "array.gather"(%y) {work = 2} : (memref<?xf64>) -> memref<?xf64>
  "other.keep"(%z) : (memref<?xf64>) -> ()
  return
}

// CHECK-LABEL: func @onto_itself
// CHECK: "tenure.same"(%again, %row)
func.func @onto_itself(%i: index, %j: index) {
  %a = "array.given"() : () -> memref<?x?xf64>
  %row = "array.slice"(%a, %i) : (memref<?x?xf64>, index) -> memref<?xf64>
  %again = "array.slice"(%a, %i) : (memref<?x?xf64>, index) -> memref<?xf64>
  "array.store"(%again, %row) : (memref<?xf64>, memref<?xf64>) -> ()
  %other = "array.slice"(%a, %j) : (memref<?x?xf64>, index) -> memref<?xf64>
  "array.store"(%other, %row) : (memref<?xf64>, memref<?xf64>) -> ()
  return
}

// CHECK-LABEL: func @zeros
// CHECK-DAG: "tenure.clears"(%part, %z)
// CHECK-DAG: "tenure.apart"(%part, %a)
// CHECK: "tenure.apart"(%later, %a)
func.func @zeros(%i: index) {
  %a = "array.given"() : () -> memref<?xf64>
  %z = "array.zeros"() : () -> memref<?xf64>
  %part = "array.slice"(%z, %i) : (memref<?xf64>, index) -> memref<?xf64>
  "array.store"(%part, %a) : (memref<?xf64>, memref<?xf64>) -> ()
  %seen = "array.zeros"() : () -> memref<?xf64>
  "array.read"(%seen) : (memref<?xf64>) -> ()
  %later = "array.slice"(%seen, %i) : (memref<?xf64>, index) -> memref<?xf64>
  "array.store"(%later, %a) : (memref<?xf64>, memref<?xf64>) -> ()
  return
}
