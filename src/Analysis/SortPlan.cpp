#include "tric/Analysis/SortPlan.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tric::gpu {

/// How far along `axis` anything depends on the results of `sort`.
static int64_t reachOfUsers(tile::SortOp sort, int64_t axis) {
  int64_t reach = 1;
  llvm::SetVector<Operation *> users;
  users.insert_range(sort->getUsers());
  for (size_t i = 0; i < users.size(); ++i) {
    Operation *user = users[i];
    if (auto slice = dyn_cast<tile::SliceOp>(user)) {
      int64_t stretch = (tile::shapeOf(slice)[axis] - 1) * slice.getSteps()[axis];
      reach = std::max(reach, slice.getOffsets()[axis] + std::max<int64_t>(stretch, 0) + 1);
    } else if (isa<ConvertOp>(user) || (user->hasTrait<OpTrait::Elementwise>() && isPure(user))) {
      users.insert_range(user->getUsers());
    } else {
      return tile::shapeOf(sort.getSource())[axis];
    }
  }
  return reach;
}

static Move conversion(Shape shape, const Layout &from, const Layout &to) {
  Move move{Coordinates(shape), Coordinates(shape), from, to};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    move.axes.push_back({int64_t(axis)});
  return move;
}

/// The threads leave a network with long runs of neighbours, which would meet in the same banks.
/// Seen as rows that cross every bank once, the axis can be padded.
static Move exitFrom(const SortNetwork &network, Shape shape, int64_t axis, const Layout &to) {
  constexpr int64_t row = 32;
  if (shape[axis] > row && shape[axis] % row == 0) {
    Coordinates split(shape);
    split[axis] = row;
    split.insert(split.begin() + axis, shape[axis] / row);
    std::optional<Layout> source = network.sorted.reshaped(shape, split);
    std::optional<Layout> result = to.reshaped(shape, split);
    if (source && result)
      return conversion(split, *source, *result);
  }
  return conversion(shape, network.sorted, to);
}

SortPlan planSort(tile::SortOp op) {
  Shape shape = tile::shapeOf(op.getSource());
  Layout layout = layoutOf(op.getSource());
  int64_t axis = op.getAxis();
  SortPlan plan;
  plan.wanted = Coordinates(shape);
  plan.wanted[axis] = reachOfUsers(op, axis);

  // Equal floats may differ in their bits, so their order shows. Only the wide ones have enough
  // spare codes to tell those apart without an index.
  Type element = getElementTypeOrSelf(op.getSource());
  bool isFloat = isa<FloatType>(element);
  int64_t bits = 8 * tile::byteWidthOf(element);
  if (!op.getIndices().use_empty() || (isFloat && bits < 32))
    plan.indexBits = bits < 32 && shape[axis] <= int64_t(1) << (32 - bits) ? 32 - bits : 32;
  auto keyWords = [&] { return int64_t(llvm::divideCeil(bits + plan.indexBits, 32)); };
  plan.network = planSortNetwork(layout, shape, axis, plan.wanted[axis], keyWords(), bits <= 32);
  // Selecting holds all the ranks in shared memory at once.
  if (plan.network.selects &&
      4 * plan.network.pitch() * layout.threads() > tile::targetOf(op).sharedBytesPerBlock)
    plan.network = planSortNetwork(layout, shape, axis, plan.wanted[axis], keyWords(), false);
  if (plan.network.selects)
    plan.indexBits = 32;
  plan.keyBytes = 4 * keyWords();

  plan.entry = conversion(shape, layout, plan.network.unsorted);
  plan.exit = exitFrom(plan.network, plan.wanted, axis, layout);
  plan.fetchesValues = !op.getValues().use_empty() && (plan.indexBits || isFloat);
  return plan;
}

} // namespace tric::gpu
