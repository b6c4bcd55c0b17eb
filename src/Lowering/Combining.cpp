#include "Combining.h"

using namespace llvm;

namespace tric::lowering {

bool needsGuard(mlir::Region &combiner) {
  return combiner
      .walk([](mlir::Operation *op) {
        bool checks =
            isa<tile::AssertOp, tile::AssumeOp, tile::MultipleOfOp>(op) && tile::isChecked(op);
        return checks || isa<mlir::LoopLikeOpInterface>(op) ? mlir::WalkResult::interrupt()
                                                            : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

Values combineIf(Emitter &e, Value *condition, mlir::Region &combiner, ValueList earlier,
                 ValueList later) {
  auto variables = map_to_vector(earlier, [&](Value *part) { return e.variable(part); });
  e.ifThen(condition, [&] {
    for (auto [part, variable] : zip_equal(e.combine(combiner, earlier, later), variables))
      e.CreateStore(part, variable);
  });
  return map_to_vector<8>(variables, [&](AllocaInst *variable) -> Value * {
    return e.CreateLoad(variable->getAllocatedType(), variable);
  });
}

} // namespace tric::lowering
