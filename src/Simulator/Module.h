// A PTX module's top level. Function bodies stay as text until a launch needs them.

#ifndef TRIC_SIMULATOR_MODULE_H
#define TRIC_SIMULATOR_MODULE_H

#include "GlobalMemory.h"
#include "Types.h"

#include <array>
#include <map>
#include <string>
#include <vector>

namespace tric::sim {

using Dim3 = std::array<uint32_t, 3>;

inline uint64_t volume(Dim3 size) { return uint64_t(size[0]) * size[1] * size[2]; }
std::string toString(Dim3 size);

struct Variable {
  std::string_view name;
  Space space = Space::Generic;
  /// Zero for the `.extern .shared` array, whose size the launch gives.
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  /// Within its space. Shared variables get theirs from each kernel that uses them.
  uint64_t address = 0;
};

struct Function {
  std::string_view name;
  bool isKernel = false;
  std::vector<Variable> results, parameters;
  /// The position of the body's `{`, or 0 for a function that is only declared.
  uint32_t body = 0;
  std::optional<Dim3> requiredThreads, maxThreads, requiredCluster;
  uint32_t minBlocksPerSm = 0, maxRegisters = 0;
};

/// A place in the PTX, and the place in the source that `.loc` gives it.
struct Location {
  uint32_t position = 0;
  uint32_t line = 0;
  uint16_t file = 0, column = 0;
};

class Module {
public:
  /// Parses `ptx`, and allocates its `.global` variables.
  Module(std::string ptx, GlobalMemory &memory);
  Module(const Module &) = delete;

  /// `file.tri:3:5`, or `ptx:12` where there is no `.loc`.
  std::string describe(Location location) const;
  /// A line such as `file.tri:3:5: error: message`, then the PTX line.
  std::string report(Location location, std::string_view severity, std::string_view message) const;

  const std::string text;
  int targetArch = 0;
  /// Whether the target, like `sm_90a`, runs on that architecture alone.
  bool targetIsExact = false;
  std::map<std::string_view, Function> functions;
  std::map<std::string_view, Variable> variables;
  std::map<uint32_t, std::string> files;
  std::vector<uint8_t> constantMemory;

  /// Frees the `.global` variables with the module, and also when parsing fails.
  struct Allocations {
    GlobalMemory &memory;
    std::vector<uint64_t> addresses;
    ~Allocations();
  } allocations;
};

/// The generic address of byte 0 of a space other than the global one.
inline uint64_t windowOf(Space space) {
  if (space == Space::Generic || space == Space::Global)
    return 0;
  return uint64_t(space == Space::SharedCluster ? Space::Shared : space) << 32;
}

} // namespace tric::sim

#endif
