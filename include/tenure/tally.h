/// Counters for JIT-compiled code that is being measured. Any thread may call these at any time.
#ifndef TENURE_TALLY_H
#define TENURE_TALLY_H

#include <tenure/tenure.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The allocations of one site, while one call was the thread's current one.
typedef struct tn_tally {
    uint64_t key; // The call in the high half, and the site in the low one.
    uint64_t count, bytes, largest;
} tn_tally;

/// Makes `call` the thread's current call, and gives the last one. At first that is 0.
TN_API uint32_t tn_tally_set_call(uint32_t call);

/// Adds an allocation to `table`, which has `size` entries and starts as zeros. `site` is not 0.
/// The first entry keeps the key 0, and takes what finds no room in the others.
TN_API void tn_tally_add(tn_tally *table, size_t size, uint32_t site, size_t bytes);

/// The calls of one compiled function from an interpreter.
typedef struct tn_call_tally {
    uint64_t count;
    uint64_t inside;  // Nanoseconds in the function.
    uint64_t between; // Those since the thread's last such call ended, if under 10 ms each time.
    void (*sample)(void); // Runs before call number 256, and before each later power of two.
} tn_call_tally;

/// Gives the time, for tn_tally_end_call.
TN_API uint64_t tn_tally_begin_call(tn_call_tally *calls);
TN_API void tn_tally_end_call(tn_call_tally *calls, uint64_t begun);

#ifdef __cplusplus
}
#endif
#endif
