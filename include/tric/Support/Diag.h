// The names of the front end's diagnostics.

#ifndef TRIC_SUPPORT_DIAG_H
#define TRIC_SUPPORT_DIAG_H

#include "tric/Support/Diagnostics.h"

namespace tric {

enum class Diag : uint16_t {
#define DIAG(Name) Name,
#include "tric/Support/Diag.def"
};

} // namespace tric

#endif
