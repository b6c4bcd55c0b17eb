// Random numbers from Philox4x32-10.

#include "../Arguments.h"
#include "../Types.h"
#include "Builtins.h"

#include <numbers>

namespace tric::frontend {
namespace {

using enum ElementType;
using Words = std::array<mlir::Value, 4>;

/// The low and the high 32 bits.
std::pair<mlir::Value, mlir::Value> halvesOf(Emitter &e, const Value &value, StringRef what) {
  mlir::Value bits = value.is<APInt>() ? convert(e, value, U64).ir : toIndices(e, value, what);
  mlir::Value high = e.map<arith::ShRUIOp>(bits, e.index(32));
  mlir::Value low = convert(e, Array{bits, U64}, U32).ir;
  return {low, convert(e, Array{high, U64}, U32).ir};
}

Words philox(Call &call) {
  Emitter &e = call.e;
  auto [key0, key1] = halvesOf(e, call["seed"], "the seed");
  auto [low, high] = halvesOf(e, call["offset"], "the offset");
  auto word = [&](uint32_t value) { return e.integerLike(low, value); };
  auto mix = [&](mlir::Value a, mlir::Value b, mlir::Value key) {
    return e.map<arith::XOrIOp>(e.map<arith::XOrIOp>(a, b), key);
  };
  Words c = {low, high, word(0), word(0)};
  mlir::Value factor0 = word(0xD2511F53), factor1 = word(0xCD9E8D57);
  for (int round = 0; round < 10; ++round) {
    c = {mix(e.map<arith::MulUIExtendedOp>(c[2], factor1), c[1], key0), e.multiply(c[2], factor1),
         mix(e.map<arith::MulUIExtendedOp>(c[0], factor0), c[3], key1), e.multiply(c[0], factor0)};
    key0 = e.add(key0, word(0x9E3779B9));
    key1 = e.add(key1, word(0xBB67AE85));
  }
  return c;
}

/// The top 24 bits, as a float from 0 up to 1.
mlir::Value uniform(Emitter &e, mlir::Value word) {
  mlir::Value top = e.map<arith::ShRUIOp>(word, e.integerLike(word, 8));
  mlir::Value whole = convert(e, Array{top, U32}, F32).ir;
  return e.map<arith::MulFOp>(whole, e.floatLike(whole, 0x1p-24));
}

Value randint4(Call &call) {
  std::vector<Value> words;
  for (mlir::Value word : philox(call))
    words.push_back(Array{word, U32});
  return Tuple(std::move(words));
}

Value randn(Call &call) {
  Emitter &e = call.e;
  Words words = philox(call);
  auto scale = [&](mlir::Value x, double by) {
    return e.map<arith::MulFOp>(x, e.floatLike(x, by));
  };
  mlir::Value u = uniform(e, words[0]);
  mlir::Value logarithm = e.map<math::LogOp>(e.map<arith::SubFOp>(e.floatLike(u, 1), u));
  mlir::Value radius = e.map<math::SqrtOp>(scale(logarithm, -2));
  mlir::Value angle = scale(uniform(e, words[1]), 2 * std::numbers::pi);
  return Array{e.map<arith::MulFOp>(radius, e.map<math::CosOp>(angle)), F32};
}

constexpr Builtin builtins[] = {
    {"randint", "seed, offset", [](Call &call) -> Value { return Array{philox(call)[0], U32}; }},
    {"randint4", "seed, offset", randint4},
    {"rand", "seed, offset",
     [](Call &call) -> Value { return Array{uniform(call.e, philox(call)[0]), F32}; }},
    {"randn", "seed, offset", randn},
};

} // namespace

ArrayRef<Builtin> randomBuiltins() { return builtins; }

} // namespace tric::frontend
