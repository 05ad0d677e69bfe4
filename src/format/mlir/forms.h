// Which custom forms mean the same as which generic ones.
#ifndef TN_FORMAT_MLIR_FORMS_H
#define TN_FORMAT_MLIR_FORMS_H

#include "support/arena.h"

// Whether two lists of words, as format/words.h makes them from what follows `name`, spell one
// operation. False also if its custom form is not known.
bool tn_mlir_forms_agree(tn_text name, const tn_texts *custom, const tn_texts *generic);

#endif
