#include "tric/Target/Target.h"

namespace tric {
namespace {

constexpr int kib = 1024;
constexpr Target targets[] = {
    {"sm_90", "sm_90a", 90, 227 * kib, 228 * kib, /*embedsPtx=*/false, /*warpgroups=*/true},
    {"compute_90a", "sm_90a", 90, 227 * kib, 228 * kib, /*embedsPtx=*/true, /*warpgroups=*/true},
};

} // namespace

std::span<const Target> Target::all() { return targets; }

const Target *Target::find(std::string_view name) {
  for (const Target &target : targets)
    if (target.name == name)
      return &target;
  return nullptr;
}

const Target &Target::standard() { return targets[0]; }

} // namespace tric
