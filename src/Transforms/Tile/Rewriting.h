// What the tile passes share.

#ifndef TRIC_TRANSFORMS_TILE_REWRITING_H
#define TRIC_TRANSFORMS_TILE_REWRITING_H

#include "tric/Dialect/Tile/Tile.h"
#include "tric/Transforms/Tile/Passes.h"
#include "tric/Transforms/Tile/Variants.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

namespace tric::tile {

/// What `--tile-simplify` does.
void simplify(KernelOp kernel);
/// With `keepsScalars`, none changes how a scalar rounds.
void addPeepholes(mlir::RewritePatternSet &patterns, bool keepsScalars);
/// What `--tile-fold-ranges` does before it simplifies. Says whether the kernel changed.
bool foldRanges(KernelOp kernel);

/// An integer constant of a scalar or tile type.
mlir::Value makeInteger(mlir::OpBuilder &builder, mlir::Location loc, mlir::Type type,
                        int64_t number);
/// `scalar` in each element of a tile of `shape`, or itself if that is empty.
mlir::Value makeSplat(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value scalar,
                      llvm::ArrayRef<int64_t> shape);
/// A signed integer, scalar or tile, extended or cut to `bits`.
mlir::Value resizeInteger(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value,
                          unsigned bits);
/// A copy of a simple operation, with other operands and results of other types.
mlir::Operation *rebuild(mlir::OpBuilder &builder, mlir::Operation *op, mlir::ValueRange operands,
                         mlir::TypeRange types);

/// The signed value of an integer constant, scalar or tile.
std::optional<int64_t> integerOf(mlir::Value value);
/// Whether `value` is a scalar, a splat or a constant.
bool isUniform(mlir::Value value);
/// The scalar behind a uniform value.
mlir::Value scalarOf(mlir::OpBuilder &builder, mlir::Value uniform);

bool containsDot(mlir::Operation *op);
/// Whether `op` is a loop or has one inside.
bool containsLoop(mlir::Operation *op);

/// The statement `lesser + gap <= greater`.
struct Inequality {
  mlir::Value lesser, greater;
  int64_t gap;
};

/// What it means for a signed order comparison to give `outcome`. None for other comparisons.
std::optional<Inequality> inequalityOf(mlir::arith::CmpIOp compare, bool outcome);

/// Makes a `tile.bounded` or `tile.multiple_of` of `value` at the builder's place. The uses of
/// `value` that come after it use it instead.
template <typename Fact, typename... Numbers>
Fact stateFact(mlir::OpBuilder &builder, mlir::Value value, Numbers... numbers) {
  auto fact = Fact::create(builder, value.getLoc(), value, numbers...);
  value.replaceUsesWithIf(fact.getResult(), [&](mlir::OpOperand &use) {
    mlir::Operation *user = fact->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return user && fact->isBeforeInBlock(user);
  });
  return fact;
}

/// The kernel's own statements that compute its sizes, its grid and its requirements, last first.
llvm::SmallVector<mlir::Operation *> launchComputation(KernelOp kernel);
/// Whether one of those has a float product. The stub rounds that as the source has it, and so must
/// the programs, or they may find other sizes.
bool launchMultiplies(KernelOp kernel);

/// Computes the operands of a launch operation afresh, with no facts and no checks.
void forgetFacts(mlir::Operation *launchOp);
/// Does so for all that the stub checks, so that no fold can use a fact to remove its own check.
void isolateLaunchChecks(KernelOp kernel);

} // namespace tric::tile

#endif
