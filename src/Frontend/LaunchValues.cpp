#include "LaunchValues.h"

#include "mlir/IR/IRMapping.h"

namespace tric::frontend {
namespace {

constexpr unsigned maxChain = 65536;

class Hoister {
public:
  Hoister(Emitter &e, SourceRange range) : e(e), range(range), top(e, &e.kernelBlock()) {}

  mlir::Value hoist(mlir::Value value) {
    if (mlir::Value known = hoisted.lookupOrNull(value))
      return known;
    llvm::SaveAndRestore nested(depth, depth + 1);
    mlir::Operation *op = value.getDefiningOp();
    if (depth > maxChain)
      fail("too long a chain of operations");
    if (!op && value.getParentBlock() != &e.kernelBlock())
      fail("a loop's variable");
    if (!op)
      return value;

    unsigned number = llvm::cast<mlir::OpResult>(value).getResultNumber();
    if (auto branch = llvm::dyn_cast<scf::IfOp>(op)) {
      // What can be hoisted cannot fault, so both sides may be computed, but for their loops.
      mlir::Value condition = hoist(branch.getCondition());
      mlir::Value ifTrue = hoist(branch.thenYield().getOperand(number));
      mlir::Value ifFalse = hoist(branch.elseYield().getOperand(number));
      hoisted.map(value, e.select(condition, ifTrue, ifFalse));
    } else if (llvm::isa<tile::MultipleOfOp>(op)) {
      hoisted.map(value, hoist(op->getOperand(0)));
    } else {
      hoistWhole(op);
    }
    return hoisted.lookup(value);
  }

private:
  [[noreturn]] void fail(StringRef cause) {
    throw Failure(e.error(range, Diag::NotLaunchValue)
                  << "this is evaluated before the launch, but depends on " << cause << hint
                  << "the stub knows scalar parameters, sizes, compile-time values and num_sms()");
  }

  void check(mlir::Operation *op) {
    if (llvm::isa<tile::LoadOp, tile::GatherOp, tile::AtomicOp, tile::StoreOp, tile::ScatterOp>(op))
      fail("GPU memory");
    if (llvm::isa<tile::ProgramIdOp>(op))
      fail("'program_id'");
    if (llvm::isa<tile::NumProgramsOp>(op))
      fail("'num_programs'");
    if (llvm::isa<tile::AsmOp, tile::ApproxOp, tile::PrintOp>(op))
      fail("a function that only the GPU has");
    if (llvm::any_of(op->getOperands(), tile::isTile))
      fail("a tile");
  }

  /// Whether the branches around `op` lead to it. Null if there are none.
  mlir::Value isReached(mlir::Operation *op) {
    auto branch = llvm::dyn_cast_if_present<scf::IfOp>(op->getParentOp());
    if (!branch)
      return nullptr;
    mlir::Value outer = isReached(branch), condition = hoist(branch.getCondition());
    return e.both(outer, op->getBlock() == branch.thenBlock() ? condition : e.invert(condition));
  }

  /// A loop that the program skips might never end, so its copy is skipped too.
  mlir::ValueRange copyIf(mlir::Value condition, mlir::Operation *loop) {
    auto branch = e.create<scf::IfOp>(loop->getResultTypes(), condition, /*withElseRegion=*/true);
    Emitter::InBlock taken(e, branch.thenBlock());
    e.create<scf::YieldOp>(e.builder.clone(*loop, hoisted)->getResults());
    Emitter::InBlock skipped(e, branch.elseBlock());
    e.create<scf::YieldOp>(
        llvm::map_to_vector(loop->getResultTypes(), [&](mlir::Type type) { return e.zero(type); }));
    return branch.getResults();
  }

  /// An operation, or a whole loop.
  void hoistWhole(mlir::Operation *op) {
    bool moves = op->getBlock() != &e.kernelBlock();
    op->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *inner) {
      check(inner);
      for (mlir::Value operand : inner->getOperands())
        if (mlir::Operation *owner = operand.getParentBlock()->getParentOp();
            !owner || !op->isAncestor(owner))
          moves |= hoist(operand) != operand;
    });
    if (mlir::Value condition = op->getNumRegions() ? isReached(op) : nullptr)
      hoisted.map(op->getResults(), copyIf(condition, op));
    else
      hoisted.map(op->getResults(), (moves ? e.builder.clone(*op, hoisted) : op)->getResults());
  }

  Emitter &e;
  SourceRange range;
  Emitter::InBlock top;
  mlir::IRMapping hoisted;
  unsigned depth = 0;
};

} // namespace

mlir::Value toLaunchValue(Emitter &e, mlir::Value value, SourceRange range) {
  return Hoister(e, range).hoist(value);
}

} // namespace tric::frontend
