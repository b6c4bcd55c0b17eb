// The state of lowering one kernel, and the instructions that every family of operations uses.
//
// The emitter writes one thread's code. A tile is that thread's elements, one LLVM scalar for each
// register of the layout; a scalar is a list of one. The 8-bit floats are `i8`, pointers are in the
// global address space, and a shared address is an `i32`.

#ifndef TRIC_LOWERING_EMITTER_H
#define TRIC_LOWERING_EMITTER_H

#include "tric/Dialect/TileGpu/TileGpu.h"

#include "llvm/IR/IRBuilder.h"

#include <deque>

namespace tric::lowering {

using Values = llvm::SmallVector<llvm::Value *, 8>;
using ValueList = llvm::ArrayRef<llvm::Value *>;

/// What the optimizer may do with a piece of inline PTX.
enum class Effects {
  /// Move it, merge it or drop it.
  None,
  /// Keep it in order with memory accesses.
  Memory,
  /// The same, and several threads take part.
  Convergent,
};

enum NamedBarrier : int { BlockBarrier, ConsumerBarrier, ProducerBarrier, FirstTurnBarrier };

enum class Shuffle { Index, Up, Down, Xor };

class Emitter : public llvm::IRBuilder<llvm::ConstantFolder, llvm::IRBuilderCallbackInserter> {
public:
  Emitter(tile::KernelOp kernel, llvm::Function *function);

  tile::KernelOp kernel;
  llvm::Function *function;
  /// The number of warps in this role. The computing ones come first in the block.
  int64_t warps;
  bool inProducer = false;
  /// This thread's numbers within its role, as `i32`.
  llvm::Value *thread, *lane, *warp;

  // Values.

  /// A copy, since setting another value may move the list.
  Values get(mlir::Value value) const;
  llvm::Value *scalar(mlir::Value value) const;
  void set(mlir::Value value, ValueList elements);
  /// The type of a scalar, or of a tile's elements.
  llvm::Type *typeOf(mlir::Type type);
  llvm::Module &module() { return *function->getParent(); }

  // Operations and control flow.

  /// Lowers a block's operations, all but its terminator.
  void emitBlock(mlir::Block &block);
  /// Runs a reduction's or scan's region on two tuples of scalars.
  Values combine(mlir::Region &combiner, ValueList earlier, ValueList later);
  void ifThen(llvm::Value *condition, llvm::function_ref<void()> body);
  /// A loop of `count` trips, at least one. `body` gets the `i32` trip and the carried values.
  Values repeat(int64_t count, ValueList initial,
                llvm::function_ref<Values(llvm::Value *, ValueList)> body);
  /// A local variable, which LLVM will keep in a register.
  llvm::AllocaInst *variable(llvm::Value *initial);

  // Index arithmetic that folds its constants.

  llvm::Value *i32(int64_t number) { return getInt32(uint32_t(number)); }
  llvm::Value *plus(llvm::Value *value, int64_t number);
  llvm::Value *plus(llvm::Value *left, llvm::Value *right);
  llvm::Value *times(llvm::Value *value, int64_t number);
  llvm::Value *both(llvm::Value *left, llvm::Value *right);
  /// The sum of `coordinates[i] * strides[i]`.
  llvm::Value *offsetOf(ValueList coordinates, Shape strides);

  // Layouts.

  /// This thread's value of a lane or warp digit.
  llvm::Value *digitValue(const PlacedDigit &digit);
  /// The number that this thread's values of some digits spell, fastest first.
  llvm::Value *numberFrom(llvm::ArrayRef<PlacedDigit> digits);
  /// `Layout::ofThread` for this thread, as `i32`.
  Values threadCoordinates(const Layout &layout);
  /// Whether this thread is the first of those that hold the same elements.
  llvm::Value *isOwner(const Layout &layout);
  /// For each register, whether it holds an element of `shape` and not overhang.
  Values insideMask(const Layout &layout, Shape shape);
  /// `warp`, in a form that `ptxas` knows to be the same in every lane.
  llvm::Value *uniformWarp();

  // Instructions.

  /// Inline PTX with LLVM's `$0` operands: the results, then the arguments, each in the kind of
  /// register that its type needs. The first `tied` arguments share the results' registers, and
  /// have no number of their own in `text`.
  Values ptx(const llvm::Twine &text, llvm::ArrayRef<llvm::Type *> results, ValueList arguments,
             Effects effects, size_t tied = 0);
  void ptx(const llvm::Twine &text, ValueList arguments = {}, Effects effects = Effects::Memory) {
    ptx(text, {}, arguments, effects);
  }
  /// Waits for all the threads of this role.
  void barrier();
  /// Another lane's `value`, of any type. All 32 lanes must take part.
  llvm::Value *shuffle(Shuffle mode, llvm::Value *value, llvm::Value *operand);

  // Memory. An `i32` address is shared and a pointer global. An `i1` takes a byte.

  llvm::Value *sharedAddress(int64_t offset);
  /// The buffer or scratch that allocation gave `op`.
  llvm::Value *sharedAddress(mlir::Operation *op);
  /// One aligned access of up to 16 bytes. Where `predicate` is false, gives `other`, or zeros.
  Values load(llvm::Value *address, llvm::Type *element, int64_t count,
              llvm::Value *predicate = nullptr, ValueList other = {});
  void store(llvm::Value *address, ValueList elements, llvm::Value *predicate = nullptr);
  /// Elements of 1, 2 or 4 bytes as `i32` words, or 8-byte ones as `i64`, low bits first. Less than
  /// a word's worth gives one narrower integer.
  Values pack(ValueList elements);
  Values unpack(ValueList words, llvm::Type *element);

  /// Whether this is the one thread of a producer that speaks to TMA.
  llvm::Value *isLeader() { return warps == 1 ? getTrue() : CreateIsNull(thread); }

  /// For each wgmma that has not been waited for, oldest first, the words of its left operand.
  std::deque<Values> operandsInFlight;

  /// Called before each operation, to give the instructions its source line.
  std::function<void(mlir::Location)> locate;
  /// Set once an operation has reported that it cannot be lowered.
  bool failed = false;

private:
  llvm::DenseMap<mlir::Value, Values> values;
  llvm::Value *warpFromShuffle = nullptr;
  /// The thread's length so far, and the instructions that it does not include yet.
  int64_t instructions = 0;
  std::vector<llvm::Instruction *> uncounted;
};

/// The size in memory of an element.
int64_t byteWidthOf(llvm::Type *element);
/// The elements in some registers.
inline Values pick(ValueList elements, Shape registers) {
  return llvm::map_to_vector<8>(registers, [&](int64_t number) { return elements[number]; });
}
/// The text "{$first, $first+1, ...}".
std::string operandList(int64_t first, int64_t count);
/// How a tensor-core instruction spells the type of an operand.
const char *tensorCoreType(mlir::Type element, bool isUnsigned);

} // namespace tric::lowering

#endif
