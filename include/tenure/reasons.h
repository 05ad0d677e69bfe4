/// Every reason that a remark can have: its name, its kind, and its message.
///
/// In a message, {value}, {other}, {callee}, {0} and {1} stand for the fields of tn_remark.
/// {outcome} is "retain of {value} kept", "release of {value} kept" or "{value} may leak if this
/// fails", by the operation. {detail} is what a reader found wrong with the function.
#ifndef TENURE_REASONS_H
#define TENURE_REASONS_H

// clang-format off
#define TN_REASONS(X) \
    /* Any pass */ \
    X(FUNCTION_IN_DOUBT, MISSED, "function left alone: {detail}") \
    /* guaranteed */ \
    X(SCOPE_ERASED, PASSED, "scope erased, with its retain and release") \
    X(SCOPE_NOT_AT_RETAIN, MISSED, \
      "scope kept: something happens between the retain and the promise") \
    X(SCOPE_WITHOUT_RETAIN, MISSED, \
      "scope kept: no retain of the object comes before it in its block") \
    X(SCOPE_START_USED, MISSED, "scope kept: the promise has another use") \
    X(SCOPE_NOT_UNPACKED, MISSED, "scope kept: the object and the token are not both taken out") \
    X(SCOPE_NAME_AMBIGUOUS, MISSED, "scope kept: a name in it could also mean another value") \
    X(SCOPE_TOKEN_USED, MISSED, "scope kept: the token has another use") \
    X(SCOPE_WITHOUT_END, MISSED, "scope kept: it never ends") \
    X(SCOPE_END_USED, MISSED, "scope kept: the result of its end is used") \
    X(SCOPE_END_UNCERTAIN, MISSED, "scope kept: its end is not certain to run") \
    X(SCOPE_END_BYPASSED, MISSED, "scope kept: some path leaves it without passing its end") \
    X(SCOPE_CUT_BY_LOOP, MISSED, "scope kept: a loop may hold only one of its ends") \
    X(SCOPE_WITHOUT_RELEASE, MISSED, \
      "scope kept: no release of the object stands next to its end") \
    X(TOO_MANY_SCOPES, MISSED, "scope kept: the function has too many to follow") \
    X(SCOPE_NEEDED_BY_OTHER, MISSED, "scope kept: this promise may rest on its retain") \
    X(SCOPE_LEFT_BY_EXCEPTION, MISSED, "scope kept: an exception may leave it here") \
    X(SCOPE_COUNT_READ, MISSED, "scope kept: this may read the object's count") \
    X(SCOPE_REFERENCE_LOST, MISSED, \
      "scope kept: this may give up the reference that the retain took") \
    X(SCOPE_PATH_WITHOUT_END, MISSED, "scope kept: a path from here never ends it") \
    X(SCOPE_COUNTS_VARY, MISSED, "scope kept: its counts depend on the path") \
    /* refcount and split */ \
    X(RETAIN_ERASED, PASSED, "retain erased") \
    X(RELEASE_ERASED, PASSED, "release erased") \
    X(NULL_COUNT_ERASED, PASSED, "count of null erased") \
    X(RETAIN_MOVED, PASSED, "retain moved here: only this path needs it") \
    X(RELEASE_MOVED, PASSED, "release moved here: this path has no retain to cancel") \
    X(AMOUNT_MERGED, PASSED, "amount changed to stand for its neighbours too") \
    X(COUNT_SPLIT, PASSED, "count split in two: only some paths to it need it") \
    X(FLOW_UNCLEAR, MISSED, \
      "counts kept: this operation does not fit the control flow of its region") \
    X(RETAIN_PINNED, MISSED, "retain kept: its model says that it must stay where it is") \
    X(COUNT_RESULT_USED, MISSED, \
      "count kept: its result is used, and may tell what the count is") \
    X(COUNT_UNLIKE_MODEL, MISSED, \
      "count kept: its operands, its amount or the way it is called do not fit its model") \
    X(COUNT_READ, MISSED, "{outcome}: its count may be read") \
    X(UNIQUENESS_TESTED, MISSED, \
      "{outcome}: it has been stored, and may be tested for uniqueness by code that no model " \
      "describes") \
    X(LAST_AND_USED, MISSED, "{outcome}: this may be its last reference, and it is still used") \
    X(LAST_BEFORE_UNKNOWN, MISSED, \
      "{outcome}: this may be its last reference, and it must outlive code that no model " \
      "describes") \
    X(LAST_BEFORE_OPERATION, MISSED, \
      "{outcome}: this may be its last reference, and it must outlive the operation") \
    X(ONLY_BEFORE_UNKNOWN, MISSED, \
      "{outcome}: this may be its only reference, and it may be released by code that no " \
      "model describes") \
    X(ONLY_BEFORE_RELEASE, MISSED, \
      "{outcome}: this may be its only reference, and it may be released") \
    X(NEEDED_BY_EXCEPTION, MISSED, \
      "{outcome}: it needs this reference if an exception is thrown") \
    X(STORED_OR_CONSUMED, MISSED, "{outcome}: it may be stored or consumed") \
    X(CONSUMED, MISSED, "{outcome}: the reference is consumed") \
    X(NEEDED_AFTER_PHI, MISSED, \
      "{outcome}: the reference is still needed, or not always released, once it passes to " \
      "{other}") \
    X(PATH_WITHOUT_RELEASE, MISSED, \
      "{outcome}: it is not released on a path through the operation") \
    X(NO_RELEASE, MISSED, "{outcome}: no release of it follows") \
    X(REFERENCE_CAME_WITH_VALUE, MISSED, \
      "{outcome}: it gives up a reference that came with the value") \
    X(NO_RELEASE_TO_CANCEL, MISSED, "{outcome}: on some path it has no release to cancel") \
    X(NO_RETAIN_TO_CANCEL, MISSED, "{outcome}: on some path it has no retain to cancel") \
    X(PRECISE, MISSED, "{outcome}: it is precise, and other releases of the object are not") \
    /* refcount and cleanup */ \
    X(USED_AFTER_SUSPEND, MISSED, \
      "{outcome}: the value is used after the coroutine has suspended") \
    X(USED_BEFORE_DEFINITION, MISSED, "{outcome}: the value is used before its definition") \
    X(TOO_MANY_VALUES, MISSED, \
      "{outcome}: the value is one of too many long-lived values; a smaller function would be" \
      " optimised") \
    X(NAME_AMBIGUOUS, MISSED, \
      "{outcome}: the value could also name another value; the generic form has no such doubt") \
    /* cleanup */ \
    X(RELEASE_ADDED, PASSED, "release added: this path fails, and leaked the reference") \
    X(MIXED_RELEASES, MISSED, "{outcome}: the value is released in more than one way") \
    X(SOURCE_UNKNOWN, MISSED, \
      "{outcome}: the value may come from memory, or from a call that has failed") \
    X(ALIAS_STORED, MISSED, "{outcome}: the value may be stored under another name") \
    X(REFERENCE_UNKNOWN, MISSED, \
      "{outcome}: the value gives up a reference that it is not known to have") \
    X(UNSAFE_AFTER_FAILURE, MISSED, \
      "{outcome}: the value may be broken by the failure, or be needed by its report") \
    X(STORED_BEFORE_FAILURE, MISSED, "{outcome}: the value may have been stored") \
    X(TOO_MANY_LEAKS, MISSED, "{outcome}: the value is one of too many") \
    X(USED_AFTER_JOIN, MISSED, "{outcome}: the value may be in use where paths have met") \
    /* dead-alloc, kernel-alloc, and fuse on buffers */ \
    X(NEVER_READ, PASSED, "allocation erased: nothing reads it") \
    X(BUFFERS_MERGED, PASSED, "allocation erased: it can be the other buffer of the copy") \
    X(ALLOCATION_USED, MISSED, "allocation kept: it is used") \
    X(ALLOCATION_MIXED, MISSED, "allocation kept: it is mixed with other storage") \
    /* temporaries */ \
    X(ON_STACK, PASSED, "allocation moved to the stack") \
    X(ON_STACK_IF_SMALL, PASSED, \
      "allocation moved to the stack, whenever it has at most {0} bytes") \
    X(IN_AREA, PASSED, \
      "allocation moved to an area, whenever one is free and it has at most {0} bytes") \
    X(STACK_COUNT_ERASED, PASSED, "count erased: its object is on the stack") \
    X(STACK_COUNT_SKIPPED, PASSED, "count skipped whenever its object is on the stack") \
    X(GIVEN_TO_CALLER, MISSED, "allocation stays on the heap: it is given to the caller") \
    X(CALLEE_MAY_KEEP, MISSED, \
      "allocation stays on the heap: it is given to a function that may keep it") \
    X(CALLEE_MAY_FREE, MISSED, \
      "allocation stays on the heap: it is given to a function that may free it") \
    X(CALLEE_MAY_RELEASE, MISSED, \
      "allocation stays on the heap: this may release it, and would then skip its destructor") \
    X(ESCAPES, MISSED, \
      "allocation stays on the heap: it is stored or used where it cannot be followed") \
    X(STACK_UNKNOWN, MISSED, \
      "allocation stays on the heap: no model says on which stack this runs it") \
    X(ROUNDS_SEPARATE, MISSED, \
      "allocation stays on the heap: the rounds of its loop may not share an address") \
    X(RESIZED, MISSED, "allocation stays on the heap: it is resized") \
    X(ALLOCATION_UNCLEAR, MISSED, \
      "allocation stays on the heap: its size, its type or its place is not understood") \
    X(DESTRUCTOR_UNKNOWN, MISSED, "allocation stays on the heap: its destructor may do anything") \
    X(TOO_MANY_OBJECTS, MISSED, \
      "allocation stays on the heap: the function is too intricate to follow") \
    X(COUNT_VISIBLE, MISSED, "allocation stays on the heap: the program may read its count") \
    X(UNFIT_FOR_STACK, MISSED, \
      "allocation stays on the heap: its size or its alignment does not suit the stack") \
    X(FREE_AMBIGUOUS, MISSED, "allocation stays on the heap: this may free it or other storage") \
    X(COUNT_AMBIGUOUS, MISSED, \
      "allocation stays on the heap: this may be given it or many other objects") \
    X(TIME_UNCLEAR, MISSED, "allocation stays on the heap: it is unclear when it runs") \
    X(ONLY_FOR_FAILURE, MISSED, \
      "allocation stays on the heap: it is made only on the way to a failure") \
    X(ROUNDS_OVERLAP, MISSED, \
      "allocation stays on the heap: the one of an earlier round may still be in use") \
    X(STACK_FULL, MISSED, \
      "allocation stays on the heap: other temporaries take all the stack that is allowed") \
    X(IN_COROUTINE, MISSED, "allocation stays on the heap: its function is a coroutine") \
    X(FRAME_LIMITED, MISSED, "allocation stays on the heap: the build limits its function's frame") \
    X(MUST_INLINE, MISSED, \
      "allocation stays on the heap: its function cannot be kept from being inlined") \
    X(BEFORE_TAIL_CALL, MISSED, "allocation stays on the heap: this must stay a tail call") \
    X(RUNS_ONCE, MISSED, \
      "allocation stays on the heap: it runs once, in a function that calls unseen code") \
    X(MAY_CALL_BACK, MISSED, \
      "allocation stays on the heap: this may call its function again, and fill the stack") \
    X(SMALL_STACK, MISSED, "allocation stays on the heap: its function may run on a small stack") \
    X(FOR_SIZE, MISSED, "allocation stays on the heap: its function is optimised for size") \
    X(SANITIZED, MISSED, "allocation stays on the heap: a sanitizer may report on it") \
    X(FUNCTION_RIGID, MISSED, \
      "allocation stays on the heap: nothing may be added to its function") \
    X(TAIL_CALL_REQUIRED, MISSED, \
      "allocation stays on the heap: its function must end in a tail call") \
    /* reuse and inline-allocators */ \
    X(REUSED, PASSED, "allocation reuses the block that was just released, if of its size") \
    X(INLINE_REQUESTED, PASSED, "call marked for inlining: it returns a new object") \
    /* frame and remat */ \
    X(FRAME_SHRUNK, PASSED, "frame shrunk, by estimate from {0} to {1} bytes") \
    X(OFF_FRAME, PASSED, "allocation kept off the frame: its bytes matter at no suspend") \
    X(FRAME_SMALLEST, MISSED, "frame kept: no smaller layout was found") \
    X(SUSPENDS_UNCLEAR, MISSED, "coroutine left alone: its suspends are unclear here") \
    X(NO_DATA_LAYOUT, MISSED, "coroutine left alone: without a data layout, no size is known") \
    X(FRAME_GONE, MISSED, "coroutine left alone: its frame may be gone when this needs it") \
    X(TOO_MUCH_LIVE, MISSED, "coroutine left alone: too much is live at once") \
    /* sites */ \
    X(SITE, ANALYSIS, "call of {callee}") \
    /* fuse */ \
    X(FUSED, PASSED, "array not stored: its elements are computed where they are read") \
    X(OVERWRITES_OPERAND, PASSED, "array built in {other}, whenever that has its shape") \
    X(COPY_ONTO_ITSELF, PASSED, "store dropped: it copies a view onto itself") \
    X(CLEARED_IN_PART, PASSED, "zeros are written only where this store leaves a gap") \
    X(NEEDED_IN_MEMORY, MISSED, "array stored: this needs it in memory") \
    X(LIVES_PAST_BRANCH, MISSED, "array stored: it is still needed after a branch") \
    X(ELEMENT_MAY_FAIL, MISSED, "array stored: computing an element may fail") \
    X(OPERAND_WRITTEN, MISSED, "array stored: this may write {other} before the array is read") \
    X(OPERAND_FREED, MISSED, "array stored: this may free what {other} points into") \
    X(UNKNOWN_BEFORE_READER, MISSED, \
      "array stored: this may do anything, and comes before the array is read") \
    X(BROADCAST, MISSED, "array stored: this broadcasts it, and would compute it many times") \
    X(MAY_BE_BROADCAST, MISSED, "array stored: it is costly, and this may broadcast it") \
    X(READ_TOO_OFTEN, MISSED, "array stored: computing it for each reader would cost more") \
    X(RAISES_PEAK, MISSED, "array stored: its operands would take more memory than it does") \
    X(FORMULA_TOO_LONG, MISSED, "array stored: its formula is too long for one loop") \
    /* temporaries and lend */ \
    X(RECURSES_WITHOUT, MISSED, \
      "allocation stays on the heap: this may recurse without it, and an area costs each call") \
    X(IN_CALLERS_REGION, PASSED, "allocation made in the caller's region, whenever it lends one") \
    X(REGION_LENT, PASSED, "{callee} builds its results in this function's region") \
    X(REGION_HANDED_ON, PASSED, "{callee} builds its results in the caller's region") \
    X(RESULTS_ESCAPE, MISSED, "results stay on the heap: one may outlive this function") \
    /* regions */ \
    X(IN_REGION, PASSED, "allocation moved to this function's region, whenever that has room") \
    X(KEPT_BY_CALLEE, MISSED, \
      "allocation stays on the heap: it is given to {callee}, which may keep or free it") \
    X(LEFT_TO_CALLER, MISSED, \
      "allocation stays on the heap, unless a caller has a region: it is given to the caller") \
    X(LOST_IN_CALLEE, MISSED, \
      "allocation stays on the heap: {callee} stores or uses it where it cannot be followed") \
    X(CALLEE_NOT_COPIED, MISSED, \
      "allocation stays on the heap: it is made or freed in a call that cannot be given a region") \
    X(COPIES_TOO_LARGE, MISSED, \
      "allocation stays on the heap: the callees that need the region are too large to copy") \
    X(LEFT_FOR_LOOP, MISSED, \
      "allocation stays on the heap: it runs once, and {callee} may need the stack in a loop") \
    X(CALL_REQUIRED, MISSED, \
      "allocation stays on the heap: the allocator is replaced, or is not built in at this call") \
    X(NO_BLOCK, MISSED, "allocation stays on the heap: no model describes what {callee} allocates")
// clang-format on

typedef enum tn_reason {
    TN_REASON_NONE,
#define TN_REASON_ENUMERATOR(name, kind, message) TN_REASON_##name,
    TN_REASONS(TN_REASON_ENUMERATOR)
#undef TN_REASON_ENUMERATOR
} tn_reason;

#endif
