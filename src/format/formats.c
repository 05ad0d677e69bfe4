#include "format/formats.h"
#include "support/scan.h"

static const struct binary {
    const char *magic, *advice;
} binaries[] = {
    {"ML\xefR", "this is MLIR bytecode; mlir-opt turns it into text"},
    {"BC\xc0\xde", "this is LLVM bitcode; llvm-dis turns it into text"},
    {"\xde\xc0\x17\x0b", "this is LLVM bitcode; llvm-dis turns it into text"},
    {"\xff\xfe", "this is UTF-16; iconv turns it into UTF-8"},
    {"\xfe\xff", "this is UTF-16; iconv turns it into UTF-8"},
};

typedef struct clue {
    const char *text;
    tn_format_id format;
} clue;

static const clue suffixes[] = {{".mlir", TN_FORMAT_MLIR},
                                {".fir", TN_FORMAT_MLIR},
                                {".ll", TN_FORMAT_LLVM},
                                {".sil", TN_FORMAT_SIL}};

// How a line can start in only one of the formats.
static const clue openings[] = {
    {";", TN_FORMAT_LLVM},
    {"@", TN_FORMAT_LLVM},
    {"$", TN_FORMAT_LLVM},
    {"define ", TN_FORMAT_LLVM},
    {"declare ", TN_FORMAT_LLVM},
    {"target ", TN_FORMAT_LLVM},
    {"source_filename", TN_FORMAT_LLVM},
    {"attributes #", TN_FORMAT_LLVM},
    {"module asm", TN_FORMAT_LLVM},
    {"sil ", TN_FORMAT_SIL},
    {"sil_", TN_FORMAT_SIL},
    {"import ", TN_FORMAT_SIL},
    {"module", TN_FORMAT_MLIR},
    {"func", TN_FORMAT_MLIR},
    {"\"", TN_FORMAT_MLIR},
};

static tn_format_id guess(tn_text file, tn_text text) {
    for (size_t i = 0; i < TN_COUNT(suffixes); i++)
        if (tn_text_ends(file, suffixes[i].text))
            return suffixes[i].format;
    for (const char *at = tn_skip_bom(text), *end = tn_text_end(text); at < end;) {
        while (at < end && (tn_is_blank(*at) || *at == '\n'))
            at++;
        for (size_t i = 0; i < TN_COUNT(openings); i++)
            if (tn_text_starts(tn_text_between(at, end), openings[i].text))
                return openings[i].format;
        at = tn_scan_comment(at, end);
    }
    return TN_FORMAT_MLIR;
}

tn_status tn_choose_format(tn_format_id wanted, tn_text file, tn_text text, tn_error *error,
                           const tn_format **out) {
    static const tn_format *const formats[] = {[TN_FORMAT_MLIR] = &tn_mlir_format,
                                               [TN_FORMAT_LLVM] = &tn_llvm_format,
                                               [TN_FORMAT_SIL] = &tn_sil_format};
    for (size_t i = 0; i < TN_COUNT(binaries); i++)
        if (tn_text_starts(text, binaries[i].magic))
            return TN_FAIL(error, TN_ERROR_SYNTAX, NULL, "%s", binaries[i].advice);
    if ((size_t)wanted >= TN_COUNT(formats))
        return TN_FAIL(error, TN_ERROR_REFUSED, NULL, "there is no such format");
    *out = formats[wanted == TN_FORMAT_AUTO ? guess(file, text) : wanted];
    return TN_OK;
}
