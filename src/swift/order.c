// Finds the functions in which edits may have changed the order of deaths, once LLVM has optimised.
//
// Swift's LLVM passes swap releases within a function, as deinit.c explains. They cannot have done
// so in a function that is left with one release at most. Nor can the unedited function have had
// two of the remaining releases side by side, unless it inlined a callee that is now a call.
#include "swift/llvm_text.h"

static bool calls(const function *caller, const char *callee, size_t size) {
    for (size_t i = 1; i < caller->count; i++)
        if (memmem(caller->lines[i].exact, strlen(caller->lines[i].exact), callee, size))
            return true;
    return false;
}

static bool keeps_order(const function *plain, const function *edited) {
    size_t releases = 0;
    for (size_t i = 1; i < edited->count; i++) {
        const char *text = edited->lines[i].exact, *callee = strchr(text, '@');
        if (matches(text, (const char *[]){"*call *@swift_*[Rr]elease*", NULL}))
            releases++;
        else if (callee && strstr(text, "call ") && !starts_with(callee, "@swift_") &&
                 !starts_with(callee, "@llvm.") &&
                 !calls(plain, callee, (size_t)(name_end(callee + 1) - callee)))
            return false;
    }
    return releases <= 1;
}

strings find_reordered(workspace *work, const llvm_text *plain, const llvm_text *edited) {
    strings found = {0};
    for (size_t i = 0; i < edited->name_count; i++) {
        const char *name = edited->names[i].name;
        function before, after;
        if (*name != '@' || !read_function(work, edited, name + 1, &after))
            continue;
        if (!read_function(work, plain, name + 1, &before))
            before = (function){0};
        if (!have_same_instructions(&before, &after) && !keeps_order(&before, &after))
            append(work, &found, name + 1);
    }
    return found;
}
