// Reading the input, and replacing the output file only with a whole one.
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_stream(int descriptor, source *out) {
    // One byte past the library's limit is enough for it to refuse.
    const size_t limit = (size_t)INT32_MAX + 1;
    for (size_t capacity = 0; out->size < limit;) {
        if (out->size == capacity) {
            capacity = capacity ? capacity * 2 : 1 << 16;
            char *grown = realloc(out->text, capacity);
            if (!grown)
                return false;
            out->text = grown;
        }
        ssize_t got = read(descriptor, out->text + out->size, capacity - out->size);
        if (got <= 0)
            return got == 0;
        out->size += (size_t)got;
    }
    return true;
}

static bool map_file(int descriptor, size_t size, source *out) {
    int flags = MAP_PRIVATE | (size <= INT32_MAX ? MAP_POPULATE : 0);
    void *text = mmap(NULL, size, PROT_READ, flags, descriptor, 0);
    if (text != MAP_FAILED)
        *out = (source){out->name, text, size, true};
    return out->is_mapped;
}

bool open_source(const char *path, source *out) {
    *out = (source){.name = path ? path : "<stdin>"};
    int descriptor = path ? open(path, O_RDONLY) : STDIN_FILENO;
    struct stat status;
    bool done = descriptor >= 0 && fstat(descriptor, &status) == 0 &&
                (path && S_ISREG(status.st_mode) && status.st_size > 0
                     ? map_file(descriptor, (size_t)status.st_size, out)
                     : read_stream(descriptor, out));
    if (!done)
        complain("cannot read '%s': %s", out->name, strerror(errno));
    if (path && descriptor >= 0)
        close(descriptor);
    return done;
}

void close_source(source *file) {
    if (file->is_mapped)
        munmap(file->text, file->size);
    else
        free(file->text);
}

// Follows symbolic links, also to a file that does not exist yet. Notes a link of the
// kernel's to an open file, like /dev/stdout, which must be written in place.
static char *follow_links(const char *path, bool *is_open_file) {
    char *current = strdup(path), link[PATH_MAX];
    ssize_t size;
    for (int step = 0; current && (size = readlink(current, link, sizeof link - 1)) > 0; step++) {
        const char *slash = strrchr(current, '/');
        int kept = link[0] == '/' || !slash ? 0 : (int)(slash + 1 - current);
        char *next = NULL;
        *is_open_file |= strncmp(current, "/proc/", 6) == 0 || strncmp(current, "/dev/fd/", 8) == 0;
        errno = ELOOP;
        if (step == 40 || asprintf(&next, "%.*s%.*s", kept, current, (int)size, link) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

static FILE *open_temporary(target *file, const struct stat *old) {
    if (old && access(file->path, W_OK) != 0)
        return NULL;
    const char *slash = strrchr(file->path, '/');
    char *name;
    if (asprintf(&name, "%.*s.tenure-XXXXXX", slash ? (int)(slash + 1 - file->path) : 0,
                 file->path) < 0)
        return NULL;
    // Until the file has its final name or none, a request to stop waits.
    sigset_t stops;
    sigemptyset(&stops);
    for (const int *stop = (int[]){SIGINT, SIGTERM, SIGHUP, SIGXFSZ, 0}; *stop; stop++)
        sigaddset(&stops, *stop);
    sigprocmask(SIG_BLOCK, &stops, &file->signals);
    int descriptor = mkstemp(name);
    if (descriptor < 0) {
        free(name);
        return NULL;
    }
    file->temporary = name;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, old ? old->st_mode & 0777 : 0666 & ~mask);
    return fdopen(descriptor, "w");
}

bool open_target(const char *path, target *out) {
    *out = (target){.name = path ? path : "<stdout>", .stream = path ? NULL : stdout};
    if (path) {
        struct stat old;
        bool exists = stat(path, &old) == 0, in_place = exists && !S_ISREG(old.st_mode);
        out->path = follow_links(path, &in_place);
        if (out->path)
            out->stream = in_place ? fopen(path, "a") : open_temporary(out, exists ? &old : NULL);
    }
    if (out->stream)
        return setvbuf(out->stream, out->buffer, _IOFBF, sizeof out->buffer) == 0;
    complain("cannot write '%s': %s", out->name, strerror(errno));
    return close_target(out, false);
}

bool write_target(void *file, const char *data, size_t size) {
    const target *to = file;
    return fwrite_unlocked(data, 1, size, to->stream) == size ||
           complain("cannot write '%s': %s", to->name, strerror(errno));
}

bool close_target(target *file, bool keep) {
    bool is_whole = file->stream && !ferror(file->stream);
    is_whole &= file->stream && fclose(file->stream) == 0;
    if (keep && (!is_whole || (file->temporary && rename(file->temporary, file->path) != 0)))
        keep = complain("cannot write '%s': %s", file->name, strerror(errno));
    if (file->temporary) {
        if (!keep)
            unlink(file->temporary);
        signal(SIGXFSZ, SIG_IGN);
        sigprocmask(SIG_SETMASK, &file->signals, NULL);
    }
    free(file->temporary);
    free(file->path);
    return keep;
}
