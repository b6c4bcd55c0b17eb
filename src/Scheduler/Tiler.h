// Writes one nest as tile IR.
//
// A term's tile has an axis for each of its indices whose tile is longer than 1, and is computed
// once, in the outermost scope that binds them all. So `max(X[r, c] for c)`, met inside a loop over
// `c`, lands before that loop, and reductions need no order of their own.

#ifndef TRIC_SCHEDULER_TILER_H
#define TRIC_SCHEDULER_TILER_H

#include "Nest.h"

namespace tric::scheduler {

/// Marks the `arith.select` that empties the grid of an alternative that was not chosen.
inline constexpr llvm::StringLiteral choiceAttrName = "formula.choice";

class Tiler {
public:
  /// Appends to `kernel`, which has the caller's arguments.
  Tiler(Program &program, const Nest *nest, tile::KernelOp kernel);

  /// A launch-invariant value.
  mlir::Value emitScalar(Ref term) { return evaluate(term).value; }
  void setArgument(Ref argument, mlir::Value value) { root.tiles[argument] = {value}; }
  void emitNest(Ref isChosen);

private:
  using Values = SmallVector<mlir::Value>;
  struct Tile {
    mlir::Value value;
    Refs axes = {};
  };
  struct Binding {
    mlir::Value start;
    int64_t length = 1;
    /// A loop's state: its values, and last the count of iterations.
    SmallVector<Tile, 0> carried = {};
    Ref loop = nullptr;
  };
  struct Scope {
    Scope(Scope *outer, mlir::OpBuilder *builder) : outer(outer), builder(builder) {}

    Scope *outer;
    /// While an inner loop is being written, it stands before that loop.
    mlir::OpBuilder *builder;
    llvm::DenseMap<Ref, Binding> bindings;
    llvm::DenseMap<Ref, Tile> tiles;
  };

  template <typename Op, typename... Args>
  Op create(Args &&...args) {
    return Op::create(*scope->builder, location, std::forward<Args>(args)...);
  }
  mlir::Value number(int64_t value) { return emitScalar(terms.number(value)); }

  // TileValues.cpp
  Tile evaluate(Ref term);
  Tile compute(Ref term);
  Tile computeIndex(Ref index);
  Tile computeSum(Ref sum);
  Tile computeOperation(Ref term);
  const Binding &bindingOf(Ref index) const;
  /// Those of `indices` that are axes of tiles, in the nest's order.
  Refs axesOf(ArrayRef<Ref> indices) const;
  SmallVector<int64_t> shapeOf(ArrayRef<Ref> axes) const;
  mlir::Type typeOf(ArrayRef<Ref> axes, mlir::Type element) const;
  mlir::Value reshape(mlir::Value value, ArrayRef<int64_t> shape);
  mlir::Value broadcast(const Tile &tile, ArrayRef<Ref> axes);

  // TileAccesses.cpp
  struct Slice {
    Values offsets;
    Refs indices;
    SmallVector<int64_t> axes, steps;
  };
  std::optional<Slice> sliceOf(Ref tensor, ArrayRef<Ref> subscripts);
  Tile computeRead(Ref read);
  Tile computeGather(Ref gather);
  void store(const Statement &write, const Tile &value, Ref mask);

  // TileLoops.cpp
  using Body = llvm::function_ref<Values(mlir::ValueRange)>;
  /// Binds each index to its tile, from one number that counts tiles, the first index fastest.
  void bindTiles(ArrayRef<Ref> indices, mlir::Value tile);
  Values emitFor(mlir::Value first, mlir::Value end, mlir::Value step, mlir::ValueRange carried,
                 llvm::function_ref<Values(mlir::Value, mlir::ValueRange)> body);
  /// Runs `body` for each tile of `indices`, or if they are `dealt`, for this program's share.
  Values iterate(ArrayRef<Ref> indices, bool dealt, mlir::ValueRange carried, Body body);
  Tile computeResult(Ref result);

  // TileReductions.cpp
  Ref masked(Ref value, Ref reduction);
  Tile reduceAxes(const Tile &tile, ArrayRef<Ref> indices, Combiner combiner);
  SmallVector<Tile> emitReductions(ArrayRef<Ref> reductions, bool dealt);
  SmallVector<Tile> emitDots(ArrayRef<Ref> sums, bool dealt);
  mlir::Value emitDotStep(Ref sum, mlir::Value accumulator);
  Tile computeReduce(Ref reduction);

  Terms &terms;
  const Nest *nest;
  mlir::OpBuilder top;
  Scope root, *scope = &root;
  mlir::Location location;
};

} // namespace tric::scheduler

#endif
