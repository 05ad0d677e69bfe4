// The formats that tenure reads.
#ifndef TN_FORMAT_FORMATS_H
#define TN_FORMAT_FORMATS_H

#include "ir/format.h"

extern const tn_format tn_mlir_format, tn_llvm_format, tn_sil_format;
extern const tn_comparer tn_mlir_comparer, tn_llvm_comparer, tn_sil_comparer;

// Gives the format `wanted`, or else the one that the file's name or its first lines suggest.
// Refuses binary files.
tn_status tn_choose_format(tn_format_id wanted, tn_text file, tn_text text, tn_error *error,
                           const tn_format **out);

#endif
