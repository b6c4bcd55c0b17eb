#include "Arguments.h"

#include "tric/Plan/Launch.h"
#include "tric/Support/Npy.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <random>

using llvm::Error;
using llvm::Expected;
using llvm::StringRef;

namespace tric {
namespace {

using Kind = plan::Parameter::Kind;

template <typename... Values>
Error error(const char *format, Values &&...values) {
  return llvm::createStringError(llvm::formatv(format, std::forward<Values>(values)...).str());
}

std::optional<uint64_t> integerBits(bool negative, uint64_t magnitude, ElementType type) {
  unsigned bits = type == ElementType::Bool ? 1 : 8 * byteWidth(type);
  uint64_t most = isSigned(type) ? uint64_t(llvm::maxIntN(bits)) + negative
                  : negative     ? 0
                                 : llvm::maxUIntN(bits);
  if (magnitude > most)
    return std::nullopt;
  return (negative ? 0 - magnitude : magnitude) & llvm::maxUIntN(bits);
}

std::optional<uint64_t> parseScalar(StringRef text, ElementType type) {
  text = text == "True" ? "1" : text == "False" ? "0" : text;
  if (isFloat(type)) {
    // As in the C stub, a narrow float arrives as an f32.
    llvm::APFloat number(type == ElementType::F64 ? llvm::APFloat::IEEEdouble()
                                                  : llvm::APFloat::IEEEsingle());
    if (llvm::errorToBool(
            number.convertFromString(text, llvm::APFloat::rmNearestTiesToEven).takeError()))
      return std::nullopt;
    return number.bitcastToAPInt().getZExtValue();
  }
  bool negative = text.consume_front("-");
  if (!negative)
    text.consume_front("+");
  unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  uint64_t magnitude;
  return text.getAsInteger(radix, magnitude) ? std::nullopt
                                             : integerBits(negative, magnitude, type);
}

/// Floats lie between -1 and 1, and integers from 0 to 9.
void fillRandomly(Array &array, std::mt19937_64 &random) {
  // Converting a small table once keeps large arrays of narrow floats quick.
  constexpr int choices = 4096;
  Array table{array.type, {choices}, std::vector<char>(choices * byteWidth(array.type))};
  for (int i = 0; i < choices; ++i)
    table.setNumber(i, isFloat(array.type)     ? static_cast<double>(random() >> 11) * 0x1p-52 - 1
                       : isInteger(array.type) ? i % 10
                                               : i % 2);
  for (size_t i = 0, count = array.size(); i < count; ++i)
    array.setBits(i, table.bitsAt(random() % choices));
}

class Binder {
public:
  Binder(const plan::EntryPoint &entry, uint64_t numSms, uint64_t seed)
      : entry(entry), parameters(entry.parameters), numSms(numSms), random(seed),
        origins(parameters.size()) {
    bound.values.resize(parameters.size());
    bound.arrays.resize(parameters.size());
    bound.columnMajor.resize(parameters.size());
  }

  Expected<Arguments> bind(const Assignments &given) {
    for (const auto &[name, value] : given)
      if (Error problem = take(name, value))
        return problem;
    for (size_t i = 0; i < parameters.size(); ++i)
      if (Error problem = inferSizesFrom(i))
        return problem;
    if (Error problem = checkNothingIsMissing())
      return problem;
    for (size_t i = 0; i < parameters.size(); ++i)
      if (Error problem = completeTensor(i))
        return problem;
    return std::move(bound);
  }

private:
  bool isKnown(size_t i) const { return !origins[i].empty(); }

  Error take(const std::string &name, const std::string &value) {
    Expected<size_t> i = findParameter(entry, name);
    if (!i)
      return i.takeError();
    if (isKnown(*i))
      return error("'{0}' is given twice", name);
    origins[*i] = "the command line";
    const plan::Parameter &parameter = parameters[*i];
    if (parameter.isMemory())
      return load(*i, value);
    std::optional<uint64_t> bits = parseScalar(value, parameter.type);
    if (!bits)
      return error("'{0}' needs {1}, but was given '{2}'", name,
                   parameter.type == ElementType::Bool ? "True or False"
                   : isFloat(parameter.type)
                       ? "a number"
                       : "an integer that fits " + std::string(nameOf(parameter.type)),
                   value);
    bound.values[*i] = *bits;
    return Error::success();
  }

  Error load(size_t i, const std::string &path) {
    const plan::Parameter &parameter = parameters[i];
    auto cannotRead = [&](const std::string &reason) {
      return error("cannot read '{0}' from '{1}': {2}", parameter.name, path, reason);
    };
    auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
    if (!buffer)
      return cannotRead(buffer.getError().message());
    Expected<NpyFile> file = parseNpy((*buffer)->getBuffer());
    if (!file)
      return cannotRead(toString(file.takeError()));
    if (parameter.isTensor() && file->array.shape.size() != parameter.sizes.size())
      return error("'{0}' has rank {1}, but '{2}' has shape {3}", parameter.name,
                   parameter.sizes.size(), path, formatShape(file->array.shape));
    bound.columnMajor[i] = file->fortranOrder && parameter.kind == Kind::Strided &&
                           parameter.access == plan::Access::In;
    return file->array.convertedTo(parameter.type).moveInto(bound.arrays[i]);
  }

  Error inferSizesFrom(size_t i) {
    for (size_t axis = 0; isKnown(i) && axis < parameters[i].sizes.size(); ++axis) {
      std::optional<unsigned> size = parameters[i].sizes[axis].parameter;
      if (!size || isKnown(*size))
        continue;
      int64_t side = bound.arrays[i].shape[axis];
      std::optional<uint64_t> bits = integerBits(false, side, parameters[*size].type);
      if (!bits)
        return error("'{0}' has size {1} on axis {2}, which does not fit '{3}'", parameters[i].name,
                     side, axis, parameters[*size].name);
      bound.values[*size] = *bits;
      origins[*size] = "'" + parameters[i].name + "'";
    }
    return Error::success();
  }

  Error checkNothingIsMissing() {
    std::vector<std::string> missing;
    for (auto [i, parameter] : llvm::enumerate(parameters))
      if (!isKnown(i) && !parameter.isTensor() && parameter.kind != Kind::Stride)
        missing.push_back(parameter.name + (parameter.isMemory() ? "=FILE.npy" : "=VALUE"));
    if (missing.empty())
      return Error::success();
    return error("'{0}' needs more arguments: {1}", entry.name, llvm::join(missing, " "));
  }

  Error checkShape(size_t i, const std::vector<int64_t> &declared) {
    const std::vector<int64_t> &actual = bound.arrays[i].shape;
    if (actual == declared)
      return Error::success();
    size_t axis = std::ranges::mismatch(actual, declared).in1 - actual.begin();
    std::string reason;
    if (std::optional<unsigned> size = parameters[i].sizes[axis].parameter)
      reason = llvm::formatv(": {0} is {1}, from {2}", parameters[*size].name, declared[axis],
                             origins[*size]);
    return error("the file for '{0}' has shape {1}, but must have {2}{3}", parameters[i].name,
                 formatShape(actual), formatShape(declared), reason);
  }

  Error completeTensor(size_t i) {
    const plan::Parameter &tensor = parameters[i];
    if (!tensor.isTensor())
      return Error::success();
    Expected<std::vector<int64_t>> shape = plan::shapeOf(entry, tensor, bound.values, numSms);
    if (!shape)
      return shape.takeError();
    Array &array = bound.arrays[i];
    if (Error problem =
            isKnown(i) ? checkShape(i, *shape) : Array::make(tensor.type, *shape).moveInto(array))
      return problem;
    if (!isKnown(i) && (tensor.access == plan::Access::In || tensor.access == plan::Access::InOut))
      fillRandomly(array, random);
    else if (!isKnown(i))
      std::ranges::fill(array.bytes, '\xFF');

    // A strided input keeps its file's Fortran order, so that its strides can be tried out.
    if (bound.columnMajor[i])
      array = array.reversedAxes();
    uint64_t stride = 1;
    for (size_t n = 0; tensor.kind == Kind::Strided && n < shape->size(); ++n) {
      size_t axis = bound.columnMajor[i] ? n : shape->size() - 1 - n;
      bound.values[i + 1 + axis] = stride;
      stride *= (*shape)[axis];
    }
    return Error::success();
  }

  const plan::EntryPoint &entry;
  const std::vector<plan::Parameter> &parameters;
  uint64_t numSms;
  std::mt19937_64 random;
  /// Where each parameter's value came from. Empty while it has none.
  std::vector<std::string> origins;
  Arguments bound;
};

} // namespace

Expected<size_t> findParameter(const plan::EntryPoint &entry, const std::string &name) {
  std::vector<StringRef> names;
  for (auto [i, parameter] : llvm::enumerate(entry.parameters)) {
    if (parameter.kind == Kind::Stride)
      continue;
    if (parameter.name == name)
      return i;
    names.push_back(parameter.name);
  }
  return error("'{0}' has no parameter '{1}'; it has {2}, and compile-time values are set with -D",
               entry.name, name, names.empty() ? "none" : llvm::join(names, ", "));
}

Expected<Arguments> bindArguments(const plan::EntryPoint &entry, const Assignments &given,
                                  uint64_t numSms, uint64_t seed) {
  return Binder(entry, numSms, seed).bind(given);
}

} // namespace tric
