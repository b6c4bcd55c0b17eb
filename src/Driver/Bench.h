// What `tric bench` and `tric tune` share: a device that tells the time, and problems on it.

#ifndef TRIC_DRIVER_BENCH_H
#define TRIC_DRIVER_BENCH_H

#include "Arguments.h"
#include "Compiler.h"
#include "tric/Plan/Launch.h"
#include "tric/Plan/Timer.h"
#include "tric/Simulator/Simulator.h"

namespace tric {

/// The GPU, or the simulator.
struct TimedDevice {
  /// Nothing, after an error.
  static std::optional<TimedDevice> open(Compiler &compiler, const RunOptions &options,
                                         Diagnostics &diags);

  /// The image of a module with one entry point, ready to load. Nothing, after an error.
  std::optional<plan::Image> build(Compiler &compiler, mlir::ModuleOp module,
                                   const CompileOptions &options) const;
  /// The error's text, or the simulator's report if it came from there.
  std::string explain(llvm::Error error) const;
  /// Such as "12.34 us", or the simulator's count.
  std::string formatTime(double microseconds) const;

  const Target *target;
  std::optional<sim::Options> simulation;
  plan::Timer timer;
};

/// The microseconds of some runs.
struct Timing {
  double median, least, most;
  size_t runs;
};

/// One problem's arguments in GPU memory.
class Workload {
public:
  static llvm::Expected<Workload> upload(TimedDevice &device, const plan::EntryPoint &entry,
                                         Arguments arguments);

  /// Runs once, from the outputs' first contents. The result has an array for each parameter,
  /// which is empty unless that is an output.
  llvm::Expected<std::vector<Array>> run(plan::LoadedImage &image, const plan::EntryPoint &entry);
  /// Runs for about `budgetMicroseconds`, and restores each `inout` every time.
  llvm::Expected<Timing> time(plan::LoadedImage &image, const plan::EntryPoint &entry,
                              double budgetMicroseconds);

  /// The bytes of all tensors and pointers. An `inout` counts twice.
  uint64_t bytesMoved(const plan::EntryPoint &entry) const;

private:
  Workload(TimedDevice &device, Arguments arguments)
      : device(&device), arguments(std::move(arguments)) {}
  llvm::Error restore(const plan::EntryPoint &entry, bool allOutputs);

  TimedDevice *device;
  Arguments arguments;
  /// By parameter. Only outputs have an original.
  std::vector<plan::DeviceBuffer> buffers, originals;
};

} // namespace tric

#endif
