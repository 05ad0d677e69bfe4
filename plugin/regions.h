// Carries out the plan of the regions pass.
#ifndef TN_PLUGIN_REGIONS_H
#define TN_PLUGIN_REGIONS_H

#include "areas.h"
#include "bridge.h"

namespace tenure {

// The plan numbers `functions`, whose instructions must be those that the passes left. Gives the
// functions of the versions.
std::vector<llvm::Function *> make_regions(tn_planned_versions plan,
                                           llvm::ArrayRef<llvm::Function *> functions,
                                           AreaCounter &counter, bool poisons);

} // namespace tenure

#endif
