// `print`, and the asserts and hints that a checked build tests.

#include "Conversions.h"
#include "Families.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tric::lowering {
namespace {

/// One call of the device's `vprintf`.
class Line {
public:
  explicit Line(Emitter &e) : e(e) {}

  void addText(StringRef text) {
    // A null character would end the format, and the rest of the line would be lost.
    for (char c : text)
      if (c != '\0')
        format.append(c == '%' ? 2 : 1, c);
  }

  void addElement(Value *value, mlir::Type type, bool isUnsigned) {
    if (isa<tile::PointerType>(type)) {
      add("0x%llx", e.CreatePtrToInt(value, e.getInt64Ty()));
    } else if (type.isInteger(1)) {
      add("%s", e.CreateSelect(value, string("True"), string("False")));
    } else if (type.isInteger()) {
      add(isUnsigned ? "%llu" : "%lld", e.CreateIntCast(value, e.getInt64Ty(), !isUnsigned));
    } else {
      Value *wide = convert(e, {value}, type, mlir::Float64Type::get(type.getContext())).front();
      add(type.isF64() ? "%.17g" : "%.9g",
          e.CreateSelect(e.CreateFCmpUNO(wide, wide), ConstantFP::getNaN(wide->getType()), wide));
    }
  }

  void addIndex(Value *index) { add("%lld", e.CreateZExt(index, e.getInt64Ty())); }

  void print() {
    // Every argument has 8 bytes.
    BasicBlock &entry = e.function->getEntryBlock();
    Value *buffer = IRBuilder<>(&entry, entry.begin())
                        .CreateAlloca(ArrayType::get(e.getInt64Ty(), arguments.size() + 1));
    for (auto [index, argument] : enumerate(arguments))
      e.CreateStore(argument, e.CreateConstGEP1_32(e.getInt64Ty(), buffer, index));
    e.CreateCall(
        e.module().getOrInsertFunction("vprintf", e.getInt32Ty(), e.getPtrTy(), e.getPtrTy()),
        {string(format + "\n"), buffer});
  }

private:
  void add(StringRef specifier, Value *argument) {
    // The device prints no more than this many arguments of one call.
    constexpr size_t mostArguments = 32;
    if (arguments.size() == mostArguments) {
      print();
      format.clear();
      arguments.clear();
    }
    format += specifier;
    arguments.push_back(argument);
  }

  Value *string(StringRef text) {
    constexpr unsigned globalSpace = 1;
    return e.CreateAddrSpaceCast(e.CreateGlobalString(text, "text", globalSpace), e.getPtrTy());
  }

  Emitter &e;
  std::string format;
  Values arguments;
};

/// Prints `text[i, j] = element` for each element of a tile, in no particular order.
void printElements(Emitter &e, StringRef text, mlir::Value tile, bool isUnsigned) {
  Layout layout = gpu::layoutOf(tile);
  Values elements = e.get(tile), own = e.threadCoordinates(layout);
  Values inside = e.insideMask(layout, tile::shapeOf(tile));
  Value *owner = e.isOwner(layout);
  for (size_t number = 0; number < elements.size(); ++number) {
    e.ifThen(e.both(owner, inside[number]), [&] {
      Line line(e);
      line.addText(text);
      for (auto [axis, at] : enumerate(layout.ofRegister(number))) {
        line.addText(axis ? ", " : "[");
        line.addIndex(e.plus(own[axis], at));
      }
      line.addText("] = ");
      line.addElement(elements[number], mlir::getElementTypeOrSelf(tile), isUnsigned);
      line.print();
    });
  }
}

/// The line has `[...]` for each tile, whose elements follow on lines of their own.
void lower(Emitter &e, tile::PrintOp op) {
  auto texts = to_vector(op.getTexts().getAsValueRange<mlir::StringAttr>());
  e.ifThen(e.CreateIsNull(e.thread), [&] {
    Line line(e);
    for (auto [text, value, isUnsigned] : zip(texts, op.getValues(), op.getIsUnsigned())) {
      line.addText(text);
      if (tile::isTile(value))
        line.addText("[...]");
      else
        line.addElement(e.scalar(value), value.getType(), isUnsigned);
    }
    line.addText(texts.back());
    line.print();
  });
  for (auto [value, isUnsigned] : zip(op.getValues(), op.getIsUnsigned())) {
    if (!tile::isTile(value))
      continue;
    e.barrier();
    printElements(e, "  ", value, isUnsigned);
    e.barrier();
  }
}

/// Each thread for which `failed` holds reports it, and stops the launch.
void stopIf(Emitter &e, Value *failed, mlir::Operation *op, const Twine &message) {
  e.ifThen(failed, [&] {
    Line line(e);
    if (auto at = op->getLoc()->findInstanceOf<mlir::FileLineColRange>())
      line.addText((at.getFilename().getValue() + ":" + Twine(at.getStartLine()) + ":" +
                    Twine(at.getStartColumn()) + ": ")
                       .str());
    line.addText(("error: " + message).str());
    line.print();
    e.ptx("trap;");
  });
}

/// There, each thread has scalars of its own.
bool isInCombiner(mlir::Operation *op) {
  return op->getParentOfType<tile::ReduceOp>() || op->getParentOfType<tile::ScanOp>();
}

void check(Emitter &e, mlir::Operation *op, const Twine &message) {
  if (!tile::isChecked(op))
    return;
  Value *failed = e.CreateNot(e.scalar(op->getOperand(0)));
  if (isInCombiner(op))
    return stopIf(e, failed, op, message);
  stopIf(e, e.both(failed, e.CreateIsNull(e.thread)), op, message);
  // The others must not run ahead, into the fault that the check was to prevent.
  e.ifThen(failed, [&] { e.barrier(); });
}

void lower(Emitter &e, tile::AssertOp op) {
  check(e, op, Twine("assertion failed") + (op.getMessage().empty() ? "" : ": ") + op.getMessage());
}

void lower(Emitter &e, tile::AssumeOp op) { check(e, op, "the condition of 'assume' is false"); }

void lower(Emitter &e, tile::MultipleOfOp op) {
  Values elements = e.get(op.getSource());
  e.set(op, elements);
  if (!tile::isChecked(op))
    return;
  Layout layout = gpu::layoutOf(op);
  Value *divisor = e.getInt64(op.getDivisor()), *failed = e.getFalse();
  for (auto [element, inside] : zip(elements, e.insideMask(layout, tile::shapeOf(op)))) {
    // Integers are signless, so either reading will do.
    Value *bits = e.pack(element).front();
    Value *asSigned = e.CreateSRem(e.CreateSExt(bits, e.getInt64Ty()), divisor);
    Value *asUnsigned = e.CreateURem(e.CreateZExt(bits, e.getInt64Ty()), divisor);
    failed = e.CreateOr(
        failed, e.both(inside, e.both(e.CreateIsNotNull(asSigned), e.CreateIsNotNull(asUnsigned))));
  }
  stopIf(e, isInCombiner(op) ? failed : e.both(failed, e.isOwner(layout)), op,
         "a value is not a multiple of " + Twine(op.getDivisor()) + ", as 'multiple_of' claims");
}

} // namespace

bool lowerDebugging(Emitter &e, mlir::Operation *op) {
  return TypeSwitch<mlir::Operation *, bool>(op)
      .Case<tile::PrintOp, tile::AssertOp, tile::AssumeOp, tile::MultipleOfOp>(
          [&](auto typed) { return lower(e, typed), true; })
      .Default(false);
}

} // namespace tric::lowering
