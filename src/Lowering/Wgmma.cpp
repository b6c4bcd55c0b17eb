// Dots on Hopper's warpgroup tensor cores.

#include "Families.h"
#include "SharedBuffers.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace llvm;

namespace tric::lowering {
namespace {

constexpr int64_t instructionRows = 64, mostColumns = 256, depthBytes = 32;

/// Makes the 64-bit descriptors of one shared operand.
class Descriptors {
public:
  /// This warpgroup's part starts `group` times `groupStep` into the operand.
  Descriptors(Emitter &e, mlir::Value shared, int64_t depthAxis, Value *group, Shape groupStep)
      : panels(cast<gpu::SharedType>(shared.getType()).getPanels()),
        viewOffset(viewOffsetOf(shared)), transposed(panels.inner != depthAxis) {
    Value *address = e.plus(e.scalar(shared), e.times(group, panels.offsetOf(groupStep)));
    start = e.CreateLShr(e.CreateAnd(address, 0x3FFFF), 4);
  }

  /// The address that the descriptors count from.
  Value *base() const { return start; }

  /// The PTX that sets the register `name`, where `base` names an operand. Computed outside the
  /// instruction's own text, the descriptors of a loop would be hoisted and take its registers.
  std::string set(StringRef name, StringRef base, Shape coordinates) const {
    // The low word has the address and the distance between panels, which matters only where M or N
    // is contiguous. The high word has the distance between groups of 8 rows, and the swizzle.
    int64_t leading = transposed ? panels.panelBytes() : 16;
    int64_t low = (viewOffset + panels.offsetOf(coordinates)) / 16 + (leading / 16 << 16);
    int64_t swizzle = panels.rowBytes == 128 ? 1 : panels.rowBytes == 64 ? 2 : 3;
    return formatv("\tadd.s32 low, {0}, {1};\n\tmov.b64 {2}, {{low, {3}};\n", base, low, name,
                   swizzle << 30 | 8 * panels.rowBytes / 16);
  }

  bool isTransposed() const { return transposed; }

private:
  Panels panels;
  int64_t viewOffset;
  bool transposed;
  Value *start;
};

/// The four words of a left operand in registers, for 64 rows and 16 columns.
Values fragmentOf(Emitter &e, const Layout &layout, ValueList elements, int64_t row,
                  int64_t depth) {
  Values ordered;
  for (int64_t i = 0; i < 8; ++i)
    ordered.push_back(
        elements[*layout.registerAt({row + i / 2 % 2 * 8, depth + i / 4 * 8 + i % 2})]);
  // A word that is or becomes a constant might share its register with a loop's counter, which
  // then changes while the wgmma reads it. ptxas removes these copies.
  return map_to_vector<8>(e.pack(ordered), [&](Value *word) {
    return e.ptx("mov.b32 $0, $1;", word->getType(), word, Effects::None).front();
  });
}

/// The left operand's elements, with zeros where they overhang K.
Values paddedElements(Emitter &e, mlir::Value lhs) {
  Layout layout = gpu::layoutOf(lhs);
  Values elements = e.get(lhs);
  for (auto [element, inside] :
       zip(elements, e.insideMask(layout, {layout.extent(0), tile::shapeOf(lhs)[1]})))
    if (inside != e.getTrue())
      element = e.CreateSelect(inside, element, Constant::getNullValue(element->getType()));
  return elements;
}

/// The columns of one instruction. Its accumulators cannot spill, so they must fit beside a few
/// other registers. `ptxas` counts those that a thread starts with, not what a producer hands over.
int64_t columnsPerInstruction(gpu::WgmmaOp op) {
  constexpr int64_t otherRegisters = 32;
  gpu::LaunchOp launch = gpu::launchOf(op->getParentOfType<tile::KernelOp>());
  int64_t registers =
      gpu::registersPerThread(launch.getThreads() * std::max<int64_t>(launch.getResident(), 1));
  int64_t fitting = std::min(mostColumns, 2 * (registers - otherRegisters));
  return op.getSplit().getColumns() <= fitting ? fitting : bit_floor(uint64_t(fitting));
}

// The fence, the instructions and the commit are one piece of inline PTX, so that LLVM can put no
// write of an accumulator between them.
void lower(Emitter &e, gpu::WgmmaOp op) {
  WgmmaSplit split = op.getSplit().getSplit();
  gpu::SharedType rhsType = op.getRhs().getType();
  mlir::Type element = rhsType.getElementType();
  int64_t bytes = tile::byteWidthOf(element), step = depthBytes / bytes;
  int64_t widest = columnsPerInstruction(op);
  auto lhsType = dyn_cast<gpu::SharedType>(op.getLhs().getType());
  Layout layout = op.getTransposed() ? gpu::layoutOf(op).permuted({1, 0}) : gpu::layoutOf(op);

  Value *group = e.CreateUDiv(e.uniformWarp(), e.i32(warpsPerGroup));
  Descriptors right(e, op.getRhs(), 0,
                    e.CreateURem(e.CreateUDiv(group, e.i32(split.down)), e.i32(split.across)),
                    {0, split.columns});
  std::optional<Descriptors> left;
  if (lhsType)
    left.emplace(e, op.getLhs(), 1, e.CreateURem(group, e.i32(split.down)),
                 Shape({instructionRows, 0}));
  Values leftElements = lhsType ? Values() : paddedElements(e, op.getLhs());

  bool fromZero = mlir::matchPattern(op.getAcc(), mlir::m_PosZeroFloat()) ||
                  mlir::matchPattern(op.getAcc(), mlir::m_Zero());
  Values inputs;
  auto operand = [&](Value *value) {
    inputs.push_back(value);
    return "$" + std::to_string(layout.registers() + inputs.size() - 1);
  };
  std::string suffix =
      formatv("k{0}.{1}.{2}.{3}", step, element.isInteger() ? "s32" : "f32",
              tensorCoreType(lhsType ? lhsType.getElementType() : element, op.getLhsUnsigned()),
              tensorCoreType(element, op.getRhsUnsigned()));
  std::string flags = element.isInteger() ? "" : ", 1, 1";
  if (bytes == 2)
    flags += (left ? left->isTransposed() ? ", 1" : ", 0" : "") +
             std::string(right.isTransposed() ? ", 1" : ", 0");

  std::string leftBase = left ? operand(left->base()) : "", rightBase = operand(right.base());
  size_t bases = inputs.size();
  std::string text = "{\n\t.reg .b32 low;\n\t.reg .b64 left, right;\n\t.reg .pred keep, "
                     "drop;\n\tsetp.eq.s32 keep, 0, 0;\n\tsetp.ne.s32 drop, "
                     "0, 0;\n\twgmma.fence.sync.aligned;\n";
  for (int64_t depth = 0; depth < rhsType.getShape()[0]; depth += step) {
    for (int64_t block = 0; block < split.blocks; ++block) {
      int64_t row = block * split.down * instructionRows;
      if (left)
        text += left->set("left", leftBase, {row, depth});
      std::string a = left ? "left"
                           : "{" +
                                 join(map_to_vector(fragmentOf(e, gpu::layoutOf(op.getLhs()),
                                                               leftElements, row, depth),
                                                    operand),
                                      ", ") +
                                 "}";
      for (int64_t column = 0; column < split.columns; column += widest) {
        int64_t width = std::min(widest, split.columns - column);
        SmallVector<std::string> sums;
        for (int64_t i = 0; i < width / 2; ++i)
          sums.push_back("$" + std::to_string(*layout.registerAt(
                                   {row + i / 2 % 2 * 8, column + i / 4 * 8 + i % 2})));
        text += right.set("right", rightBase, {depth, column});
        text += "\twgmma.mma_async.sync.aligned.m64n" + std::to_string(width) + suffix + " {" +
                join(sums, ", ") + "}, " + a + ", right" +
                (fromZero && depth == 0 ? ", drop" : ", keep") + flags + ";\n";
      }
    }
  }
  text += "\twgmma.commit_group.sync.aligned;\n\t}";

  append_range(e.operandsInFlight.emplace_back(), drop_begin(inputs, bases));

  Values arguments = fromZero ? Values() : e.get(op.getAcc());
  size_t tied = arguments.size();
  append_range(arguments, inputs);
  SmallVector<Type *> results(layout.registers(), e.typeOf(op.getType()));
  e.set(op, e.ptx(text, results, arguments, Effects::Convergent, tied));
}

// The values pass through the instruction, or LLVM could move their uses above it. It also reads
// the finished dots' left operands, or LLVM could reuse their registers before it.
void lower(Emitter &e, gpu::WgmmaWaitOp op) {
  Values registers;
  for (mlir::Value value : op.getValues())
    append_range(registers, e.get(value));
  auto types = map_to_vector(registers, [](Value *value) { return value->getType(); });
  for (; e.operandsInFlight.size() > op.getPending(); e.operandsInFlight.pop_front())
    append_range(registers, e.operandsInFlight.front());
  registers = e.ptx("wgmma.wait_group.sync.aligned " + Twine(op.getPending()) + ";", types,
                    registers, Effects::Convergent, types.size());
  ValueList rest = registers;
  for (mlir::Value result : op.getResults()) {
    int64_t count = gpu::layoutOf(result).registers();
    e.set(result, rest.take_front(count));
    rest = rest.drop_front(count);
  }
}

/// Each warpgroup waits for its turn on a barrier of its own, which it shares with the one before
/// it.
void meetForTurn(Emitter &e, const char *instruction, int64_t groupsAhead) {
  Value *group = e.plus(e.CreateUDiv(e.uniformWarp(), e.i32(warpsPerGroup)), groupsAhead);
  Value *barrier = e.plus(e.CreateURem(group, e.i32(e.warps / warpsPerGroup)), FirstTurnBarrier);
  e.ptx(instruction + Twine(" $0, ") + Twine(2 * warpsPerGroup * warpSize) + ";", {barrier},
        Effects::Convergent);
}

void lower(Emitter &e, gpu::AwaitTurnOp) { meetForTurn(e, "bar.sync", 0); }

void lower(Emitter &e, gpu::PassTurnOp op) {
  e.ifThen(op.getOpening() ? e.CreateICmpUGE(e.uniformWarp(), e.i32(e.warps - warpsPerGroup))
                           : e.getTrue(),
           [&] { meetForTurn(e, "bar.arrive", 1); });
}

} // namespace

bool lowerWgmma(Emitter &e, mlir::Operation *op) {
  return TypeSwitch<mlir::Operation *, bool>(op)
      .Case<gpu::WgmmaOp, gpu::WgmmaWaitOp, gpu::AwaitTurnOp, gpu::PassTurnOp>(
          [&](auto typed) { return lower(e, typed), true; })
      .Default(false);
}

} // namespace tric::lowering
