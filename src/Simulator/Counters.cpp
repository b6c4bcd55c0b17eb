#include "Counters.h"

#include "Machine.h"

#include <cinttypes>
#include <cstdio>

namespace tric::sim {
namespace {

/// The distinct aligned units of `unitBytes` that the lanes touch.
std::vector<uint64_t> unitsTouched(const uint64_t *addresses, Mask lanes, unsigned bytes,
                                   unsigned unitBytes) {
  std::vector<uint64_t> units;
  // The addresses have not been checked yet, so an access's end may not fit in 64 bits.
  for (int lane : Lanes(lanes))
    for (unsigned at = 0; at < addresses[lane] % unitBytes + bytes; at += unitBytes)
      units.push_back(addresses[lane] / unitBytes + at / unitBytes);
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  return units;
}

} // namespace

void Counts::addGlobal(const uint64_t *addresses, Mask active, unsigned bytes) {
  ++globalRequests;
  sectors += unitsTouched(addresses, active, bytes, 32).size();
}

void Counts::addShared(const uint64_t *addresses, Mask active, unsigned bytes) {
  ++sharedRequests;
  // The 32 banks serve 128 bytes at once, so wide accesses go by half or quarter warps.
  unsigned lanesAtOnce = 128 / std::max(bytes, 4u);
  for (unsigned first = 0; first < warpSize; first += lanesAtOnce) {
    unsigned wordsInBank[32] = {}, passes = 1;
    for (uint64_t word : unitsTouched(addresses, active & lowBits(lanesAtOnce) << first, bytes, 4))
      passes = std::max(passes, ++wordsInBank[word % 32]);
    bankConflicts += passes - 1;
  }
}

void CounterTable::add(const Program &program, std::span<const Counts> counts) {
  const Module &module = *program.module;
  for (size_t pc = 0; pc < counts.size(); ++pc) {
    if (!counts[pc].globalRequests && !counts[pc].sharedRequests)
      continue;
    Location location = program.code[pc].location;
    auto file = module.files.find(location.file);
    auto before = std::string_view(module.text).substr(0, location.position);
    Counts &sum = location.line && file != module.files.end()
                      ? lines[{file->second, location.line}]
                      : lines[{"ptx", 1 + std::ranges::count(before, '\n')}];
    sum.globalRequests += counts[pc].globalRequests;
    sum.sectors += counts[pc].sectors;
    sum.sharedRequests += counts[pc].sharedRequests;
    sum.bankConflicts += counts[pc].bankConflicts;
  }
}

std::string CounterTable::print() const {
  std::string table =
      "global requests   sectors  sectors/request  shared requests  bank conflicts  line\n";
  for (const auto &[line, counts] : lines) {
    char row[128];
    double perRequest = double(counts.sectors) / std::max<uint64_t>(counts.globalRequests, 1);
    std::snprintf(row, sizeof row, "%15" PRIu64 " %9" PRIu64 " %16.2f %16" PRIu64 " %15" PRIu64,
                  counts.globalRequests, counts.sectors, perRequest, counts.sharedRequests,
                  counts.bankConflicts);
    table += concat(row, "  ", line.first, ":", line.second, "\n");
  }
  return table;
}

} // namespace tric::sim
