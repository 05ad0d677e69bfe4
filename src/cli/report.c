// What the command says on standard error.
#include "cli/cli.h"

#include <inttypes.h>
#include <stdarg.h>

enum { WIDEST_LINE = 200 };

bool complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tenure: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

// Shows the line, or the part of a long one that matters, with a caret under the column.
static void show_line(tn_location place) {
    const unsigned char *line = (const unsigned char *)place.source_line.data;
    size_t column = place.column - 1, size = place.source_line.size;
    size_t first = column > WIDEST_LINE ? column - WIDEST_LINE / 2 : 0;
    for (size_t i = first; i < size && i <= first + WIDEST_LINE; i++)
        fputc((line[i] < ' ' && line[i] != '\t') || line[i] == 0x7f ? '?' : line[i], stderr);
    fputc('\n', stderr);
    for (size_t i = first; i < column && i < size; i++)
        if ((line[i] & 0xc0) != 0x80)
            fputc(line[i] == '\t' ? '\t' : ' ', stderr);
    fputs("^\n", stderr);
}

static void show_place(tn_location place, const char *severity) {
    if (place.line)
        fprintf(stderr, "%s:%" PRIu32 ":%" PRIu32 ": %s: ", place.file, place.line, place.column,
                severity);
    else
        fprintf(stderr, "%s: %s: ", place.file, severity);
}

bool report_error(const tn_context *context) {
    const tn_diagnostic *error = tn_context_error(context);
    show_place(error->location, "error");
    fprintf(stderr, "%s\n", error->message);
    if (error->location.line)
        show_line(error->location);
    return false;
}

void report_remarks(const tn_module *module) {
    for (size_t i = 0; i < tn_module_remark_count(module); i++) {
        tn_remark remark = tn_module_remark(module, i);
        show_place(remark.location, "remark");
        fputs(remark.message, stderr);
        if (remark.cause.line)
            fprintf(stderr, " at line %" PRIu32, remark.cause.line);
        fprintf(stderr, " [%s]\n", remark.pass);
    }
}

void report_statistics(const tn_module *module) {
    tn_statistic statistic;
    for (size_t i = 0; (statistic = tn_module_statistic(module, i)).name; i++)
        fprintf(stderr, "%8" PRIu64 " %s\n", statistic.value, statistic.name);
}
