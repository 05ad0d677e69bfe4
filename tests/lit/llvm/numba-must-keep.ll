; RUN: %unchanged

declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @anything()

; The two may be one object, whose data is read through a pointer of its own.
define i64 @another_name_is_released(ptr %slot, ptr %data) {
  %a = load ptr, ptr %slot
  %b = load ptr, ptr %slot
  call void @NRT_incref(ptr %a)
  call void @NRT_decref(ptr %b)
  %item = load i64, ptr %data
  call void @NRT_decref(ptr %a)
  ret i64 %item
}

define i64 @loaded_from_a_container(ptr %slot, ptr %data) {
  %a = load ptr, ptr %slot
  call void @NRT_incref(ptr %a)
  call void @anything()
  %item = load i64, ptr %data
  call void @NRT_decref(ptr %a)
  ret i64 %item
}

define void @callback_that_retains(ptr %a) {
  call void @NRT_incref(ptr %a)
  ret void
}

define void @callback_that_releases(ptr %a) {
  call void @NRT_decref(ptr %a)
  ret void
}

; A callee that releases on each of several paths takes a reference, whatever the convention.
define internal void @takes(ptr %a, i1 %c) {
  br i1 %c, label %one, label %other
one:
  call void @NRT_decref(ptr %a)
  ret void
other:
  call void @NRT_decref(ptr %a)
  ret void
}

define internal ptr @copies(ptr returned %a) {
  call void @NRT_incref(ptr %a)
  ret ptr %a
}

define void @gives_and_gets_back(ptr %a) {
  call void @NRT_incref(ptr %a)
  call void @takes(ptr %a, i1 true)
  %b = call ptr @copies(ptr %a)
  call void @NRT_decref(ptr %b)
  ret void
}

; Another body may be linked in its place.
define weak void @replaceable() {
  ret void
}

define i64 @around_a_weak_callee(ptr %slot, ptr %data) {
  %a = load ptr, ptr %slot
  call void @NRT_incref(ptr %a)
  call void @replaceable()
  %item = load i64, ptr %data
  call void @NRT_decref(ptr %a)
  ret i64 %item
}

define i64 @around_a_fence(ptr %slot, ptr %data) {
  %a = load ptr, ptr %slot
  call void @NRT_incref(ptr %a)
  fence seq_cst
  %item = load i64, ptr %data
  call void @NRT_decref(ptr %a)
  ret i64 %item
}
