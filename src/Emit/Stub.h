// One entry point's launch plan, as C.

#ifndef TRIC_EMIT_STUB_H
#define TRIC_EMIT_STUB_H

#include "tric/Plan/Plan.h"

#include "llvm/Support/raw_ostream.h"

namespace tric::emit {

/// Prints `tric_status name(<runtime>call *call, uint64_t *arg)`, where `arg` holds the kernel's
/// arguments. `firstKernel` is the index of the first variant among the image's kernels.
void printStub(llvm::raw_ostream &os, const plan::EntryPoint &entry, const std::string &name,
               const std::string &runtime, unsigned firstKernel);

} // namespace tric::emit

#endif
