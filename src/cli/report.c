// What the command says on standard error.
#include "cli/cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { WIDEST_LINE = 200 };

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

static void show_place(tn_location place, const char *severity, const char *colour) {
    const char *plain = getenv("NO_COLOR");
    bool is_coloured = isatty(STDERR_FILENO) && (!plain || !*plain);
    fputs(place.file, stderr);
    if (place.line)
        fprintf(stderr, ":%" PRIu32 ":%" PRIu32, place.line, place.column);
    if (is_coloured)
        fprintf(stderr, ": \033[1;%sm%s:\033[0m ", colour, severity);
    else
        fprintf(stderr, ": %s: ", severity);
}

static void show_finding(tn_finding finding) {
    static const char *const names[] = {"note", "warning", "error"}, *const colours[] = {"36", "35",
                                                                                         "31"};
    show_place(finding.location, names[finding.severity], colours[finding.severity]);
    fprintf(stderr, "%s\n", finding.message);
    if (finding.location.line)
        show_line(finding.location);
}

bool report_error(const tn_context *context) {
    const tn_diagnostic *error = tn_context_error(context);
    show_finding((tn_finding){TN_SEVERITY_ERROR, error->location, error->message});
    return false;
}

void report_findings(const tn_module *module) {
    for (size_t i = 0; tn_module_finding(module, i); i++)
        show_finding(*tn_module_finding(module, i));
}

void report_remarks(const tn_module *module) {
    for (size_t i = 0; i < tn_module_remark_count(module); i++) {
        tn_remark remark = tn_module_remark(module, i);
        show_place(remark.location, "remark", remark.kind == TN_REMARK_PASSED ? "32" : "34");
        fputs(remark.message, stderr);
        if (remark.cause.line)
            fprintf(stderr, " at line %" PRIu32, remark.cause.line);
        fprintf(stderr, " [%s]\n", remark.pass);
    }
}

void report_statistics(const tn_module *module, bool as_json) {
    tn_statistic statistic;
    for (size_t i = 0; (statistic = tn_module_statistic(module, i)).name; i++)
        if (as_json)
            fprintf(stderr, "%s\"%s\": %" PRIu64, i ? ", " : "{", statistic.name, statistic.value);
        else
            fprintf(stderr, "%8" PRIu64 " %s\n", statistic.value, statistic.name);
    fputs(as_json ? "}\n" : "", stderr);
}

void report_times(const tn_module *module) {
    tn_statistic step;
    for (size_t i = 0; (step = tn_module_time(module, i)).name; i++)
        if (step.value)
            fprintf(stderr, "%10.3f ms %s\n", (double)step.value / 1e6, step.name);
}

bool write_log(void *unused, const char *data, size_t size) {
    (void)unused;
    return fwrite(data, 1, size, stderr) == size;
}
