// How the simulator stops: a `Fault` unwinds to the driver call that the user made.

#ifndef TRIC_SIMULATOR_FAULT_H
#define TRIC_SIMULATOR_FAULT_H

#include <cstdint>
#include <string>
#include <string_view>

namespace tric::sim {

/// The values of `CUresult`.
enum class Status : int {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  InvalidDevice = 101,
  InvalidContext = 201,
  NoBinaryForGpu = 209,
  InvalidPtx = 218,
  InvalidHandle = 400,
  NotFound = 500,
  IllegalAddress = 700,
  LaunchTimeout = 702,
  Assert = 710,
  IllegalInstruction = 715,
  MisalignedAddress = 716,
  LaunchFailed = 719,
  NotSupported = 801,
  InvalidClusterSize = 912,
};

struct Fault {
  Status status;
  std::string report;
};

/// Makes `concat` print a number in hexadecimal.
struct Hex {
  uint64_t value;
};

void appendTo(std::string &text, std::string_view piece);
void appendTo(std::string &text, int64_t number);
void appendTo(std::string &text, Hex number);

template <class... Pieces>
[[gnu::cold, gnu::noinline]] std::string concat(Pieces... pieces) {
  std::string text;
  (appendTo(text, pieces), ...);
  return text;
}

/// Fails a driver call for a reason that has no place in the PTX.
[[noreturn]] void refuse(Status status, const std::string &message);

} // namespace tric::sim

#endif
