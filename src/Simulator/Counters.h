// Counts how well a warp's memory accesses coalesce.

#ifndef TRIC_SIMULATOR_COUNTERS_H
#define TRIC_SIMULATOR_COUNTERS_H

#include "Program.h"

namespace tric::sim {

struct Counts {
  uint64_t globalRequests = 0, sectors = 0, sharedRequests = 0, bankConflicts = 0;

  /// One request, in which each active lane accesses `bytes` at its entry of `addresses`.
  void addGlobal(const uint64_t *addresses, Mask active, unsigned bytes);
  void addShared(const uint64_t *addresses, Mask active, unsigned bytes);
};

class CounterTable {
public:
  /// Adds a launch's counts, one for each instruction.
  void add(const Program &program, std::span<const Counts> counts);
  std::string print() const;

private:
  /// By file and line.
  std::map<std::pair<std::string, uint32_t>, Counts> lines;
};

} // namespace tric::sim

#endif
