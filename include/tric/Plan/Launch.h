// Carries out a launch plan in this process, through the runtime that the headers contain.
// An argument is a scalar's bits or an address, and an error holds the runtime's message.

#ifndef TRIC_PLAN_LAUNCH_H
#define TRIC_PLAN_LAUNCH_H

#include "tric/Plan/Plan.h"

#include "llvm/Support/Error.h"

namespace tric::plan {

/// From now on, finds the driver's functions through `lookup`, and not in its library. Nothing may
/// have been loaded or allocated yet.
void useDriver(void *(*lookup)(const char *name));

/// The compute capability of the current GPU, such as 90.
llvm::Expected<int> currentArch();

/// The sizes of a tensor parameter, which must not be negative or overflow.
llvm::Expected<std::vector<int64_t>> shapeOf(const EntryPoint &entry, const Parameter &tensor,
                                             std::span<const uint64_t> arguments, uint64_t numSms);

/// Makes the stub's checks, and gives each step's grid. It does not touch the driver.
llvm::Expected<std::vector<std::array<int64_t, 3>>>
checkArguments(const EntryPoint &entry, std::span<const uint64_t> arguments, uint64_t numSms);

/// GPU memory in the current context.
class DeviceBuffer {
public:
  static llvm::Expected<DeviceBuffer> copyOf(std::span<const char> bytes);
  llvm::Error copyTo(std::span<char> bytes) const;
  uint64_t address() const { return reinterpret_cast<uintptr_t>(memory.get()); }

private:
  struct Free {
    void operator()(void *memory) const;
  };
  std::unique_ptr<void, Free> memory;
};

/// An image that the driver has loaded.
class LoadedImage {
public:
  /// `image` must outlive the result.
  static llvm::Expected<LoadedImage> load(const Image &image);
  LoadedImage(LoadedImage &&) noexcept;
  ~LoadedImage();

  uint64_t numSms() const;
  /// Does what the stub of `entry`, one of the image's entry points, does.
  llvm::Error launch(const EntryPoint &entry, std::span<const uint64_t> arguments,
                     void *stream = nullptr);
  /// Waits for the null stream.
  llvm::Error synchronize();

private:
  struct State;
  explicit LoadedImage(const Image &image);
  std::unique_ptr<State> state;
};

} // namespace tric::plan

#endif
