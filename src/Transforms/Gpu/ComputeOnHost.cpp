#include "tric/Analysis/Invariance.h"
#include "tric/Analysis/Ranges.h"
#include "tric/Dialect/TileGpu/TileGpu.h"
#include "tric/Transforms/Gpu/Passes.h"

#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tric::gpu {

#define GEN_PASS_DEF_COMPUTEONHOST
#include "tric/Transforms/Gpu/Passes.h.inc"

namespace {

/// Each one takes a place among the kernel's 4 KiB of parameters.
constexpr int mostHostValues = 64;
/// The same for those that the programs must get from the stub.
constexpr size_t mostExactValues = 256;

bool isQuotient(Operation *op) { return isa<tile::FloorDivOp, arith::DivUIOp, arith::DivSIOp>(op); }

bool isDivision(Operation *op) {
  return (isQuotient(op) || isa<tile::FloorModOp, arith::RemUIOp, arith::RemSIOp>(op)) &&
         !matchPattern(op->getOperand(1), m_Constant());
}

/// Whether a size, the grid or a requirement depends on how the stub rounds a math function.
bool launchIsApproximate(tile::KernelOp kernel) {
  return llvm::any_of(kernel.getBlock(), [](Operation &op) {
    return isa<tile::GridOp, tile::ExtentOp, tile::RequireOp>(op) &&
           !llvm::all_of(op.getOperands(), isSameOnHost);
  });
}

/// The wanted operations whose results the GPU needs, and not only the stub.
SmallVector<Operation *> findCandidates(tile::KernelOp kernel,
                                        function_ref<bool(Operation *)> isWanted) {
  DenseSet<Operation *> stubOnly;
  SmallVector<Operation *> found;
  kernel.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isa<tile::GridOp, tile::ExtentOp, tile::RequireOp, tile::GuardOp, LaunchOp, HostOp,
            TensorMapOp>(op) ||
        (op->getNumResults() && isMemoryEffectFree(op) &&
         llvm::all_of(op->getUsers(), [&](Operation *user) { return stubOnly.contains(user); })))
      stubOnly.insert(op);
    else if (isWanted(op))
      found.push_back(op);
  });
  return found;
}

class Rewriter {
public:
  explicit Rewriter(tile::KernelOp kernel) : kernel(kernel), ranges(kernel) {}

  void rewrite(Operation *op) {
    Value result = op->getResult(0);
    Type element = getElementTypeOrSelf(result);
    if (!element.isInteger(32) && !element.isInteger(64))
      return;
    if (isa<tile::NumSmsOp>(op) || (passed < mostHostValues && isSameOnHost(result))) {
      OpBuilder top = OpBuilder::atBlockBegin(&kernel.getBlock());
      replacements.emplace_back(result, pass(top, materializeInvariant(top, result)));
    } else if (passed < mostHostValues &&
               llvm::all_of(op->getOperands(), [&](Value value) { return isSmall(value); })) {
      Value divisor = op->getOperand(1);
      if (auto splat = divisor.getDefiningOp<tile::SplatOp>())
        divisor = splat.getSource();
      if (isSameOnHost(divisor))
        replacements.emplace_back(result, multiply(op, divisor));
    }
  }

  /// Gives the programs the stub's own bits for each result.
  void passExactly(Operation *op) {
    auto b = ImplicitLocOpBuilder::atBlockBegin(op->getLoc(), &kernel.getBlock());
    for (Value result : op->getResults()) {
      Type type = result.getType();
      if (!type.isIntOrFloat() || result.use_empty())
        continue;
      Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
      Value value = b.createOrFold<arith::BitcastOp>(bits, materializeInvariant(b, result));
      value = pass(b, resize(b, value, 64));
      if (!bits.isInteger(64))
        value = arith::TruncIOp::create(b, bits, value);
      replacements.emplace_back(result, b.createOrFold<arith::BitcastOp>(type, value));
    }
  }

  /// Replacing comes last, because the ranges know only the old values.
  void finish() {
    for (auto [before, after] : replacements)
      before.replaceAllUsesWith(after);
  }

private:
  bool isSmall(Value value) {
    auto [least, most] = ranges.of(value);
    return least >= 0 && most <= INT32_MAX;
  }

  Value pass(OpBuilder &builder, Value value) {
    ++passed;
    return HostOp::create(builder, value.getLoc(), value);
  }

  static Value resize(ImplicitLocOpBuilder &b, Value value, unsigned bits) {
    Type type = tile::withElement(value.getType(), b.getIntegerType(bits));
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth() == bits ? value
           : bits == 32 ? b.createOrFold<arith::TruncIOp>(type, value)
                        : b.createOrFold<arith::ExtUIOp>(type, value);
  }

  /// With `s = 31 + ceil(log2 d)` and `m = 2^s / d + 1`, which fits 32 bits, `n / d` is `n * m >>
  /// s` for every `n` below 2^31.
  std::pair<Value, Value> multiplierFor(Value divisor) {
    std::pair<Value, Value> &known = multipliers[divisor];
    if (known.first)
      return known;
    auto b = ImplicitLocOpBuilder::atBlockBegin(divisor.getLoc(), &kernel.getBlock());
    Value one = arith::ConstantIntOp::create(b, 1, 64),
          limit = arith::ConstantIntOp::create(b, 31 + 64, 64);
    Value d = arith::MaxSIOp::create(b, resize(b, materializeInvariant(b, divisor), 64), one);
    Value shift = arith::SubIOp::create(
        b, limit, math::CountLeadingZerosOp::create(b, arith::SubIOp::create(b, d, one)));
    Value factor = arith::AddIOp::create(
        b, arith::DivUIOp::create(b, arith::ShLIOp::create(b, one, shift), d), one);
    known.first = pass(b, resize(b, factor, 32));
    known.second = pass(b, resize(b, shift, 32));
    return known;
  }

  Value multiply(Operation *op, Value divisor) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    Value dividend = op->getOperand(0);
    auto like = [&](Value scalar) -> Value {
      return tile::isTile(dividend)
                 ? tile::SplatOp::create(b, tile::withElement(dividend.getType(), scalar.getType()),
                                         scalar)
                 : scalar;
    };
    auto [factor, shift] = multiplierFor(divisor);
    Value narrow = resize(b, dividend, 32),
          wide = arith::ExtUIOp::create(b, tile::withElement(narrow.getType(), b.getI64Type()),
                                        narrow);
    Value product = arith::MulIOp::create(b, wide, like(resize(b, factor, 64)));
    Value result = resize(b, arith::ShRUIOp::create(b, product, like(resize(b, shift, 64))), 32);
    if (!isQuotient(op)) {
      Value small = resize(b, divisor, 32),
            positive = arith::MaxSIOp::create(b, small, arith::ConstantIntOp::create(b, 1, 32));
      result = arith::SubIOp::create(b, narrow, arith::MulIOp::create(b, result, like(positive)));
    }
    return resize(b, result, getElementTypeOrSelf(dividend).getIntOrFloatBitWidth());
  }

  tile::KernelOp kernel;
  Ranges ranges;
  int passed = 0;
  DenseMap<Value, std::pair<Value, Value>> multipliers;
  SmallVector<std::pair<Value, Value>> replacements;
};

struct ComputeOnHost : impl::ComputeOnHostBase<ComputeOnHost> {
  void runOnOperation() override {
    // With other sizes than the stub's, the programs would write outside their tensors.
    auto isInvariantMath = [](Operation *op) {
      return op->getNumResults() && isApproximate(op) && isLaunchInvariant(op->getResult(0));
    };
    if (launchIsApproximate(getOperation()) &&
        move(&Rewriter::passExactly, isInvariantMath) > mostExactValues) {
      mlir::emitError(getOperation().getLoc())
          << "where a size, the grid or a requirement depends on a math function, at most "
          << mostExactValues
          << " calls of those may be the same in all programs; pass the size as a parameter";
      return signalPassFailure();
    }
    move(&Rewriter::rewrite,
         [](Operation *op) { return isDivision(op) || isa<tile::NumSmsOp>(op); });
  }

  /// Gives the number of operations that were wanted.
  size_t move(void (Rewriter::*rewrite)(Operation *), function_ref<bool(Operation *)> isWanted) {
    SmallVector<Operation *> candidates = findCandidates(getOperation(), isWanted);
    if (candidates.empty())
      return 0;
    Rewriter rewriter(getOperation());
    for (Operation *op : candidates)
      std::invoke(rewrite, rewriter, op);
    rewriter.finish();
    for (Operation *op : candidates)
      if (op->use_empty())
        op->erase();
    return candidates.size();
  }
};

} // namespace
} // namespace tric::gpu
