// `tenure frames COMPILER ARGS...`: compiles with and without tenure's passes, and has the plugin
// report each frame. The compiler stops before it writes any code.
#include "cli/frame_layout.h"
#include "launcher/plugin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// ---- Reading records. plugin/frame_view.h has their form.

static bool read_record(const char **at, const char *end, frame_part *out) {
    const char *fields[8];
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (*at >= end)
            return false;
        fields[i] = *at;
        *at += strlen(*at) + 1;
    }
    *out = (frame_part){.kind = fields[0],
                        .offset = strtoull(fields[1], NULL, 10),
                        .bytes = strtoull(fields[2], NULL, 10),
                        .name = fields[3],
                        .type = fields[4],
                        .file = fields[5],
                        .line = strtoull(fields[6], NULL, 10),
                        .symbol = fields[7]};
    return true;
}

// Texts lie in the order of the records, which settles what is equal.
static int by_offset(const void *first, const void *second) {
    const frame_part *a = first, *b = second;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset)
           : a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes)
                                  : COMPARE(a->kind, b->kind);
}

static void add_padding(frame_layout *frame, uint64_t from, uint64_t to) {
    if (from < to)
        frame->parts[frame->part_count++] =
            (frame_part){"padding", "", "", "", "", from, to - from};
}

static frame_layout lay_out(workspace *work, frame_part whole, frame_part *parts, size_t count) {
    frame_layout frame = {whole, allocate(work, 2 * count + 1, sizeof *parts)};
    uint64_t covered = 0;
    qsort(parts, count, sizeof *parts, by_offset);
    for (frame_part *part = parts; part < parts + count; part++) {
        add_padding(&frame, covered, part->offset);
        part->is_shared = part->offset < covered;
        frame.parts[frame.part_count++] = *part;
        covered = part->offset + part->bytes > covered ? part->offset + part->bytes : covered;
    }
    add_padding(&frame, covered, whole.bytes);
    return frame;
}

static frame_layouts read_frames(workspace *work, const char *path) {
    size_t size = 0, count = 0;
    const char *text = load_file(work, path, &size);
    frame_layouts frames = {0};
    if (!text) // There is no coroutine.
        return frames;
    for (const char *at = text; read_record(&at, text + size, &(frame_part){0});)
        count++;
    frame_part *records = allocate(work, count, sizeof *records), *end = records;
    for (const char *at = text; end < records + count; end++)
        read_record(&at, text + size, end);
    frames.items = allocate(work, count, sizeof *frames.items);
    for (frame_part *first = records, *next; first < end; first = next) {
        for (next = first + 1; next < end && strcmp(next->kind, "frame") != 0;)
            next++;
        frames.items[frames.count++] = lay_out(work, *first, first + 1, (size_t)(next - first - 1));
    }
    return frames;
}

// ---- The two builds

static int by_coroutine(const void *first, const void *second) {
    const frame_part *a = &((const frame_layout *)first)->whole;
    const frame_part *b = &((const frame_layout *)second)->whole;
    int order = strcmp(a->symbol, b->symbol);
    return order ? order : strcmp(a->file, b->file);
}

static int by_size(const void *first, const void *second) {
    const frame_layout *a = first, *b = second;
    return a->whole.bytes != b->whole.bytes ? COMPARE(b->whole.bytes, a->whole.bytes)
                                            : by_coroutine(a, b);
}

static void pair_up(frame_layouts *shown, frame_layouts *others) {
    if (!shown->count || !others->count)
        return;
    qsort(others->items, others->count, sizeof *others->items, by_coroutine);
    qsort(shown->items, shown->count, sizeof *shown->items, by_size);
    for (frame_layout *frame = shown->items; frame < shown->items + shown->count; frame++)
        frame->other = bsearch(frame, others->items, others->count, sizeof *frame, by_coroutine);
}

// Leaves out the launcher, any cache and the plugin, and notes whether tenure was asked for.
static strings plain_command(workspace *work, const char *const *words, bool *has_tenure) {
    size_t launcher = strcmp(basename(words[0]), "tenure-cc") == 0 ? 1
                      : strcmp(words[1], "cc") == 0 && words[2]    ? 2
                                                                   : 0;
    strings command = {0};
    *has_tenure = launcher > 0;
    words += launcher;
    words += find_compiler(words);
    for (append(work, &command, *words++); *words; words++) {
        *has_tenure |= adds_plugin(*words);
        if (!adds_plugin(*words))
            append(work, &command, *words);
    }
    return command;
}

static bool compile(workspace *work, strings plain, const char *plugin, bool with_passes,
                    frame_layouts *out) {
    const char *path = temporary(work, with_passes ? "with" : "without");
    strings command = {0};
    append_all(work, &command, plain.items);
    APPEND(work, &command, "-g", "-w", "-Qunused-arguments", "-fno-lto", "-fsyntax-only", "-Xclang",
           "-emit-llvm-only", print(work, "-fplugin=%s", plugin),
           print(work, "-fpass-plugin=%s", plugin), "-mllvm",
           print(work, "-tenure-frames=%s", path));
    if (!with_passes)
        APPEND(work, &command, "-mllvm", "-tenure-passes=none");
    if (run_command(work, command, NULL, NULL) != 0)
        return complain("the compiler has failed");
    *out = read_frames(work, path);
    out->is_with_tenure = with_passes;
    return true;
}

static bool is_within(const frame_layouts *frames, uint64_t limit) {
    bool is = true;
    for (const frame_layout *frame = frames->items; frame < frames->items + frames->count; frame++)
        if (frame->whole.bytes > limit)
            is = complain(
                "%s:%" PRIu64 ": the frame of %s has %" PRIu64 " bytes, more than %" PRIu64,
                frame->whole.file, frame->whole.line, frame->whole.type, frame->whole.bytes, limit);
    return is;
}

static bool show(workspace *work, const settings *chosen) {
    bool has_tenure;
    strings command = plain_command(work, (const char *const *)chosen->command, &has_tenure);
    const char *reason, *plugin = find_plugin(work, command.items, "clang", &reason);
    frame_layouts shown = {0}, others = {0};
    target output;
    if (!plugin)
        return complain("the frames cannot be shown: %s", reason);
    if (!compile(work, command, plugin, has_tenure, &shown) ||
        (shown.count && !compile(work, command, plugin, !has_tenure, &others)) ||
        !open_target(chosen->output, &output))
        return false;
    pair_up(&shown, &others);
    if (chosen->json)
        put_frame_json(output.stream, &shown);
    else
        put_frame_table(work, output.stream, &shown);
    return close_target(&output, true) &&
           (!chosen->has_limit || !shown.count || is_within(&shown, chosen->max_bytes));
}

bool show_compiled_frames(const settings *chosen) {
    workspace work;
    if (!open_workspace(&work))
        return false;
    bool done = show(&work, chosen);
    close_workspace(&work);
    return done;
}
