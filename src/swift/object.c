// Compares the ELF object of a source with that of its LLVM IR.
//
// They would differ if some flag acted only on the way from source. Data must be the same. Code may
// differ in detail, because LLVM's choices follow the order of a value's uses, which text loses.
#include "swift/swift.h"

#include <elf.h>
#include <string.h>

typedef struct object {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
    size_t next; // The section to look at next.
} object;

static bool holds(const object *file, size_t offset, size_t size) {
    return offset <= file->size && size <= file->size - offset;
}

static Elf64_Shdr section_at(const object *file, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, file->bytes + file->header.e_shoff + index * sizeof section, sizeof section);
    return section;
}

static bool open_object(workspace *work, const char *path, object *out) {
    *out = (object){0};
    out->bytes = load_file(work, path, &out->size);
    if (!out->bytes || !holds(out, 0, sizeof out->header))
        return false;
    memcpy(&out->header, out->bytes, sizeof out->header);
    const Elf64_Ehdr *header = &out->header;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_shstrndx >= header->e_shnum ||
        !holds(out, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return false;
    size_t names = section_at(out, header->e_shstrndx).sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section = section_at(out, i);
        if (!holds(out, names, section.sh_name) ||
            (section.sh_type != SHT_NOBITS && !holds(out, section.sh_offset, section.sh_size)))
            return false;
    }
    return true;
}

// Finds the next section that is loaded with the program, and returns its name or NULL.
static const char *next_section(object *file, Elf64_Shdr *out) {
    const char *names = file->bytes + section_at(file, file->header.e_shstrndx).sh_offset;
    while (file->next < file->header.e_shnum) {
        *out = section_at(file, file->next++);
        // The hash serves incremental builds, and is only there if the input was source.
        if ((out->sh_flags & SHF_ALLOC) && strcmp(names + out->sh_name, ".swift_modhash") != 0)
            return names + out->sh_name;
    }
    return NULL;
}

static bool has_similar_size(Elf64_Shdr one, Elf64_Shdr other) {
    enum { PADDING = 32, PERCENT = 100 };
    size_t slack = PADDING + one.sh_size / PERCENT;
    return one.sh_size <= other.sh_size + slack && other.sh_size <= one.sh_size + slack;
}

static bool has_same_bytes(const object *first, Elf64_Shdr one, const object *second,
                           Elf64_Shdr other) {
    return one.sh_size == other.sh_size &&
           (one.sh_type == SHT_NOBITS || memcmp(first->bytes + one.sh_offset,
                                                second->bytes + other.sh_offset, one.sh_size) == 0);
}

bool do_objects_agree(workspace *work, const char *one, const char *other) {
    object first, second;
    if (!open_object(work, one, &first) || !open_object(work, other, &second))
        return false;
    for (;;) {
        Elf64_Shdr a, b;
        const char *name = next_section(&first, &a), *other_name = next_section(&second, &b);
        if (!name || !other_name)
            return name == other_name;
        bool is_code = (a.sh_flags & SHF_EXECINSTR) || strcmp(name, ".eh_frame") == 0;
        if (strcmp(name, other_name) != 0 || a.sh_type != b.sh_type ||
            !(is_code ? has_similar_size(a, b) : has_same_bytes(&first, a, &second, b)))
            return false;
    }
}
