// The language's `asm`: the user's PTX, once for each register.

#include "Families.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/Error.h"

using namespace llvm;

namespace tric::lowering {
namespace {

/// The type of the register that a constraint names, or null.
Type *registerType(Emitter &e, StringRef constraint) {
  constraint = constraint.trim().ltrim("=&");
  return constraint == "b"                        ? e.getInt1Ty()
         : constraint == "c" || constraint == "h" ? e.getInt16Ty()
         : constraint == "r"                      ? e.getInt32Ty()
         : constraint == "l"                      ? e.getInt64Ty()
         : constraint == "f"                      ? e.getFloatTy()
         : constraint == "d"                      ? e.getDoubleTy()
                                                  : nullptr;
}

/// The same low bits in another type.
Value *reinterpret(Emitter &e, Value *value, Type *type) {
  if (value->getType() == type)
    return value;
  Value *bits = e.CreateZExtOrTrunc(e.pack(value).front(), e.getIntNTy(8 * byteWidthOf(type)));
  return e.unpack(bits, type).front();
}

/// Null after an error.
InlineAsm *declare(Emitter &e, tile::AsmOp op) {
  SmallVector<StringRef> constraints;
  op.getConstraints().split(constraints, ',');
  for (StringRef &constraint : constraints)
    constraint = constraint.trim();
  Type *result = registerType(e, constraints[0]);
  SmallVector<Type *> types;
  for (auto [constraint, source] : zip(drop_begin(constraints), op.getSources()))
    types.push_back(constraint == "0"   ? result
                    : constraint == "n" ? e.typeOf(source.getType())
                                        : registerType(e, constraint));
  if (!result || is_contained(types, nullptr) || types.size() != op.getSources().size())
    return nullptr;
  auto *type = FunctionType::get(result, types, false);
  std::string joined = join(constraints, ",");
  if (errorToBool(InlineAsm::verify(type, joined)))
    return nullptr;
  // The text may write its result before it has read every argument.
  if (!constraints[0].contains('&'))
    joined.insert(1, "&");
  return InlineAsm::get(type, op.getText(), joined, /*hasSideEffects=*/true);
}

} // namespace

bool lowerInlinePtx(Emitter &e, mlir::Operation *operation) {
  auto op = dyn_cast<tile::AsmOp>(operation);
  if (!op)
    return false;
  Layout layout = gpu::layoutOf(op);
  Type *type = e.typeOf(op.getType());
  Values elements(layout.registers(), Constant::getNullValue(type));
  InlineAsm *code = declare(e, op);
  if (!code) {
    op.emitError("the constraints of 'asm' must name a register for the result, then one for each "
                 "argument, as in \"=r,r,f\"");
    e.failed = true;
    return e.set(op, elements), true;
  }

  // Overhang has no address to offer, and PTX that runs only for its effect runs once.
  bool forEffect = op->use_empty();
  Values active = forEffect || op.getText().contains('[') ? e.insideMask(layout, tile::shapeOf(op))
                                                          : Values(elements.size(), e.getTrue());
  Value *chosen = forEffect ? e.isOwner(layout) : e.getTrue();
  SmallVector<Values> sources =
      map_to_vector(op.getSources(), [&](mlir::Value source) { return e.get(source); });
  for (size_t number = 0; number < elements.size(); ++number) {
    AllocaInst *result = e.variable(elements[number]);
    e.ifThen(e.both(chosen, active[number]), [&] {
      Values arguments;
      for (auto [source, parameter] : zip(sources, code->getFunctionType()->params()))
        arguments.push_back(reinterpret(e, source[source.size() == 1 ? 0 : number], parameter));
      CallInst *call = e.CreateCall(code, arguments);
      call->setConvergent();
      e.CreateStore(reinterpret(e, call, type), result);
    });
    elements[number] = e.CreateLoad(type, result);
  }
  return e.set(op, elements), true;
}

} // namespace tric::lowering
