#include "format/words.h"

tn_status tn_add_words(tn_arena *arena, tn_word_reader *read, tn_text text, tn_texts *words) {
    const char *end = tn_text_end(text);
    for (tn_text word = read(text.data, end); word.size; word = read(tn_text_end(word), end))
        TN_PUSH(arena, *words, word);
    return TN_OK;
}

typedef struct hole {
    tn_span span;
    const char *word; // NULL for a region.
} hole;

static int by_offset(const void *a, const void *b) {
    uint32_t x = ((const hole *)a)->span.offset, y = ((const hole *)b)->span.offset;
    return (x > y) - (x < y);
}

tn_status tn_add_op_words(tn_arena *arena, tn_word_reader *read, const tn_op *op, uint32_t offset,
                          tn_texts *words) {
    hole few[8];
    TN_VEC(hole) holes = {few, 0, TN_COUNT(few)};
    for (uint32_t i = 0; i < op->operand_count; i++)
        if (op->operands[i].hole.size)
            TN_PUSH(arena, holes, (hole){op->operands[i].hole, "%"});
    for (uint32_t i = 0; i < op->label_count; i++)
        TN_PUSH(arena, holes, (hole){op->labels[i].hole, "^"});
    for (const tn_region *region = op->regions; region; region = region->next) {
        TN_PUSH(arena, holes, (hole){region->hole, NULL});
        for (uint32_t i = 0; region->first && i < region->first->argument_count; i++) {
            const tn_value *argument = &region->first->arguments[i];
            tn_span with_sigil = {argument->site.offset - 1, argument->site.size + 1};
            if (argument->flags & TN_VALUE_IN_HEADER && argument->site.size)
                TN_PUSH(arena, holes, (hole){with_sigil, "%="});
        }
    }
    TN_SORT(holes, by_offset);
    const char *at = op->text + offset;
    TN_EACH (h, holes) {
        TN_TRY(tn_add_words(arena, read, tn_text_between(at, op->text + h->span.offset), words));
        if (h->word)
            TN_PUSH(arena, *words, tn_text_of(h->word));
        at = op->text + h->span.offset + h->span.size;
    }
    return tn_add_words(arena, read, tn_text_between(at, op->text + op->size), words);
}

uint32_t tn_common_words(const tn_texts *first, const tn_texts *second) {
    uint32_t count = 0;
    while (count < first->count && count < second->count &&
           tn_text_equal(first->items[count], second->items[count]))
        count++;
    return count;
}

tn_status tn_add_outline_words(tn_arena *arena, tn_word_reader *read, const tn_module *module,
                               tn_texts *words) {
    const char *at = tn_skip_bom(module->text);
    for (size_t i = 0; tn_module_function(module, i); i++) {
        tn_text function = tn_module_function(module, i)->text;
        TN_TRY(tn_add_words(arena, read, tn_text_between(at, function.data), words));
        TN_PUSH(arena, *words, tn_text_of("{}"));
        at = tn_text_end(function);
    }
    return tn_add_words(arena, read, tn_text_between(at, tn_text_end(module->text)), words);
}
