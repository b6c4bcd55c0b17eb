// The grid, and what the launch stub checks.

#include "../Arguments.h"
#include "../Evaluator.h"
#include "../LaunchValues.h"
#include "../Types.h"

namespace tric::frontend {
namespace {

using enum ElementType;

Value grid(Call &call) {
  Emitter &e = call.e;
  SmallVector<mlir::Value> sizes;
  for (StringRef axis : {"x", "y", "z"}) {
    const Value &size = call[axis];
    sizes.push_back(size.is<None>() && axis != "x"
                        ? e.index(1)
                        : toLaunchValue(e, toIndex(e, size, "a size of the grid"), size.range));
  }
  Emitter::InBlock top(e, &e.kernelBlock());
  e.create<tile::GridOp>(sizes[0], sizes[1], sizes[2]);
  return None();
}

Value require(Call &call) {
  Emitter &e = call.e;
  const Value &condition = call["cond"];
  if (call.evaluator.isConditional())
    throw Failure(e.error(Diag::ConditionalRequire)
                  << "'require' is checked before the launch, so it cannot stand in a run-time "
                     "branch or loop"
                  << hint << "move the branch's condition into it, or use 'assert'");
  mlir::Value holds = toLaunchValue(e, toCondition(e, condition), condition.range);
  std::string text =
      call.has("text") ? toStringValue(e, call["text"]) : sourceText(condition.range);
  Emitter::InBlock top(e, &e.kernelBlock());
  if (holds != e.flag(true))
    e.create<tile::RequireOp>(holds, text);
  return None();
}

Value aligned(Call &call) {
  Emitter &e = call.e;
  const Value &memory = call["X"];
  const Tensor *tensor = memory.get<Tensor>();
  if (!tensor && !memory.isPointer())
    failExpected(e, memory, "a tensor or a pointer");
  mlir::Value bytes = e.index(toPositiveConstant(e, call["bytes"], "the alignment"));
  auto isMultiple = [&](mlir::Value value) {
    return e.compare(Predicate::eq, e.map<tile::FloorModOp>(value, bytes), e.index(0));
  };
  if (!tensor)
    return Array{isMultiple(convert(e, memory, I64).ir), Bool};

  mlir::Value address = e.make<tile::PtrCastOp>(e.typeOf(I64), tensor->base), rows;
  size_t axesLeft = tensor->lengths().size();
  for (const Tensor::Axis &axis : tensor->axes) {
    mlir::Value stride = e.multiply(axis.stride, e.index(byteWidth(tensor->element)));
    if (axis.offset)
      address = e.add(address, e.multiply(axis.offset, stride));
    if (!axis.dropped && --axesLeft > 0)
      rows = e.both(rows, e.either(isMultiple(e.multiply(stride, e.index(axis.step))),
                                   e.compare(Predicate::sle, axis.length, e.index(1))));
  }
  return Array{e.both(isMultiple(address), rows), Bool};
}

template <typename Op>
Value gridQuery(Call &call) {
  int64_t axis = toConstantInteger(call.e, call["axis"], "the axis");
  if (axis < 0 || axis > 2)
    throw Failure(call.e.error(call["axis"].range, Diag::GridAxis)
                  << "the grid has the axes 0, 1 and 2, but no axis " << axis);
  return Array{call.e.create<Op>(uint32_t(axis)), I64};
}

constexpr Builtin builtins[] = {
    {"grid", "x, y=1, z=1", grid},
    {"require", "cond, text=None", require},
    {"aligned", "X, bytes", aligned},
    {"program_id", "axis", gridQuery<tile::ProgramIdOp>},
    {"num_programs", "axis", gridQuery<tile::NumProgramsOp>},
    {"num_sms", "",
     [](Call &call) -> Value { return Array{call.e.create<tile::NumSmsOp>(), I64}; }},
};

} // namespace

ArrayRef<Builtin> launchBuiltins() { return builtins; }

} // namespace tric::frontend
