// What each GPU architecture offers. Passes ask about a feature, never about a version number.

#ifndef TRIC_TARGET_TARGET_H
#define TRIC_TARGET_TARGET_H

#include <span>
#include <string_view>

namespace tric {

struct Target {
  /// As `--arch` spells it.
  std::string_view name;
  /// As LLVM and `ptxas` spell it.
  std::string_view processor;
  /// The language's `target.arch`, such as 90.
  int arch;
  /// The most shared memory that one block can have, and all that one SM has.
  int sharedBytesPerBlock;
  int sharedBytesPerSm;
  /// The header embeds PTX, which the driver compiles, in place of a cubin.
  bool embedsPtx;
  /// Hopper's own instructions: wgmma and setmaxnreg, used together with TMA and clusters.
  bool warpgroups;

  bool hasTma() const { return warpgroups; }
  bool hasWgmma() const { return warpgroups; }
  bool hasClusters() const { return warpgroups; }

  static std::span<const Target> all();
  /// The target that `name` spells, or null.
  static const Target *find(std::string_view name);
  static const Target &standard();
};

} // namespace tric

#endif
