#include "tric/Analysis/Polynomial.h"

#include "tric/Dialect/Tile/Tile.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tric {

// What is larger than this is not an index that anyone wrote.
static constexpr size_t maxTerms = 32, maxDegree = 8;
static constexpr int maxDepth = 128;

static void addTerm(Polynomial &sum, Monomial monomial, uint64_t coefficient) {
  llvm::sort(monomial);
  auto place = sum.terms.try_emplace(std::move(monomial), 0).first;
  place->second = int64_t(uint64_t(place->second) + coefficient);
  if (place->second == 0)
    sum.terms.erase(place);
}

Polynomial Polynomial::term(Monomial monomial, int64_t coefficient) {
  Polynomial result;
  addTerm(result, std::move(monomial), coefficient);
  return result;
}

Polynomial Polynomial::filter(function_ref<bool(const Monomial &)> keep) const {
  Polynomial kept = *this;
  std::erase_if(kept.terms, [&](const auto &term) { return !keep(term.first); });
  return kept;
}

Polynomial Polynomial::factorOf(Variable variable) const {
  Polynomial factor;
  for (auto &[monomial, coefficient] : terms) {
    Monomial rest = monomial;
    if (auto *place = llvm::find(rest, variable); place != rest.end()) {
      rest.erase(place);
      addTerm(factor, rest, coefficient);
    }
  }
  return factor;
}

Polynomial Polynomial::scalarPart() const {
  return filter(
      [](const Monomial &monomial) { return monomial.empty() || monomial.front() >= firstScalar; });
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (auto &[monomial, coefficient] : other.terms)
    addTerm(sum, monomial, coefficient);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial product;
  for (auto &[left, first] : terms)
    for (auto &[right, second] : other.terms)
      addTerm(product, llvm::to_vector_of<Variable, 4>(llvm::concat<const Variable>(left, right)),
              uint64_t(first) * uint64_t(second));
  return product;
}

std::optional<SmallVector<int64_t>> sourceAxesOf(Operation *op) {
  if (auto permute = dyn_cast_or_null<tile::PermuteOp>(op))
    return SmallVector<int64_t>(permute.getOrder());
  if (!isa_and_nonnull<tile::ReshapeOp>(op))
    return std::nullopt;
  ArrayRef<int64_t> from = tile::shapeOf(op->getOperand(0));
  SmallVector<int64_t> axes;
  size_t next = 0;
  for (int64_t side : tile::shapeOf(op->getResult(0))) {
    while (side != 1 && from[next] == 1)
      ++next;
    if (side != 1 && from[next] != side)
      return std::nullopt;
    axes.push_back(side == 1 ? -1 : int64_t(next++));
  }
  return axes;
}

std::optional<Polynomial> PolynomialReader::read(Value value, int depth) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Type element = getElementTypeOrSelf(value);
  if ((!element.isInteger(64) && !isa<tile::PointerType>(element)) ||
      tile::shapeOf(value).size() > firstScalar)
    return std::nullopt;

  Operation *op = value.getDefiningOp();
  std::optional<Polynomial> result = op && depth < maxDepth ? expand(op, depth + 1) : std::nullopt;
  auto isTooLong = [](const auto &term) { return term.first.size() > maxDegree; };
  if (result && (result->terms.size() > maxTerms || llvm::any_of(result->terms, isTooLong)))
    result.reset();
  if (!result && !tile::isTile(value)) {
    result = Polynomial::term({Variable(firstScalar + scalars.size())});
    scalars.push_back(value);
  }
  return known[value] = result;
}

std::optional<Polynomial> PolynomialReader::expand(Operation *op, int depth) {
  if (APInt number; matchPattern(op, m_ConstantInt(&number)))
    return Polynomial::number(number.getSExtValue());
  // No polynomial names an axis of size 1, so a broadcast changes nothing.
  if (isa<tile::IotaOp>(op))
    return Polynomial::term({0}, tile::shapeOf(op->getResult(0))[0] > 1);
  if (isa<tile::SplatOp, tile::BroadcastOp>(op))
    return read(op->getOperand(0), depth);

  if (std::optional<SmallVector<int64_t>> axes = sourceAxesOf(op)) {
    std::optional<Polynomial> source = read(op->getOperand(0), depth);
    if (!source)
      return std::nullopt;
    Polynomial moved;
    for (auto &[monomial, coefficient] : source->terms) {
      Monomial renamed = monomial;
      for (Variable &variable : renamed)
        if (variable < firstScalar)
          variable = llvm::find(*axes, variable) - axes->begin();
      addTerm(moved, renamed, coefficient);
    }
    return moved;
  }

  if (!isa<tile::AddPtrOp, arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;
  std::optional<Polynomial> lhs = read(op->getOperand(0), depth);
  std::optional<Polynomial> rhs = read(op->getOperand(1), depth);
  if (!lhs || !rhs)
    return std::nullopt;
  return isa<arith::MulIOp>(op) ? *lhs * *rhs : isa<arith::SubIOp>(op) ? *lhs - *rhs : *lhs + *rhs;
}

} // namespace tric
