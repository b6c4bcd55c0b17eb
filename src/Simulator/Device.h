// The simulated device: its limits, its memory, and the launch of a loaded kernel.

#ifndef TRIC_SIMULATOR_DEVICE_H
#define TRIC_SIMULATOR_DEVICE_H

#include "Machine.h"

namespace tric::sim {

struct Kernel {
  const Module *module;
  const Function *function;
  /// Decoded at the first launch.
  std::optional<Program> program;
  /// Without it, a block has 48 KiB of shared memory in all.
  std::optional<uint32_t> maxDynamicSharedBytes;
  bool allowsLargeClusters = false;
};

struct Device {
  /// The value of a `CUdevice_attribute`.
  int attribute(int which) const;
  uint32_t sharedBytesPerBlock() const;

  std::unique_ptr<Module> load(const char *image);
  /// Sets a `CUfunction_attribute`.
  void setAttribute(Kernel &kernel, int which, int value) const;
  /// Checks the launch as the driver does, and runs it. `cluster` is the launch's attribute.
  void launch(Kernel &kernel, LaunchShape shape, std::optional<Dim3> cluster, void **arguments);

  Options options;
  GlobalMemory memory;
  CounterTable counters;
  /// The warp instructions that all launches have run. Events take each for a nanosecond.
  uint64_t clock = 0;
};

} // namespace tric::sim

#endif
