// The JSON file that `tric tune` writes and `--tuning` reads. docs/tuning.md describes it.

#ifndef TRIC_DRIVER_TUNINGFILE_H
#define TRIC_DRIVER_TUNINGFILE_H

#include "tric/Frontend/Frontend.h"

#include "llvm/Support/JSON.h"

namespace tric {

/// The winner for one problem.
struct TuningResult {
  std::string kernel;
  int64_t arch = 0;
  /// The integer arguments, by name.
  std::map<std::string, int64_t> problem;
  Configuration winner;
  /// The other fields, which are for people: the device, the times.
  llvm::json::Object notes;
};

llvm::Expected<std::vector<TuningResult>> readTuningFile(const std::string &path);
std::string formatTuningFile(llvm::ArrayRef<TuningResult> results);

/// Such as "BM=64 stages=3", or "the defaults".
std::string describe(const Configuration &configuration);

} // namespace tric

#endif
