#include "format/formats.h"

static const struct binary {
    const char *magic, *advice;
} binaries[] = {
    {"ML\xefR", "this is MLIR bytecode; mlir-opt turns it into text"},
    {"BC\xc0\xde", "this is LLVM bitcode; llvm-dis turns it into text"},
    {"\xde\xc0\x17\x0b", "this is LLVM bitcode; llvm-dis turns it into text"},
    {"\xff\xfe", "this is UTF-16; iconv turns it into UTF-8"},
    {"\xfe\xff", "this is UTF-16; iconv turns it into UTF-8"},
};

tn_status tn_choose_format(tn_format_id wanted, tn_text file, tn_text text, tn_error *error,
                           const tn_format **out) {
    for (size_t i = 0; i < TN_COUNT(binaries); i++)
        if (tn_text_starts(text, binaries[i].magic))
            return TN_FAIL(error, TN_ERROR_SYNTAX, NULL, "%s", binaries[i].advice);
    (void)wanted, (void)file;
    *out = &tn_mlir_format;
    return TN_OK;
}
