; Scopes that look right and must stay.
; RUN: split-file %s %t
; RUN: tenure --passes=guaranteed --model=%t/model.yaml %t/input.ll | cmp - %t/input.ll
; RUN: opt -disable-output %t/input.ll

;--- model.yaml
version: 1
name: pinning
format: llvm
counting: {arguments: held}
functions:
  hold: retain
  drop: release
  pin pin_far: promise
  unpin: promise-end
  give: {effects: [], operands: consume}

;--- input.ll
declare void @hold(ptr)
declare void @drop(ptr)
declare void @give(ptr)
declare {ptr, i8} @pin(ptr)
declare {ptr addrspace(1), i8} @pin_far(ptr)
declare void @unpin(i8)
declare void @use(ptr) nounwind
declare void @may_throw()

define void @given_away_before_the_promise(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  call void @give(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @selected_before_the_retain(ptr %p, ptr %o, i1 %c) {
  %z = select i1 %c, ptr %p, ptr %o
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  call void @drop(ptr %z)
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @dropped_by_an_offset(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  %in = getelementptr i8, ptr %q, i64 8
  %out = getelementptr i8, ptr %in, i64 -8
  call void @drop(ptr %out)
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @dropped_by_another_promise(ptr %p, ptr %o, i1 %c) {
  %pair1 = call {ptr, i8} @pin(ptr %p)
  %q1 = extractvalue {ptr, i8} %pair1, 0
  %t1 = extractvalue {ptr, i8} %pair1, 1
  call void @unpin(i8 %t1)
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  call void @drop(ptr %q1)
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @another_promise_rests_on_it(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  %pair1 = call {ptr, i8} @pin(ptr %p)
  %q1 = extractvalue {ptr, i8} %pair1, 0
  %t1 = extractvalue {ptr, i8} %pair1, 1
  call void @use(ptr %q1)
  call void @unpin(i8 %t1)
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @left_by_an_exception(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  call void @may_throw()
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @left_for_an_endless_loop(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  br i1 %c, label %spin, label %end
spin:
  br label %spin
end:
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @the_pair_is_counted(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %q = extractvalue {ptr, i8} %pair, 0
  %t = extractvalue {ptr, i8} %pair, 1
  call void @hold({ptr, i8} %pair)
  call void @drop({ptr, i8} %pair)
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @the_type_changes(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr addrspace(1), i8} @pin_far(ptr %p)
  %q = extractvalue {ptr addrspace(1), i8} %pair, 0
  %t = extractvalue {ptr addrspace(1), i8} %pair, 1
  load i8, ptr addrspace(1) %q
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
}

define void @the_object_is_taken_out_in_dead_code(ptr %p, ptr %o, i1 %c) {
  call void @hold(ptr %p)
  %pair = call {ptr, i8} @pin(ptr %p)
  %t = extractvalue {ptr, i8} %pair, 1
  call void @use(ptr %p)
  call void @unpin(i8 %t)
  call void @drop(ptr %p)
  ret void
dead:
  %q = extractvalue {ptr, i8} %pair, 0
  ret void
}
