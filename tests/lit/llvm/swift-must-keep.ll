; RUN: %unchanged

declare ptr @swift_allocObject()
declare ptr @swift_retain(ptr returned)
declare void @swift_release(ptr)
declare i1 @swift_isUniquelyReferenced_nonNull_native(ptr)
declare void @print()

define i1 @uniqueness(ptr %p) {
  %q = call ptr @swift_retain(ptr %p)
  %r = call ptr @swift_retain(ptr %p)
  %u = call i1 @swift_isUniquelyReferenced_nonNull_native(ptr %p)
  call void @swift_release(ptr %p)
  call void @swift_release(ptr %p)
  ret i1 %u
}

define linkonce_odr i1 @is_unique(ptr %p) {
  %u = call i1 @swift_isUniquelyReferenced_nonNull_native(ptr %p)
  ret i1 %u
}

define i1 @uniqueness_in_a_callee() {
  %p = call ptr @swift_allocObject()
  %q = call ptr @swift_retain(ptr %p)
  %u = call i1 @is_unique(ptr %p)
  call void @swift_release(ptr %p)
  call void @swift_release(ptr %p)
  ret i1 %u
}

define void @the_finalizer_runs_last(ptr %p, ptr %other) {
  %q = call ptr @swift_retain(ptr %p)
  call void @swift_release(ptr %other)
  call void @print()
  call void @swift_release(ptr %p)
  ret void
}

declare ptr @swift_unknownObjectRetain(ptr)
declare void @swift_unknownObjectRelease(ptr)

define void @counted_by_other_entry_points() {
  %p = call ptr @swift_allocObject()
  %q = call ptr @swift_retain(ptr %p)
  call void @swift_unknownObjectRelease(ptr %p)
  %r = call ptr @swift_unknownObjectRetain(ptr %p)
  call void @swift_release(ptr %p)
  call void @swift_release(ptr %p)
  ret void
}
