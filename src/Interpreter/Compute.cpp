// Dots, and the operations along an axis.

#include "Translator.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace tric::interp {

// Dots. Products of `f32` and narrower types are exact in a double, and so are an integer dot's
// sums.

using Decoder = std::function<std::vector<double>(Program &)>;

template <typename Function>
static Decoder decodeWith(Slot slot, Function function) {
  return [=](Program &program) {
    std::vector<double> values(slot.size);
    std::transform(program[slot], program[slot] + slot.size, values.begin(), function);
    return values;
  };
}

static Decoder decoderFor(Value value, Translator &translator, bool isUnsigned, bool isTf32) {
  Slot slot = translator.slot(value);
  Type element = getElementTypeOrSelf(value);
  if (element.isInteger())
    return decodeWith(slot, [=, format = IntFormat(element)](Word word) {
      return double(isUnsigned ? int64_t(word) : format.toSigned(word));
    });
  // Tensor cores do not round an `f32` to tf32: they ignore its last 13 bits.
  Word kept = isTf32 && element.isF32() ? ~Word(0x1fff) : ~Word(0);
  return decodeWith(
      slot, [=, format = FloatFormat(element)](Word word) { return format.toDouble(word & kept); });
}

static void addProduct(const double *a, const double *b, double *__restrict sums, size_t rows,
                       size_t depth, size_t columns) {
  for (size_t row = 0; row < rows; ++row)
    for (size_t k = 0; k < depth; ++k)
      for (size_t column = 0; column < columns; ++column)
        sums[row * columns + column] += a[row * depth + k] * b[k * columns + column];
}

static Step stepFor(tile::DotOp op, Translator &translator) {
  bool isTf32 = op.getPrecision() == tile::Precision::Tf32;
  Decoder lhs = decoderFor(op.getLhs(), translator, op.getLhsUnsigned(), isTf32),
          rhs = decoderFor(op.getRhs(), translator, op.getRhsUnsigned(), isTf32),
          acc = decoderFor(op.getAcc(), translator, false, false);
  ArrayRef<int64_t> shape = tile::shapeOf(op);
  size_t batches = shape.size() == 3 ? shape.front() : 1, rows = shape[shape.size() - 2],
         columns = shape.back(), depth = tile::shapeOf(op.getLhs()).back();
  std::optional<FloatFormat> format;
  if (!getElementTypeOrSelf(op.getType()).isInteger())
    format.emplace(op.getType());

  return [=, to = translator.slot(op)](Program &program) {
    std::vector<double> a = lhs(program), b = rhs(program), sums = acc(program);
    for (size_t batch = 0; batch < batches; ++batch)
      addProduct(&a[batch * rows * depth], &b[batch * depth * columns],
                 &sums[batch * rows * columns], rows, depth, columns);
    llvm::transform(sums, program[to], [&](double sum) -> Word {
      return format ? format->fromDouble(sum) : uint32_t(int64_t(sum));
    });
  };
}

// Reductions and scans.

namespace {

class Combiner {
public:
  Combiner(Region &region, Translator &translator) {
    Block &block = region.front();
    translator.translateInto(code, block, [&] {
      arguments = translator.slots(block.getArguments());
      results = translator.slots(block.getTerminator()->getOperands());
    });
  }

  /// Combines the elements `earlier` and `later` of `arrays` into their element `target`.
  void combine(Program &program, ArrayRef<Word *> arrays, size_t earlier, size_t later,
               size_t target) const {
    for (size_t i = 0; i < arrays.size(); ++i) {
      program.scalar(arguments[i]) = arrays[i][earlier];
      program.scalar(arguments[arrays.size() + i]) = arrays[i][later];
    }
    // A program cannot be set aside in the middle of a step, and a combiner waits for nobody.
    size_t resume = std::exchange(program.next, 0);
    uint64_t atomics = std::exchange(program.atomics, 0);
    program.execute(code);
    if (program.state == Program::State::Blocked)
      program.fail(program.blockedIn, "this loop never ends");
    program.next = resume;
    program.atomics = atomics;
    for (size_t i = 0; i < arrays.size(); ++i)
      arrays[i][target] = program.scalar(results[i]);
  }

private:
  Code code;
  std::vector<Slot> arguments, results;
};

/// The lines of elements that run along one axis of a tile.
struct Lines {
  Lines(Value tile, size_t axis) {
    ArrayRef<int64_t> shape = tile::shapeOf(tile);
    length = shape[axis];
    stride = stridesOf(shape)[axis];
    count = ShapedType::getNumElements(shape) / length;
  }
  size_t position(size_t line, size_t index) const {
    return (line / stride * length + index) * stride + line % stride;
  }

  size_t length, stride, count;
};

} // namespace

static Step stepFor(tile::ReduceOp op, Translator &translator) {
  // With the reduced axes moved to the back, each result has one run of elements.
  ArrayRef<int64_t> sourceShape = tile::shapeOf(op.getSources().front());
  SmallVector<int64_t> sourceStrides = stridesOf(sourceShape), shape, strides;
  for (bool reduced : {false, true}) {
    for (size_t axis = 0; axis < sourceShape.size(); ++axis) {
      if (llvm::is_contained(op.getAxes(), int64_t(axis)) == reduced) {
        shape.push_back(sourceShape[axis]);
        strides.push_back(sourceStrides[axis]);
      }
    }
  }

  return [=, combiner = Combiner(op.getCombiner(), translator),
          from = translator.slots(op.getSources()),
          to = translator.slots(op.getResults())](Program &program) {
    size_t size = from.front().size, length = size / to.front().size;
    std::vector<Word> scratch(from.size() * size);
    SmallVector<Word *> arrays;
    for (size_t i = 0; i < from.size(); ++i) {
      arrays.push_back(&scratch[i * size]);
      copyStrided(program[from[i]], shape, strides, arrays.back());
    }
    // A tree of neighbours keeps their order, and loses fewer digits of a sum than a chain.
    for (size_t run = 0, start = 0; start < size; ++run, start += length) {
      for (size_t gap = 1; gap < length; gap *= 2)
        for (size_t i = start; i + gap < start + length; i += 2 * gap)
          combiner.combine(program, arrays, i, i + gap, i);
      for (size_t i = 0; i < to.size(); ++i)
        program[to[i]][run] = arrays[i][start];
    }
  };
}

static Step stepFor(tile::ScanOp op, Translator &translator) {
  return [lines = Lines(op.getSources().front(), op.getAxis()), reverse = op.getReverse(),
          combiner = Combiner(op.getCombiner(), translator),
          from = translator.slots(op.getSources()),
          to = translator.slots(op.getResults())](Program &program) {
    SmallVector<Word *> arrays;
    for (size_t i = 0; i < from.size(); ++i) {
      program.copy(from[i], to[i]);
      arrays.push_back(program[to[i]]);
    }
    for (size_t line = 0; line < lines.count; ++line) {
      auto at = [&](size_t i) { return lines.position(line, reverse ? lines.length - 1 - i : i); };
      for (size_t i = 1; i < lines.length; ++i)
        combiner.combine(program, arrays, at(i - 1), at(i), at(i));
    }
  };
}

// Orders.

/// A function whose values, as unsigned integers, are ordered as `tile.sort` orders its arguments.
static std::function<Word(Word)> sortKey(tile::SortOp op) {
  Type element = getElementTypeOrSelf(op.getSource());
  if (!isa<FloatType>(element)) {
    bool isSigned = !op.getIsUnsigned() && !element.isInteger(1);
    return [flip = Word(isSigned) << (IntFormat(element).bits() - 1)](Word a) { return a ^ flip; };
  }
  return [format = FloatFormat(element)](Word a) {
    Word zero = Word(1) << 63, magnitude = a & ~format.signBit();
    if (std::isnan(format.toDouble(a)))
      return ~Word(0);
    return a & format.signBit() ? zero - magnitude : zero + magnitude;
  };
}

static Step stepFor(tile::SortOp op, Translator &translator) {
  return [lines = Lines(op.getSource(), op.getAxis()), key = sortKey(op),
          descending = op.getDescending(), from = translator.slot(op.getSource()),
          values = translator.slot(op.getValues()),
          indices = translator.slot(op.getIndices())](Program &program) {
    std::vector<std::pair<Word, size_t>> order(lines.length);
    for (size_t line = 0; line < lines.count; ++line) {
      for (size_t i = 0; i < lines.length; ++i) {
        Word rank = key(program[from][lines.position(line, i)]);
        order[i] = {descending ? ~rank : rank, i};
      }
      llvm::sort(order);
      for (size_t i = 0; i < lines.length; ++i) {
        size_t position = lines.position(line, i), origin = order[i].second;
        program[values][position] = program[from][lines.position(line, origin)];
        program[indices][position] = origin;
      }
    }
  };
}

static Step stepFor(tile::HistogramOp op, Translator &translator) {
  return [from = translator.slot(op.getSource()), to = translator.slot(op)](Program &program) {
    std::fill_n(program[to], to.size, 0);
    for (Word value : ArrayRef(program[from], from.size))
      if (value < to.size)
        ++program[to][value];
  };
}

Step computeStep(Operation *op, Translator &translator) {
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case<tile::DotOp, tile::ReduceOp, tile::ScanOp, tile::SortOp, tile::HistogramOp>(
          [&](auto typed) { return stepFor(typed, translator); })
      .Default([](Operation *) { return Step(); });
}

} // namespace tric::interp
