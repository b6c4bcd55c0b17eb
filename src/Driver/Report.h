// `--report`: what each variant needs of the GPU, and the path that each source line got.

#ifndef TRIC_DRIVER_REPORT_H
#define TRIC_DRIVER_REPORT_H

#include "tric/Dialect/Tile/Tile.h"
#include "tric/Emit/Ptxas.h"
#include "tric/Plan/Plan.h"

namespace tric {

/// How one operation of the final GPU IR runs.
struct Path {
  /// Such as "load A [128, 64]: TMA, 4 stages".
  std::string text;
  /// Why it has no faster path, and what to change.
  std::vector<std::string> hints;

  auto operator<=>(const Path &) const = default;
};

/// Nothing for an operation that uses neither memory nor a dot's hardware.
std::optional<Path> pathOf(mlir::Operation *op);

void printReport(llvm::raw_ostream &os, const plan::EntryPoint &entry, const plan::Variant &variant,
                 tile::KernelOp kernel, const emit::KernelUsage &usage);

} // namespace tric

#endif
