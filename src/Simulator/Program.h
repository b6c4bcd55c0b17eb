// A kernel, decoded once into instructions that each work on a whole warp.
//
// A register is a row of 32 cells in the warp's register file: 8 bytes a cell for a 64-bit
// register, else 4, of which a narrower type reads only its low bits. A predicate is one mask of
// lanes. Literals are rows too, in the program's own bank, so that a handler has one kind of
// operand. Calls are inlined.

#ifndef TRIC_SIMULATOR_PROGRAM_H
#define TRIC_SIMULATOR_PROGRAM_H

#include "Module.h"

#include <span>

namespace tric::sim {

struct Warp;
struct Instruction;

constexpr int warpSize = 32;
constexpr uint32_t rowBytes = 4 * warpSize;
/// Shared addresses start here, as they do on the card. Bits 24 and up are the block's rank.
constexpr uint32_t sharedBase = 1024;
constexpr int rankShift = 24;

/// A set of lanes.
using Mask = uint32_t;
constexpr Mask allLanes = ~0u;

using Handler = void (*)(Warp &, const Instruction &, Mask active);
/// What an instruction computes in one lane, from the bits of its sources.
using Scalar = uint64_t (*)(const Instruction &, const uint64_t *sources);

struct Operand {
  /// In bytes, into the register file or the literals.
  uint32_t offset = 0;
  /// Added to an address.
  int32_t displacement = 0;
  bool isLiteral = false, isWide = false, isNegated = false, isResult = false;
};

/// Which lanes must have reached an instruction before it runs.
enum class Meeting : uint8_t {
  None,
  /// Those that its last operand names.
  Members,
  /// All that have not exited.
  Warp,
  /// All 32.
  FullWarp
};

struct Instruction {
  Handler run = nullptr;
  /// In the order in which the PTX has them.
  const Operand *operands = nullptr;
  Operand guard;
  uint16_t numOperands = 0;
  bool isGuarded = false;
  Meeting meeting = Meeting::None;
  /// Whether lanes may also meet at different copies of this instruction.
  bool meetsAnywhere = false;
  /// Whether this is a copy between registers, which `ptxas` makes disappear.
  bool isCopy = false;
  /// Whether this is `wgmma.mma_async`, whose results may be in flight already.
  bool isWgmma = false;

  // The family of instructions gives the rest their meaning.
  Type type = Type::B32, sourceType = Type::B32, otherType = Type::B32;
  Space space = Space::Generic;
  Rounding rounding = Rounding::NearestEven;
  uint8_t mode = 0, count = 1;
  uint16_t flags = 0;
  uint32_t immediate = 0;
  Scalar scalar = nullptr;

  Location location;

  bool has(unsigned flag) const { return flags & flag; }
};

/// A register that holds a value from the start, such as `%tid.x` or a shared variable's address.
struct Preset {
  Operand target;
  uint64_t (*value)(const Warp &, int lane);
  uint32_t addend = 0;
};

struct Program {
  const Module *module = nullptr;
  const Function *kernel = nullptr;
  std::vector<Instruction> code;
  std::vector<Operand> operands;
  std::vector<uint8_t> literals;
  std::vector<Preset> presets;
  /// Where each parameter lies in the parameter space.
  std::vector<uint32_t> parameterOffsets;
  uint32_t parameterBytes = 0, registerBytes = 0, localBytes = 0;
  /// Up to where the dynamic shared memory starts.
  uint32_t staticSharedBytes = 0;
};

Program decode(const Module &module, const Function &kernel);

} // namespace tric::sim

#endif
