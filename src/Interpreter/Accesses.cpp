// Loads, stores and atomics. Each first finds the address of every element that it touches.

#include "Translator.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
namespace endian = llvm::support::endian;

namespace tric::interp {
namespace {

/// An element of a tile, and where it lies in memory.
struct Place {
  size_t element;
  Word address;
};
using Places = SmallVector<Place, 4>;
/// Lists the elements that are inside their tensor and not masked off.
using PlaceFinder = std::function<Places(Program &)>;

/// One operation's way to memory.
struct Port {
  Port(Operation *op, Translator &translator, AccessKind kind, Type type)
      : memory(translator.memory),
        access{op, kind, unsigned(tile::byteWidthOf(type)), kind != AccessKind::Write},
        isBool(getElementTypeOrSelf(type).isInteger(1)) {}

  /// Null if the access is a fault, which stops the program.
  std::byte *touch(Program &program, Word address) const {
    std::byte *bytes = memory.touch(address, access, program.timeline, program.fault);
    if (!bytes)
      program.state = Program::State::Failed;
    return bytes;
  }

  Word readBits(const std::byte *bytes) const {
    switch (access.widthBytes) {
    case 1:
      return Word(*bytes);
    case 2:
      return endian::read16le(bytes);
    case 4:
      return endian::read32le(bytes);
    default:
      return endian::read64le(bytes);
    }
  }

  Word read(const std::byte *bytes) const {
    return isBool ? readBits(bytes) != 0 : readBits(bytes);
  }

  void write(std::byte *bytes, Word word) const {
    memory.changes += readBits(bytes) != word;
    for (unsigned i = 0; i < access.widthBytes; ++i)
      bytes[i] = std::byte(word >> 8 * i);
  }

  Memory &memory;
  Access access;
  bool isBool;
};

/// One axis of a slice: the indices `start + i * step`, of which those below `size` are inside.
struct Walk {
  size_t count, elementStride;
  Word start, step, size, strideBytes;
};

} // namespace

static void walkSlice(ArrayRef<Walk> walks, Place origin, const Word *mask, Places &places) {
  const Walk &walk = walks.front();
  for (size_t i = 0; i < walk.count; ++i) {
    Word index = walk.start + i * walk.step;
    if (index >= walk.size)
      continue;
    Place place{origin.element + i * walk.elementStride, origin.address + index * walk.strideBytes};
    if (walks.size() > 1)
      walkSlice(walks.drop_front(), place, mask, places);
    else if (!mask || mask[place.element])
      places.push_back(place);
  }
}

template <typename Op>
static PlaceFinder slicePlaces(Op op, Type valueType, Translator &translator) {
  // The walks, as far as they are constant, and the tensor's axis for each. An axis that the tile
  // does not walk takes one step; the first walk stands for no axis, so that there always is one.
  SmallVector<Walk, 8> pattern = {{1, 0, 0, 0, 1, 0}};
  SmallVector<int64_t> axes;
  for (int64_t axis = 0; axis < op.getOffsets().size(); ++axis) {
    if (!llvm::is_contained(op.getAxes(), axis)) {
      pattern.push_back({1});
      axes.push_back(axis);
    }
  }
  ArrayRef<int64_t> shape = tile::shapeOf(valueType);
  SmallVector<int64_t> strides = stridesOf(shape);
  for (auto [axis, step, count, stride] : llvm::zip(op.getAxes(), op.getSteps(), shape, strides)) {
    if (axis >= 0) {
      pattern.push_back({size_t(count), size_t(stride), 0, Word(step)});
      axes.push_back(axis);
    }
  }

  return [=, tensor = translator.slot(op.getTensor()), offsets = translator.slots(op.getOffsets()),
          mask = translator.slot(op.getMask()), width = tile::byteWidthOf(valueType),
          total = ShapedType::getNumElements(shape)](Program &program) {
    const Word *sizes = program[tensor] + 1, *elementStrides = sizes + offsets.size();
    SmallVector<Walk, 8> walks(pattern);
    for (auto [walk, axis] : llvm::zip(llvm::drop_begin(walks), axes)) {
      walk.start = program.scalar(offsets[axis]);
      walk.size = std::max<int64_t>(sizes[axis], 0);
      walk.strideBytes = elementStrides[axis] * width;
    }
    Places places;
    places.reserve(total);
    walkSlice(walks, {0, program.scalar(tensor)}, mask.size ? program[mask] : nullptr, places);
    return places;
  };
}

static PlaceFinder pointerPlaces(Slot pointers, Slot mask) {
  return [=](Program &program) {
    Places places;
    places.reserve(pointers.size);
    for (size_t i = 0; i < pointers.size; ++i)
      if (!mask.size || program[mask][i])
        places.push_back({i, program[pointers][i]});
    return places;
  };
}

static Step readStep(Value result, Value other, const PlaceFinder &find, Translator &translator) {
  Port port(result.getDefiningOp(), translator, AccessKind::Read, result.getType());
  return [=, fill = translator.slot(other), to = translator.slot(result)](Program &program) {
    if (fill.size)
      program.copy(fill, to);
    else
      std::fill_n(program[to], to.size, 0);
    for (auto [element, address] : find(program)) {
      const std::byte *bytes = port.touch(program, address);
      if (!bytes)
        return;
      program[to][element] = port.read(bytes);
    }
  };
}

static Step writeStep(Operation *op, Value value, const PlaceFinder &find, Translator &translator) {
  Port port(op, translator, AccessKind::Write, value.getType());
  return [=, from = translator.slot(value)](Program &program) {
    for (auto [element, address] : find(program)) {
      std::byte *bytes = port.touch(program, address);
      if (!bytes)
        return;
      port.write(bytes, program[from][element]);
    }
  };
}

static Step stepFor(tile::TensorOp op, Translator &translator) {
  return [parts = translator.slots(op->getOperands()), to = translator.slot(op)](Program &program) {
    llvm::transform(parts, program[to], [&](Slot part) { return program.scalar(part); });
  };
}

static Step stepFor(tile::LoadOp op, Translator &translator) {
  return readStep(op, op.getOther(), slicePlaces(op, op.getType(), translator), translator);
}

static Step stepFor(tile::StoreOp op, Translator &translator) {
  Value value = op.getValue();
  return writeStep(op, value, slicePlaces(op, value.getType(), translator), translator);
}

template <typename Op>
static PlaceFinder pointerPlaces(Op op, Translator &translator) {
  return pointerPlaces(translator.slot(op.getPointer()), translator.slot(op.getMask()));
}

static Step stepFor(tile::GatherOp op, Translator &translator) {
  return readStep(op, op.getOther(), pointerPlaces(op, translator), translator);
}

static Step stepFor(tile::ScatterOp op, Translator &translator) {
  return writeStep(op, op.getValue(), pointerPlaces(op, translator), translator);
}

/// An `f32` as the GPU's atomic addition takes and gives it: a subnormal is a zero of its sign.
static Word flushed(Word word) { return word & 0x7F800000 ? word : word & 0x80000000; }

/// What an atomic writes, given the old value and its operand.
static std::function<Word(Word, Word)> atomicUpdate(tile::AtomicKind kind, Type type) {
  using enum tile::AtomicKind;
  if (isa<FloatType>(getElementTypeOrSelf(type))) {
    FloatFormat real(type);
    if (kind == Add && getElementTypeOrSelf(type).isF32())
      return [=](Word a, Word b) {
        return flushed(real.fromDouble(real.toDouble(flushed(a)) + real.toDouble(flushed(b))));
      };
    if (kind == Add)
      return [=](Word a, Word b) { return real.fromDouble(real.toDouble(a) + real.toDouble(b)); };
    if (kind == Max || kind == Min)
      return [=](Word a, Word b) { return kind == Max ? real.maximum(a, b) : real.minimum(a, b); };
  }
  return [=, integer = IntFormat(type)](Word a, Word b) {
    switch (kind) {
    case Add:
      return integer.wrap(a + b);
    case Max:
      return integer.toSigned(a) > integer.toSigned(b) ? a : b;
    case Min:
      return integer.toSigned(a) < integer.toSigned(b) ? a : b;
    case UMax:
      return std::max(a, b);
    case UMin:
      return std::min(a, b);
    case And:
      return a & b;
    case Or:
      return a | b;
    case Xor:
      return a ^ b;
    default:
      return b;
    }
  };
}

static Step stepFor(tile::AtomicOp op, Translator &translator) {
  bool writes = op.getKind() != tile::AtomicKind::Load;
  Port port(op, translator, writes ? AccessKind::AtomicWrite : AccessKind::AtomicRead,
            op.getType());
  // An exchange whose result is dropped is the way to write an atomic store.
  port.access.needsContents = op.getKind() != tile::AtomicKind::Exchange || !op->use_empty();

  return
      [=, find = pointerPlaces(op, translator), update = atomicUpdate(op.getKind(), op.getType()),
       acquires = op.acquires(), releases = writes && op.releases(),
       value = translator.slot(op.getValue()), expected = translator.slot(op.getExpected()),
       to = translator.slot(op)](Program &program) {
        ++program.atomics;
        std::fill_n(program[to], to.size, 0);
        SmallVector<Word> released;
        for (auto [element, address] : find(program)) {
          if (acquires)
            port.memory.ordering.acquire(program.timeline, address);
          std::byte *bytes = port.touch(program, address);
          if (!bytes)
            return;
          Word old = program[to][element] = port.read(bytes);
          if (writes && (!expected.size || old == program[expected][element]))
            port.write(bytes, update(old, program[value][element]));
          if (releases)
            released.push_back(address);
        }
        port.memory.ordering.release(program.timeline, released);
      };
}

Step accessStep(Operation *op, Translator &translator) {
  return llvm::TypeSwitch<Operation *, Step>(op)
      .Case<tile::TensorOp, tile::LoadOp, tile::StoreOp, tile::GatherOp, tile::ScatterOp,
            tile::AtomicOp>([&](auto typed) { return stepFor(typed, translator); })
      .Default([](Operation *) { return Step(); });
}

} // namespace tric::interp
