// Two passes that serve to test readers and other passes. Both take near-linear time.
#include "pass/pass.h"

tn_status tn_run_verify(tn_pass *pass) {
    return tn_function_check(pass->function, &pass->scratch, &pass->error);
}

// Sound because a name is free where no text in the module has it. A pinned value keeps its own.
tn_status tn_run_rename(tn_pass *pass) {
    tn_function *function = pass->function;
    function->spelling.has_chosen_names = true;
    function->spelling.next_name = TN_MAX(function->spelling.next_name, pass->next_name);
    for (tn_op *op = function->root; op && !function->traits.keeps_names; op = tn_walk_next(op)) {
        TN_TRY(tn_values_rename(function, op->results, op->result_count));
        for (const tn_region *region = op->regions; region; region = region->next)
            for (tn_block *block = region->first; block; block = block->next)
                TN_TRY(tn_values_rename(function, block->arguments, block->argument_count));
    }
    pass->next_name = function->spelling.next_name;
    return TN_OK;
}
