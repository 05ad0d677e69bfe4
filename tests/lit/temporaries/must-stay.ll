; RUN: echo '{version: 2, name: leaves, format: llvm, stack: {leaf-functions: keeps may_free follows}}' > %t.yaml
; RUN: tenure --check --model=%t.yaml %s | diff %s -
; RUN: tenure --model=%t.yaml --passes=temporaries --remarks %s -o /dev/null 2>&1 | FileCheck %s

target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
@global = global ptr null
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @unknown()
declare void @keeps(ptr)
declare void @may_free(ptr captures(none))
declare void @follows(ptr captures(none)) nofree nosync
declare void @NRT_decref(ptr)
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare ptr @NRT_MemInfo_alloc_dtor(i64, ptr)

; CHECK: [[@LINE+2]]:3: remark: allocation stays on the heap: it is stored or used where it cannot be followed at line [[@LINE+4]]
define i64 @returned_as_a_number() {
  %p = call ptr @malloc(i64 8)
  %number = ptrtoint ptr %p to i64
  %pair = insertvalue { i64, i64 } poison, i64 %number, 1
  %again = extractvalue { i64, i64 } %pair, 1
  ret i64 %again
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} given to the caller
define void @data_in_an_out_parameter(ptr %out) {
  %array = call ptr @NRT_MemInfo_alloc_aligned(i64 8, i32 32)
  %field = getelementptr i8, ptr %array, i64 24
  %data = load ptr, ptr %field
  store ptr %data, ptr %out
  ret void
}

define void @copy(ptr %to, ptr %from) {
  %held = load ptr, ptr %from
  store ptr %held, ptr %to
  ret void
}

; CHECK: [[@LINE+3]]:3: remark: {{.*}} a function that may keep it
define void @through_a_slot_and_a_callee() {
  %slot = alloca ptr
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %slot
  call void @copy(ptr @global, ptr %slot)
  ret void
}

define void @copy_between_siblings(ptr %pair) {
  %second = getelementptr ptr, ptr %pair, i64 1
  %a = load ptr, ptr %pair
  %b = load ptr, ptr %second
  %held = load ptr, ptr %a
  store ptr %held, ptr %b
  ret void
}

; CHECK: [[@LINE+5]]:3: remark: {{.*}} given to the caller
define ptr @moved_by_a_callee() {
  %pair = alloca [2 x ptr]
  %a = alloca ptr
  %b = alloca ptr
  %p = call ptr @malloc(i64 8)
  %second = getelementptr ptr, ptr %pair, i64 1
  store ptr %a, ptr %pair
  store ptr %b, ptr %second
  store ptr %p, ptr %a
  call void @copy_between_siblings(ptr %pair)
  %moved = load ptr, ptr %b
  ret ptr %moved
}

define void @shift(ptr %pair) {
  %second = getelementptr i8, ptr %pair, i64 8
  %held = load ptr, ptr %pair
  store ptr %held, ptr %second
  ret void
}

; CHECK: [[@LINE+3]]:3: remark: {{.*}} cannot be followed
define i64 @moved_to_another_word() {
  %pair = alloca [2 x ptr]
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %pair
  call void @shift(ptr %pair)
  %second = getelementptr i8, ptr %pair, i64 8
  %moved = load i64, ptr %second
  ret i64 %moved
}

; CHECK: [[@LINE+3]]:3: remark: {{.*}} cannot be followed
define <2 x double> @read_with_its_neighbour() {
  %pair = alloca [2 x ptr]
  %p = call ptr @malloc(i64 8)
  %second = getelementptr i8, ptr %pair, i64 8
  store ptr %p, ptr %second
  %both = load <2 x double>, ptr %pair
  ret <2 x double> %both
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} a function that may keep it
define void @kept() {
  %p = call ptr @malloc(i64 8)
  call void @keeps(ptr %p)
  ret void
}

; CHECK: [[@LINE+3]]:3: remark: {{.*}} a function that may keep it
define void @behind_what_is_lent() {
  %slot = alloca ptr
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %slot
  call void @follows(ptr %slot)
  ret void
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} a function that may free it
define void @freed_without_a_capture() {
  %p = call ptr @malloc(i64 8)
  call void @may_free(ptr %p)
  ret void
}

define void @destroy(ptr %p) {
  call void @free(ptr %p)
  ret void
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} a function that may free it
define void @freed_by_a_callee() {
  %p = call ptr @malloc(i64 8)
  call void @destroy(ptr %p)
  ret void
}

define weak void @replaceable(ptr %p) {
  ret void
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} may call its function again
define void @lent_to_a_weak_function() {
  %p = call ptr @malloc(i64 8)
  call void @replaceable(ptr %p)
  ret void
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} cannot be followed
define void @for_another_thread() {
  %p = call ptr @malloc(i64 8)
  store atomic ptr %p, ptr @global release, align 8
  ret void
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} may call its function again, and fill the stack at line [[@LINE+3]]
define i8 @may_recurse() {
  %p = call ptr @malloc(i64 8)
  call void @unknown()
  %x = load i8, ptr %p
  ret i8 %x
}

define i8 @peek(ptr %p) {
  %x = load i8, ptr %p
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} must end in a tail call
define i8 @must_tail(ptr %other) {
  %p = call ptr @malloc(i64 8)
  %x = musttail call i8 @peek(ptr %p)
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} does not suit the stack
define i8 @large() {
  %p = call ptr @malloc(i64 4097)
  %x = load i8, ptr %p
  ret i8 %x
}

; CHECK: [[@LINE+2]]:3: remark: {{.*}} its destructor may do anything
define void @destructor() {
  %object = call ptr @NRT_MemInfo_alloc_dtor(i64 8, ptr @keeps)
  call void @NRT_decref(ptr %object)
  ret void
}
