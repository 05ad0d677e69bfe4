// Input and output files. A function here that returns false has said why on standard error.
#ifndef TN_TOOL_FILES_H
#define TN_TOOL_FILES_H

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <tenure/tenure.h>

__attribute__((format(printf, 1, 2))) bool complain(const char *format, ...);

// A copy of an input file, which stays open so that a change to it can be noticed.
typedef struct source {
    const char *name;
    char *text;
    size_t size;
    int descriptor;
    off_t start;        // Where the text begins in the file. Standard input may be part read.
    struct stat status; // As it was before reading.
    time_t opened;
} source;

bool open_source(const char *path, source *out);
// Fails if the file no longer holds the text. Another program may then have been halfway through
// writing it, so call this last, before keeping any result.
bool confirm_source(const source *file);
void close_source(source *file);

// A regular file is written beside its final name, and takes that name only when it is whole.
typedef struct target {
    const char *name;
    FILE *stream;
    char *path, *temporary;
    sigset_t signals; // Those that were blocked before.
    char buffer[1 << 16];
} target;

bool open_target(const char *path, target *out);
bool write_target(void *file, const char *data, size_t size);
// Completes the file, or with `keep` false leaves whatever had its name untouched.
bool close_target(target *file, bool keep);

#endif
