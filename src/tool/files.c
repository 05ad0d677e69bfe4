// Reading a copy of the input, and replacing the output file only with a whole one.
#include "tool/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tenure: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

enum { CHUNK = 1 << 16, HUGE_PAGE = 2 << 20, TIMESTAMP_SECONDS = 2 };

// Reads to the end, expecting about `expected` bytes. The text is a copy, because a mapping would
// change with the file. Huge pages make the copy nearly as quick.
static bool read_to_end(source *file, size_t expected) {
    size_t capacity = expected + CHUNK;
    if ((errno = expected > INT32_MAX ? EFBIG
                                      : posix_memalign((void **)&file->text, HUGE_PAGE, capacity)))
        return false;
    madvise(file->text, capacity - capacity % HUGE_PAGE, MADV_HUGEPAGE);
    while (file->size <= INT32_MAX) {
        if (file->size == capacity) {
            char *grown = realloc(file->text, capacity *= 2);
            if (!grown)
                return false;
            file->text = grown;
        }
        ssize_t got = read(file->descriptor, file->text + file->size, capacity - file->size);
        if (got <= 0)
            return got == 0;
        file->size += (size_t)got;
    }
    errno = EFBIG;
    return false;
}

bool open_source(const char *path, source *out) {
    *out = (source){.name = path ? path : "<stdin>",
                    .descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO),
                    .opened = time(NULL)};
    if (out->descriptor >= 0 && fstat(out->descriptor, &out->status) == 0) {
        out->start = lseek(out->descriptor, 0, SEEK_CUR);
        if (read_to_end(out, S_ISREG(out->status.st_mode) ? (size_t)out->status.st_size : 0))
            return true;
    }
    return complain("cannot read '%s': %s", out->name,
                    errno == EFBIG ? "it is larger than 2 GiB" : strerror(errno));
}

static bool has_same_bytes(const source *file) {
    char chunk[CHUNK];
    for (size_t at = 0;;) {
        ssize_t got = pread(file->descriptor, chunk, sizeof chunk, file->start + (off_t)at);
        if (got <= 0)
            return got == 0 && at == file->size;
        if ((size_t)got > file->size - at || memcmp(chunk, file->text + at, (size_t)got) != 0)
            return false;
        at += (size_t)got;
    }
}

bool confirm_source(const source *file) {
    // Timestamps are coarse, so an equal one proves something only if it was already old.
    struct timespec then = file->status.st_ctim;
    struct stat now;
    bool is_untouched = then.tv_sec + TIMESTAMP_SECONDS < file->opened &&
                        fstat(file->descriptor, &now) == 0 && now.st_ctim.tv_sec == then.tv_sec &&
                        now.st_ctim.tv_nsec == then.tv_nsec;
    return !S_ISREG(file->status.st_mode) || is_untouched || has_same_bytes(file) ||
           complain("'%s' changed during the run", file->name);
}

void close_source(source *file) {
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    free(file->text);
    *file = (source){0};
}

// Follows symbolic links, also to a file that does not exist yet. Sets `*is_open_file` if
// one leads to a file that is already open, as /dev/stdout does. That must be written in place.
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
