// Making tiles and moving their elements about.

#include "Translator.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;

namespace tric::interp {

SmallVector<int64_t> stridesOf(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Word *copyStrided(const Word *from, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides, Word *to) {
  if (shape.empty()) {
    *to = *from;
    return to + 1;
  }
  int64_t size = shape.front(), stride = strides.front();
  if (shape.size() == 1) {
    for (int64_t i = 0; i < size; ++i)
      to[i] = from[i * stride];
    return to + size;
  }
  for (int64_t i = 0; i < size; ++i)
    to = copyStrided(from + i * stride, shape.drop_front(), strides.drop_front(), to);
  return to;
}

/// The step of an operation whose result walks its operand at `strides`, from `start` on.
static Step walk(Operation *op, Translator &translator, SmallVector<int64_t> strides,
                 int64_t start = 0) {
  return [=, from = translator.slot(op->getOperand(0)), to = translator.slot(op->getResult(0)),
          shape = tile::shapeOf(op->getResult(0))](Program &program) {
    copyStrided(program[from] + start, shape, strides, program[to]);
  };
}

static Step stepFor(tile::IotaOp op, Translator &translator) {
  return [to = translator.slot(op)](Program &program) {
    std::iota(program[to], program[to] + to.size, Word(0));
  };
}

static Step stepFor(tile::SplatOp op, Translator &translator) {
  return walk(op, translator, SmallVector<int64_t>(tile::shapeOf(op).size(), 0));
}

static Step stepFor(tile::BroadcastOp op, Translator &translator) {
  ArrayRef<int64_t> shape = tile::shapeOf(op.getSource());
  SmallVector<int64_t> strides = stridesOf(shape);
  for (auto [size, stride] : llvm::zip(shape, strides))
    if (size == 1)
      stride = 0;
  return walk(op, translator, strides);
}

static Step stepFor(tile::ReshapeOp op, Translator &translator) {
  return [from = translator.slot(op.getSource()), to = translator.slot(op)](Program &program) {
    program.copy(from, to);
  };
}

static Step stepFor(tile::PermuteOp op, Translator &translator) {
  SmallVector<int64_t> sourceStrides = stridesOf(tile::shapeOf(op.getSource())), strides;
  for (int64_t axis : op.getOrder())
    strides.push_back(sourceStrides[axis]);
  return walk(op, translator, strides);
}

static Step stepFor(tile::SliceOp op, Translator &translator) {
  SmallVector<int64_t> strides = stridesOf(tile::shapeOf(op.getSource()));
  int64_t start = 0;
  for (auto [stride, offset, step] : llvm::zip(strides, op.getOffsets(), op.getSteps())) {
    start += offset * stride;
    // On an axis of size 1, the step may be anything.
    stride = Word(stride) * step;
  }
  return walk(op, translator, strides, start);
}

static Step stepFor(tile::ConcatOp op, Translator &translator) {
  size_t rows = ShapedType::getNumElements(tile::shapeOf(op).take_front(op.getAxis()));
  return
      [=, parts = translator.slots(op.getSources()), to = translator.slot(op)](Program &program) {
        Word *next = program[to];
        for (size_t row = 0; row < rows; ++row)
          for (Slot part : parts)
            next = std::copy_n(program[part] + row * (part.size / rows), part.size / rows, next);
      };
}

static Step stepFor(tile::TakeOp op, Translator &translator) {
  return [shape = tile::shapeOf(op.getSource()), from = translator.slot(op.getSource()),
          indices = translator.slots(op.getIndices()), to = translator.slot(op)](Program &program) {
    for (size_t i = 0; i < to.size; ++i) {
      Word position = 0;
      bool inside = true;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        Word index = program[indices[axis]][i];
        inside &= index < Word(shape[axis]);
        position = position * shape[axis] + index;
      }
      program[to][i] = inside ? program[from][position] : 0;
    }
  };
}

Step shapeStep(Operation *op, Translator &translator) {
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case<tile::IotaOp, tile::SplatOp, tile::BroadcastOp, tile::ReshapeOp, tile::PermuteOp,
            tile::SliceOp, tile::ConcatOp, tile::TakeOp>(
          [&](auto typed) { return stepFor(typed, translator); })
      .Default([](Operation *) { return Step(); });
}

} // namespace tric::interp
