// Each memory access, and each value that a `tile.print` prints, gets a `known` attribute.

#include "ShowAnalyses.h"

#include "tric/Analysis/Contiguity.h"
#include "tric/Analysis/Invariance.h"
#include "tric/Analysis/Ranges.h"
#include "tric/Analysis/Roots.h"

#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace tric {

template <typename Answer>
static void printPerAxis(raw_ostream &out, StringRef title, int rank, Answer answer) {
  out << title << " [";
  llvm::interleaveComma(llvm::map_range(llvm::seq(rank), answer), out);
  out << "] ";
}

static void describeAccess(raw_ostream &out, Operation *op, Contiguity &contiguity,
                           Ranges &ranges) {
  int rank = tile::shapeOf(accessedType(op)).size();
  printPerAxis(out, "width", rank, [&](int axis) { return contiguity.accessWidth(op, axis); });
  printPerAxis(out, "run", rank, [&](int axis) { return contiguity.contiguousRun(op, axis); });
  if (auto tensor = dyn_cast<tile::MemoryType>(memoryOf(op).getType()))
    printPerAxis(out, "inside", tensor.getRank(),
                 [&](int axis) { return ranges.isInside(op, axis) ? "yes" : "no"; });

  auto roots = rootsOf(memoryOf(op));
  SmallVector<StringRef> names;
  for (BlockArgument root : roots.value_or(SmallVector<BlockArgument>()))
    names.push_back(op->getParentOfType<tile::KernelOp>().getParam(root.getArgNumber()).getName());
  llvm::sort(names);
  out << (isReadOnly(memoryOf(op)) ? "read-only in " : "in ")
      << (roots ? llvm::join(names, " or ") : "anything");
}

static void describeValue(raw_ostream &out, Value value, Contiguity &contiguity, Ranges &ranges) {
  auto [least, most] = ranges.of(value);
  out << "from " << least << " to " << most << " by " << contiguity.divisor(value) << " ";
  printPerAxis(out, "constant", tile::shapeOf(value).size(),
               [&](int axis) { return contiguity.constantRun(value, axis); });
  out << (isLaunchInvariant(value) ? "invariant" : "varying");
}

namespace {

struct ShowAnalyses : PassWrapper<ShowAnalyses, OperationPass<tile::KernelOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShowAnalyses)

  StringRef getArgument() const override { return "tile-show-analyses"; }
  StringRef getDescription() const override {
    return "writes what the analyses know on accesses and prints";
  }

  void runOnOperation() override {
    Contiguity contiguity(getOperation());
    Ranges ranges(getOperation());
    getOperation().walk([&](Operation *op) {
      std::string text;
      llvm::raw_string_ostream out(text);
      if (memoryOf(op))
        describeAccess(out, op, contiguity, ranges);
      else if (isa<tile::PrintOp>(op) && op->getNumOperands() == 1)
        describeValue(out, op->getOperand(0), contiguity, ranges);
      if (!text.empty())
        op->setAttr("known", StringAttr::get(op->getContext(), text));
    });
  }
};

} // namespace

void registerShowAnalyses() { PassRegistration<ShowAnalyses>(); }

} // namespace tric
