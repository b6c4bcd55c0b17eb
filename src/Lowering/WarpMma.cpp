// Dots that each warp computes on its own: by `mma.sync`, or by plain multiply-adds.

#include "Families.h"
#include "SharedBuffers.h"

#include <map>

using namespace llvm;

namespace tric::lowering {
namespace {

/// One operand. Its axes are the accumulator's, with K in place of the other operand's side.
struct Operand {
  Operand(mlir::Value shared, bool isLeft, bool isUnsigned)
      : shared(shared), panels(cast<gpu::SharedType>(shared.getType()).getPanels()),
        element(cast<gpu::SharedType>(shared.getType()).getElementType()),
        side(panels.shape.size() - (isLeft ? 2 : 1)), depth(panels.shape.size() - (isLeft ? 1 : 2)),
        isUnsigned(isUnsigned) {}

  /// What an element of the accumulator needs at `k`.
  template <typename List, typename Index>
  List at(List coordinates, Index k) const {
    coordinates[depth] = k;
    return coordinates;
  }

  mlir::Value shared;
  Panels panels;
  mlir::Type element;
  int64_t side, depth;
  bool isUnsigned;
};

/// Calls `body` for `[start, start + length)` of K: in a loop while a whole `chunk` is left.
Values alongDepth(Emitter &e, int64_t depth, int64_t chunk, Values sums,
                  function_ref<Values(Value *start, int64_t length, Values sums)> body) {
  if (depth >= chunk)
    sums = e.repeat(depth / chunk, sums, [&](Value *trip, ValueList carried) {
      return body(e.times(trip, chunk), chunk, Values(carried));
    });
  return depth % chunk ? body(e.i32(depth / chunk * chunk), depth % chunk, sums) : sums;
}

// Plain multiply-adds.

/// Gives a thread single elements of an operand, and loads them several at a time.
class ElementReader {
public:
  ElementReader(Emitter &e, const Operand &operand, const Layout &layout, Value *start)
      : e(e), operand(operand),
        cursor(e, operand.shared, operand.at(e.threadCoordinates(layout), start)),
        width(16 / operand.panels.elementBytes) {
    if (operand.panels.inner != operand.depth)
      width = std::gcd(width, layout.run(operand.panels.inner));
  }

  Value *read(const Coordinates &ofSum, int64_t k) {
    Coordinates at = operand.at(ofSum, k);
    int64_t within = at[operand.panels.inner] % width;
    at[operand.panels.inner] -= within;
    Values &vector = loaded[at];
    if (vector.empty())
      vector = e.load(cursor.addressOf(at), e.typeOf(operand.element), width);
    return vector[within];
  }

private:
  Emitter &e;
  const Operand &operand;
  PanelCursor cursor;
  int64_t width;
  std::map<Coordinates, Values> loaded;
};

Values multiplyInThreads(Emitter &e, const Operand &lhs, const Operand &rhs, const Layout &layout,
                         const Values &initial) {
  // Enough multiply-adds in a trip to hide its addresses, and few enough for the instruction cache.
  constexpr int64_t perTrip = 512;
  int64_t chunk = std::clamp<int64_t>(bit_floor<uint64_t>(perTrip / initial.size()), 4, 32);
  return alongDepth(e, lhs.panels.shape[lhs.depth], chunk, initial,
                    [&](Value *start, int64_t length, Values sums) {
                      ElementReader left(e, lhs, layout, start), right(e, rhs, layout, start);
                      for (int64_t k = 0; k < length; ++k) {
                        for (auto [number, sum] : enumerate(sums)) {
                          Coordinates at = layout.ofRegister(number);
                          Value *factor = left.read(at, k);
                          sum = e.CreateFMA(factor, right.read(at, k), sum);
                        }
                      }
                      return sums;
                    });
}

// Tensor cores. One instruction takes 16 rows of the left operand and 8 columns of the right. Each
// 8 of those arrive as two words for each lane: one from either half of the instruction's K.

int64_t instructionDepth(const Operand &operand) {
  return std::max<int64_t>(32 / operand.panels.elementBytes, 8);
}

/// Gives a warp the two words of each 8 rows or columns.
class FragmentReader {
public:
  FragmentReader(Emitter &e, const Operand &operand, const Layout &layout, Value *start)
      : e(e), operand(operand), layout(layout),
        cursor(e, operand.shared, ownPlace(operand.at(warpOrigin(e, layout), start))) {}

  Values read(const Coordinates &ofSum, int64_t k) {
    Coordinates at = operand.at(ofSum, k);
    if (!loaded.count(at))
      load(ofSum, at);
    return loaded[at];
  }

private:
  bool isLeft() const { return operand.side < operand.depth; }

  Values ownPlace(Values place) const {
    auto add = [&](int64_t axis, int64_t weight, int64_t size, int64_t stride) {
      Value *digit = e.digitValue({{size}, Level::Lane, weight});
      place[axis] = e.plus(place[axis], e.times(digit, stride));
    };
    if (operand.element.isF64()) {
      // Any order of K will do if both operands share it, so a lane takes two neighbours.
      add(operand.depth, 1, 4, 2);
      add(operand.side, 4, 8, 1);
    } else {
      // Each lane names one row of one of four matrices, in the order that the instruction takes.
      add(operand.panels.inner == operand.depth ? operand.side : operand.depth, 1, 8, 1);
      add(operand.side, isLeft() ? 8 : 16, 2, 8);
      add(operand.depth, isLeft() ? 16 : 8, 2, instructionDepth(operand) / 2);
    }
    return place;
  }

  void load(Coordinates ofSum, const Coordinates &at) {
    Value *address = cursor.addressOf(at);
    if (operand.element.isF64()) {
      loaded[at] = e.load(address, e.getDoubleTy(), 2);
      return;
    }
    ofSum[operand.side] += 8;
    int64_t count = layout.registerAt(ofSum) ? 4 : 2;
    Values words = e.ptx("ldmatrix.sync.aligned.m8n8.x" + Twine(count) +
                             (operand.panels.inner == operand.depth ? "" : ".trans") +
                             ".shared.b16 " + operandList(0, count) + ", [$" + Twine(count) + "];",
                         SmallVector<Type *>(count, e.getInt32Ty()), address, Effects::Convergent);
    loaded[at] = {words[0], words[isLeft() ? 2 : 1]};
    if (count == 4)
      loaded[operand.at(ofSum, at[operand.depth])] = {words[isLeft() ? 1 : 2], words[3]};
  }

  Emitter &e;
  const Operand &operand;
  const Layout &layout;
  PanelCursor cursor;
  std::map<Coordinates, Values> loaded;
};

std::string instructionFor(const Operand &lhs, const Operand &rhs) {
  const char *sum = lhs.element.isInteger() ? "s32" : lhs.element.isF64() ? "f64" : "f32";
  return (Twine("mma.sync.aligned.m16n8k") + Twine(instructionDepth(lhs)) + ".row.col." + sum +
          "." + tensorCoreType(lhs.element, lhs.isUnsigned) + "." +
          tensorCoreType(rhs.element, rhs.isUnsigned) + "." + sum + " " + operandList(0, 4) + ", " +
          operandList(4, 4) + ", " + operandList(8, 2) + ", " + operandList(0, 4) + ";")
      .str();
}

Values multiplyOnTensorCores(Emitter &e, const Operand &lhs, const Operand &rhs,
                             const Layout &layout, const Values &initial) {
  std::string instruction = instructionFor(lhs, rhs);
  SmallVector<Type *> types(4, initial[0]->getType());
  auto moved = [&](Coordinates at, int64_t down, int64_t across) {
    at[lhs.side] += down;
    at[rhs.side] += across;
    return at;
  };
  constexpr int64_t perTrip = 256;
  int64_t step = instructionDepth(lhs);
  int64_t chunk =
      step * std::clamp<int64_t>(bit_floor<uint64_t>(4 * perTrip / initial.size()), 1, 16);
  return alongDepth(
      e, lhs.panels.shape[lhs.depth], chunk, initial,
      [&](Value *start, int64_t length, Values sums) {
        FragmentReader left(e, lhs, layout, start), right(e, rhs, layout, start);
        for (int64_t k = 0; k < length; k += step) {
          for (int64_t first = 0; first < layout.registers(); ++first) {
            Coordinates at = layout.ofRegister(first), registers;
            if (at[lhs.side] % 16 || at[rhs.side] % 8)
              continue;
            for (int64_t i = 0; i < 4; ++i)
              registers.push_back(*layout.registerAt(moved(at, i / 2 * 8, i % 2)));
            Values top = left.read(at, k), bottom = left.read(moved(at, 8, 0), k);
            Values arguments = pick(sums, registers);
            arguments.append({top[0], bottom[0], top[1], bottom[1]});
            append_range(arguments, right.read(at, k));
            for (auto [number, sum] :
                 zip(registers, e.ptx(instruction, types, arguments, Effects::Convergent, 4)))
              sums[number] = sum;
          }
        }
        return sums;
      });
}

} // namespace

bool lowerWarpMma(Emitter &e, mlir::Operation *op) {
  auto mma = dyn_cast<gpu::MmaOp>(op);
  if (!mma)
    return false;
  Operand lhs(mma.getLhs(), /*isLeft=*/true, mma.getLhsUnsigned());
  Operand rhs(mma.getRhs(), /*isLeft=*/false, mma.getRhsUnsigned());
  auto multiply = mma.getTensorCores() ? multiplyOnTensorCores : multiplyInThreads;
  e.set(mma, multiply(e, lhs, rhs, gpu::layoutOf(mma), e.get(mma.getAcc())));
  return true;
}

} // namespace tric::lowering
