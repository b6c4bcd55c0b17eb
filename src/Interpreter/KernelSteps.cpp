// The grid, checks and hints, `print` and `asm`.

#include "Translator.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using llvm::formatv;

namespace tric::interp {

static Step constantStep(Slot to, Word value) {
  return [=](Program &program) { program.scalar(to) = value; };
}

static Step stepFor(tile::GridOp, Translator &) {
  return [](Program &) {};
}

static Step stepFor(tile::ExtentOp op, Translator &translator) {
  return [argument = dyn_cast<BlockArgument>(op.getParam()), &memory = translator.memory,
          sizes = translator.slots(op.getSizes())](Program &program) {
    if (argument && program.timeline.program == 0)
      memory.setShape(argument.getArgNumber(),
                      llvm::map_to_vector(sizes, [&](Slot size) { return program.scalar(size); }));
  };
}

static Step stepFor(tile::ProgramIdOp op, Translator &translator) {
  ArrayRef<int64_t> grid = translator.launch.grid;
  return [stride = ShapedType::getNumElements(grid.take_front(op.getAxis())),
          size = grid[op.getAxis()], to = translator.slot(op)](Program &program) {
    program.scalar(to) = program.timeline.program / stride % size;
  };
}

static Step stepFor(tile::NumProgramsOp op, Translator &translator) {
  return constantStep(translator.slot(op), translator.launch.grid[op.getAxis()]);
}

static Step stepFor(tile::NumSmsOp op, Translator &translator) {
  return constantStep(translator.slot(op), translator.launch.numSms);
}

// Checks.

/// The step of an operation whose first operand must be true.
static Step checkStep(Operation *op, Translator &translator, StringRef failure, StringRef detail) {
  return [=, condition = translator.slot(op->getOperand(0))](Program &program) {
    if (!program.scalar(condition))
      program.fail(op, detail.empty() ? failure.str() : (failure + ": " + detail).str());
  };
}

static Step stepFor(tile::AssertOp op, Translator &translator) {
  return checkStep(op, translator, "assertion failed", op.getMessage());
}

static Step stepFor(tile::AssumeOp op, Translator &translator) {
  return checkStep(op, translator, "the condition of 'assume' is false", "");
}

static Step stepFor(tile::RequireOp op, Translator &translator) {
  return checkStep(op, translator, "requirement failed", op.getMessage());
}

static Step stepFor(tile::GuardOp op, Translator &translator) {
  return checkStep(op, translator, "this variant does not fit the arguments", op.getReason());
}

static Step stepFor(tile::MultipleOfOp op, Translator &translator) {
  return [=, format = IntFormat(op.getType()), divisor = int64_t(op.getDivisor()),
          isPointer = isa<tile::PointerType>(getElementTypeOrSelf(op.getType())),
          from = translator.slot(op.getSource()), to = translator.slot(op)](Program &program) {
    program.copy(from, to);
    for (Word word : ArrayRef(program[from], from.size)) {
      // Integers are signless, so either reading will do.
      if (format.toSigned(word) % divisor == 0 || word % divisor == 0)
        continue;
      std::string value = isPointer ? "the address" : std::to_string(format.toSigned(word));
      return program.fail(
          op, formatv("{0} is not a multiple of {1}, as 'multiple_of' claims", value, divisor));
    }
  };
}

static Step stepFor(tile::BoundedOp op, Translator &translator) {
  return [=, format = IntFormat(op.getType()), least = int64_t(op.getLeast()),
          most = int64_t(op.getMost()), from = translator.slot(op.getSource()),
          to = translator.slot(op)](Program &program) {
    program.copy(from, to);
    int64_t value = format.toSigned(program.scalar(from));
    if (value < least || value > most)
      program.fail(op, formatv("{0} is outside its stated range, {1} to {2}", value, least, most));
  };
}

// Printing.

static void printElement(raw_ostream &out, Word word, Type type, bool isUnsigned) {
  if (isa<tile::PointerType>(type))
    out << llvm::format_hex(word, 0);
  else if (type.isInteger(1))
    out << (word ? "True" : "False");
  else if (type.isInteger() && isUnsigned)
    out << word;
  else if (type.isInteger())
    out << IntFormat(type).toSigned(word);
  else if (double value = FloatFormat(type).toDouble(word); std::isnan(value))
    out << "nan";
  else
    out << llvm::format("%.*g", type.isF64() ? 17 : 9, value);
}

/// Prints a tile as nested lists, and moves `words` past it.
static void printTile(raw_ostream &out, const Word *&words, ArrayRef<int64_t> shape, Type element,
                      bool isUnsigned) {
  if (shape.empty())
    return printElement(out, *words++, element, isUnsigned);
  out << "[";
  for (int64_t i = 0; i < shape.front(); ++i)
    printTile(out << (i ? ", " : ""), words, shape.drop_front(), element, isUnsigned);
  out << "]";
}

static Step stepFor(tile::PrintOp op, Translator &translator) {
  raw_ostream &out = translator.launch.output ? *translator.launch.output : llvm::outs();
  return [&out, texts = llvm::to_vector(op.getTexts().getAsValueRange<StringAttr>()),
          types = llvm::to_vector(op.getValues().getTypes()), isUnsigned = op.getIsUnsigned(),
          values = translator.slots(op.getValues())](Program &program) {
    for (size_t i = 0; i < values.size(); ++i) {
      const Word *words = program[values[i]];
      printTile(out << texts[i], words, tile::shapeOf(types[i]), getElementTypeOrSelf(types[i]),
                isUnsigned[i]);
    }
    out << texts.back() << "\n";
  };
}

static Step stepFor(tile::AsmOp op, Translator &translator) {
  return [=, &execute = translator.launch.executeAsm, sources = translator.slots(op.getSources()),
          to = translator.slot(op)](Program &program) {
    if (!execute)
      return program.fail(op, "the interpreter cannot run 'asm'; use '--on sim' or '--on gpu'");
    std::vector<std::vector<Word>> operands;
    for (Slot source : sources) {
      operands.emplace_back(program[source], program[source] + source.size);
      operands.back().resize(to.size, program.scalar(source));
    }
    MutableArrayRef<Word> results(program[to], to.size);
    if (llvm::Error error = execute(op, operands, results))
      return program.fail(op, llvm::toString(std::move(error)));
    IntFormat format(op->getResult(0).getType());
    for (Word &result : results)
      result = format.wrap(result);
  };
}

Step kernelStep(Operation *op, Translator &translator) {
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case<tile::GridOp, tile::ExtentOp, tile::ProgramIdOp, tile::NumProgramsOp, tile::NumSmsOp,
            tile::AssertOp, tile::AssumeOp, tile::RequireOp, tile::GuardOp, tile::MultipleOfOp,
            tile::BoundedOp, tile::PrintOp, tile::AsmOp>(
          [&](auto typed) { return stepFor(typed, translator); })
      .Default([](Operation *) { return Step(); });
}

} // namespace tric::interp
