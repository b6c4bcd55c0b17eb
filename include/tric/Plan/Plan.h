// The launch plan: all that happens on the host between a call and its kernel, as data.
//
// A call checks each tensor's sizes, the requirements and the grid, and clears `zeroed` outputs.
// Unless the grid is empty, it then launches the first variant whose guards hold.

#ifndef TRIC_PLAN_PLAN_H
#define TRIC_PLAN_PLAN_H

#include "tric/Plan/Computation.h"
#include "tric/Support/ElementType.h"
#include "tric/Target/Target.h"

#include <optional>

namespace tric::plan {

enum class Access : uint8_t { In, Out, InOut, Zeroed };

/// One size of a tensor.
struct Size {
  Computation value;
  /// The parameter that stands alone as this size, if one does.
  std::optional<unsigned> parameter;
};

/// One argument of the kernel.
struct Parameter {
  /// A `Strided` tensor is followed by one `Stride` for each axis.
  enum class Kind : uint8_t { Scalar, Size, Pointer, Tensor, Strided, Stride };

  std::string name;
  Kind kind;
  Access access;
  ElementType type;
  std::vector<Size> sizes;

  bool isTensor() const { return kind == Kind::Tensor || kind == Kind::Strided; }
  bool isMemory() const { return isTensor() || kind == Kind::Pointer; }
};

/// A requirement or a guard.
struct Condition {
  Computation holds;
  std::string text;
};

/// How TMA sees a tensor. Axes run from the contiguous one outward.
struct TensorMap {
  unsigned elementBytes;
  /// 32, 64 or 128, or 0 for none.
  unsigned swizzleBytes;
  std::vector<uint32_t> box;
};

/// A parameter that the stub adds after the kernel's own.
struct ExtraArgument {
  /// A scalar; or a tensor map's address, its sizes, and the byte strides of all axes but the
  /// first.
  Computation values;
  std::optional<TensorMap> map;
};

struct Variant {
  std::string name;
  /// The kernel's name in the PTX.
  std::string symbol;
  std::vector<Condition> guards;
  std::vector<ExtraArgument> extras;
  /// The number of blocks, and how many of them make a cluster.
  Computation blocks;
  unsigned threads = 0;
  unsigned sharedBytes = 0;
};

struct EntryPoint {
  std::string name;
  std::string doc;
  std::vector<Parameter> parameters;
  std::vector<Condition> requirements;
  /// The number of programs on each of three axes.
  Computation grid;
  /// In order of preference. The last has no guard.
  std::vector<Variant> variants;
};

/// A source file, compiled for one target.
struct Image {
  const Target *target = nullptr;
  std::vector<EntryPoint> entryPoints;
  /// A cubin, or PTX.
  std::string code;

  /// The range of compute capabilities that run the code.
  int leastArch() const { return target->arch; }
  int mostArch() const;
  bool runsOn(int arch) const { return leastArch() <= arch && arch <= mostArch(); }
};

} // namespace tric::plan

#endif
