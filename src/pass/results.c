// What the passes record, and how it is put in order and given lines and columns.
#include "ir/format.h"
#include "pass/pass.h"

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// A place whose line is wanted.
typedef struct query {
    const char *at;
    tn_location *location;
} query;
typedef TN_VEC(query) queries;

static int remarks_in_order(const void *first, const void *second) {
    const tn_remark_note *a = first, *b = second;
    return a->at != b->at               ? COMPARE(a->at, b->at)
           : a->function != b->function ? COMPARE(a->function->index, b->function->index)
           : a->serial != b->serial     ? COMPARE(a->serial, b->serial)
                                        : COMPARE(a->cause, b->cause);
}

static int rows_in_order(const void *first, const void *second) {
    const tn_frame_note *a = first, *b = second;
    return a->function != b->function ? COMPARE(a->function->index, b->function->index)
           : a->bytes != b->bytes     ? COMPARE(b->bytes, a->bytes)
           : a->at != b->at
               ? COMPARE(a->at, b->at)
               : strcmp(a->name.size ? a->name.data : "", b->name.size ? b->name.data : "");
}

static int queries_in_order(const void *a, const void *b) {
    return COMPARE(((const query *)a)->at, ((const query *)b)->at);
}

static tn_status ask(const tn_function *function, tn_arena *scratch, queries *list, query asked,
                     tn_source *source) {
    const tn_module *module = function->module;
    if (!tn_text_holds(module->text, asked.at))
        return TN_OK;
    if (asked.location)
        TN_PUSH(scratch, *list, asked);
    return module->format->find_source(function, asked.at, source);
}

static tn_status make_remarks(tn_module *module, tn_remark_notes *notes, tn_arena *scratch,
                              queries *list) {
    tn_results *results = module->results;
    TN_SORT(*notes, remarks_in_order);
    TN_NEW(&module->arena, results->remarks.items, notes->count);
    results->remarks.count = 0;
    TN_EACH (note, *notes) {
        tn_remark *remark = &results->remarks.items[results->remarks.count++];
        *remark = note->remark;
        remark->location.file = module->file;
        TN_TRY(ask(note->function, scratch, list, (query){note->at, &remark->location},
                   &remark->source));
        TN_TRY(ask(note->caller ? note->caller : note->function, scratch, list,
                   (query){note->cause, &remark->cause}, &remark->cause_source));
    }
    return TN_OK;
}

static tn_status make_rows(tn_module *module, tn_frame_notes *notes, tn_arena *scratch,
                           queries *list) {
    tn_results *results = module->results;
    TN_SORT(*notes, rows_in_order);
    TN_NEW(&module->arena, results->rows.items, notes->count);
    results->rows.count = 0;
    TN_EACH (note, *notes) {
        tn_frame_row *row = &results->rows.items[results->rows.count++];
        *row = (tn_frame_row){note->function->name, note->frame_bytes, note->shrunk_bytes,
                              note->bytes,          note->name,        note->is_allocation,
                              note->is_shared};
        TN_TRY(ask(note->function, scratch, list, (query){note->at, &row->location}, &row->source));
        TN_TRY(ask(note->function, scratch, list, (query){note->variable, NULL}, &row->source));
        TN_TRY(ask(note->function, scratch, list, (query){note->suspend, &row->suspend},
                   &row->suspend_source));
        TN_TRY(ask(note->function, scratch, list, (query){note->use, &row->use}, &row->use_source));
    }
    return TN_OK;
}

static int findings_in_order(const void *first, const void *second) {
    const tn_note *a = first, *b = second;
    return a->function != b->function ? COMPARE(a->function->index, b->function->index)
                                      : COMPARE(a->serial, b->serial);
}

// In the order of the text, all places take one pass over it.
static void answer(const tn_module *module, queries *list) {
    tn_locator locator = tn_locator_of(module->file, module->text);
    TN_SORT(*list, queries_in_order);
    TN_EACH (asked, *list)
        *asked->location = tn_locate(&locator, asked->at);
}

tn_status tn_collect_findings(tn_module *module, const tn_module *other, const tn_notes *findings,
                              tn_arena *scratch) {
    tn_results *results = module->results;
    queries lists[2] = {{0}};
    TN_NEW(&module->arena, results->findings.items, findings->count);
    results->findings.count = 0;
    TN_EACH (note, *findings) {
        tn_finding *finding = &results->findings.items[results->findings.count++];
        *finding = (tn_finding){note->severity, {module->file}, note->message};
        TN_PUSH(scratch, lists[other && tn_text_holds(other->text, note->at)],
                (query){note->at, &finding->location});
    }
    answer(module, &lists[0]);
    if (other)
        answer(other, &lists[1]);
    return TN_OK;
}

tn_status tn_collect_results(tn_module *module, tn_pass *const *passes, size_t count,
                             tn_arena *scratch) {
    tn_remark_notes notes = {0}, remarks = {0};
    tn_notes findings = {0};
    tn_frame_notes frame_notes = {0};
    queries list = {0};
    for (size_t i = 0; i < count; i++) {
        for (int counter = 0; counter < TN_COUNTERS; counter++)
            module->results->counters[counter] += passes[i]->counters[counter];
        for (int step = 0; step < TN_MAX_STEPS; step++)
            module->results->times[step] += passes[i]->times[step];
        TN_EACH (note, passes[i]->findings)
            TN_PUSH(scratch, findings, *note);
        TN_EACH (note, passes[i]->remarks)
            TN_PUSH(scratch, notes, *note);
        TN_EACH (note, passes[i]->frame_notes)
            TN_PUSH(scratch, frame_notes, *note);
    }
    TN_TRY(tn_follow_sites(module, &notes, scratch, &remarks));
    TN_TRY(make_remarks(module, &remarks, scratch, &list));
    TN_TRY(make_rows(module, &frame_notes, scratch, &list));
    answer(module, &list);
    TN_SORT(findings, findings_in_order);
    return tn_collect_findings(module, NULL, &findings, scratch);
}
