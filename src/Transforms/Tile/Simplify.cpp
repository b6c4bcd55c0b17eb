// Runs MLIR's canonicalization and CSE with the patterns that shrink elementwise work.

#include "Rewriting.h"

#include "tric/Analysis/Invariance.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace tric::tile {

#define GEN_PASS_DEF_SIMPLIFY
#include "tric/Transforms/Tile/Passes.h.inc"

namespace {

/// Computes each distinct element once: on scalars if every operand is uniform, and otherwise
/// before the broadcasts.
struct ShrinkElementwise : OpTraitRewritePattern<OpTrait::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    if (op->getNumResults() == 0 || !isTile(op->getResult(0)) || !isMemoryEffectFree(op))
      return rewriter.notifyMatchFailure(op, "not a computation on tiles");
    ArrayRef<int64_t> whole = shapeOf(op->getResult(0));
    SmallVector<int64_t> shape;
    for (Value operand : op->getOperands()) {
      if (isUniform(operand))
        continue;
      auto broadcast = operand.getDefiningOp<BroadcastOp>();
      if (!broadcast || isa<AddPtrOp>(op))
        return rewriter.notifyMatchFailure(op, "an operand is needed in full");
      shape.resize(whole.size(), 1);
      for (auto [side, own] : llvm::zip(shape, shapeOf(broadcast.getSource())))
        side = std::max(side, own);
    }
    if (whole == ArrayRef<int64_t>(shape))
      return rewriter.notifyMatchFailure(op, "the broadcasts cover every axis");

    Location loc = op->getLoc();
    auto spread = [&](Value value, ArrayRef<int64_t> to) -> Value {
      if (!isTile(value))
        return makeSplat(rewriter, loc, value, to);
      return rewriter.createOrFold<BroadcastOp>(loc, tileOrScalar(to, getElementTypeOrSelf(value)),
                                                value);
    };
    SmallVector<Value> operands, results;
    SmallVector<Type> types;
    for (Value operand : op->getOperands())
      operands.push_back(spread(isUniform(operand) ? scalarOf(rewriter, operand)
                                                   : operand.getDefiningOp()->getOperand(0),
                                shape));
    for (Type type : op->getResultTypes())
      types.push_back(tileOrScalar(shape, getElementTypeOrSelf(type)));
    for (Value result : rebuild(rewriter, op, operands, types)->getResults())
      results.push_back(spread(result, whole));
    rewriter.replaceOp(op, results);
    return success();
  }
};

/// One of MLIR's patterns for branches. Those merge neighbours, but a branch around a loop that the
/// stub evaluates must not take in what only the GPU can do.
class BranchPattern : public OpRewritePattern<scf::IfOp> {
public:
  explicit BranchPattern(std::unique_ptr<RewritePattern> pattern)
      : OpRewritePattern(pattern->getContext(), pattern->getBenefit()),
        pattern(std::move(pattern)) {}

  LogicalResult matchAndRewrite(scf::IfOp branch, PatternRewriter &rewriter) const override {
    auto previous = dyn_cast_or_null<scf::IfOp>(branch->getPrevNode());
    if (previous && (mayServeStub(previous) || mayServeStub(branch)))
      return rewriter.notifyMatchFailure(branch, "it must stay apart from its neighbour");
    return pattern->matchAndRewrite(branch, rewriter);
  }

private:
  static bool mayServeStub(scf::IfOp branch) {
    return !branch->use_empty() && containsLoop(branch) &&
           isInvariantButForChecks(branch.getResult(0));
  }

  std::unique_ptr<RewritePattern> pattern;
};

struct SimplifyPass : impl::SimplifyBase<SimplifyPass> {
  void runOnOperation() override { simplify(getOperation()); }
};

} // namespace

template <typename Op>
static LogicalResult moveSplat(Op op, PatternRewriter &rewriter) {
  auto splat = op.getSource().template getDefiningOp<SplatOp>();
  if (!splat)
    return rewriter.notifyMatchFailure(op, "the source is not a splat");
  rewriter.replaceOpWithNewOp<SplatOp>(op, op.getType(), splat.getSource());
  return success();
}

/// MLIR turns a branch into a choice between tiles by a scalar, which tile IR does not have.
static LogicalResult spreadCondition(arith::SelectOp op, PatternRewriter &rewriter) {
  if (!isTile(op) || isTile(op.getCondition()))
    return rewriter.notifyMatchFailure(op, "the condition has the result's shape");
  Value mask = makeSplat(rewriter, op.getLoc(), op.getCondition(), shapeOf(op));
  rewriter.modifyOpInPlace(op, [&] { op.getConditionMutable().assign(mask); });
  return success();
}

static RewritePatternSet collectPatterns(KernelOp kernel) {
  MLIRContext *context = kernel.getContext();
  RewritePatternSet patterns(context);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    if (isa<arith::ArithDialect, math::MathDialect, scf::SCFDialect>(name.getDialect()))
      name.getCanonicalizationPatterns(patterns, context);
  llvm::erase_if(patterns.getNativePatterns(), [](const std::unique_ptr<RewritePattern> &pattern) {
    return llvm::any_of(pattern->getGeneratedOps(), [](OperationName name) {
      return name.getStringRef() == arith::MulSIExtendedOp::getOperationName();
    });
  });
  for (std::unique_ptr<RewritePattern> &pattern : patterns.getNativePatterns())
    if (pattern->getRootKind() == OperationName(scf::IfOp::getOperationName(), context))
      pattern = std::make_unique<BranchPattern>(std::move(pattern));
  patterns.add<ShrinkElementwise>(context);
  patterns.add(moveSplat<BroadcastOp>);
  patterns.add(moveSplat<ReshapeOp>);
  patterns.add(moveSplat<PermuteOp>);
  patterns.add(moveSplat<SliceOp>);
  patterns.add(spreadCondition);
  addPeepholes(patterns, launchMultiplies(kernel));
  return patterns;
}

/// Cuts the cycles through which a `scf.for` computes values only for its own next iteration.
static void cutDeadCycles(KernelOp kernel) {
  DenseSet<Value> live;
  SmallVector<Value> pending;
  auto mark = [&](ValueRange values) {
    for (Value value : values)
      if (live.insert(value).second)
        pending.push_back(value);
  };
  auto isSimple = [](Operation *op) {
    return op->getNumResults() && !op->getNumRegions() && wouldOpBeTriviallyDead(op);
  };
  kernel.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      mark(op->getOperands().take_front(loop.getNumControlOperands()));
    else if (!isSimple(op) && !(isa<scf::YieldOp>(op) && isa<scf::ForOp>(op->getParentOp())))
      mark(op->getOperands());
  });
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    auto loop = dyn_cast<scf::ForOp>(op ? op : value.getParentBlock()->getParentOp());
    if (loop && value != loop.getInductionVar()) {
      unsigned index = op ? cast<OpResult>(value).getResultNumber()
                          : cast<BlockArgument>(value).getArgNumber() - 1;
      mark({loop.getInitArgs()[index], loop.getYieldedValues()[index],
            loop.getRegionIterArg(index)});
    } else if (op && isSimple(op)) {
      mark(op->getOperands());
    }
  }
  kernel.walk([&](scf::ForOp loop) {
    for (auto [index, carried] : llvm::enumerate(loop.getRegionIterArgs()))
      if (!live.contains(carried))
        loop.getBody()->getTerminator()->setOperand(index, carried);
  });
}

void simplify(KernelOp kernel) {
  static constexpr int maxRounds = 4;
  FrozenRewritePatternSet patterns(collectPatterns(kernel));
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  IRRewriter rewriter(kernel.getContext());
  cutDeadCycles(kernel);
  bool changed = true;
  for (int round = 0; changed && round < maxRounds; ++round) {
    // The IR is valid even where the patterns stop short of a fixed point.
    (void)applyPatternsGreedily(kernel, patterns, config);
    DominanceInfo dominance(kernel);
    eliminateCommonSubExpressions(rewriter, dominance, kernel, &changed);
  }
}

} // namespace tric::tile
