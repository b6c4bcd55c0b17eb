// From `NAME=VALUE` on the command line to a kernel's arguments.

#ifndef TRIC_DRIVER_ARGUMENTS_H
#define TRIC_DRIVER_ARGUMENTS_H

#include "tric/Driver/Driver.h"
#include "tric/Plan/Plan.h"
#include "tric/Support/Array.h"

namespace tric {

/// Each has one element for each parameter.
struct Arguments {
  /// The bits of each scalar, size and stride. The executor fills in the addresses.
  std::vector<uint64_t> values;
  /// The memory of each tensor and pointer.
  std::vector<Array> arrays;
  /// Whether an array has its axes reversed, to keep the Fortran order of its file.
  std::vector<bool> columnMajor;
};

/// Reads the files, infers the sizes, and makes the tensors that have no file.
llvm::Expected<Arguments> bindArguments(const plan::EntryPoint &entry, const Assignments &given,
                                        uint64_t numSms, uint64_t seed);

/// The index of the parameter that the user calls `name`.
llvm::Expected<size_t> findParameter(const plan::EntryPoint &entry, const std::string &name);

} // namespace tric

#endif
