#include "Polynomial.h"

#include "tric/Dialect/Tile/Tile.h"

#include "mlir/IR/Matchers.h"

namespace arith = mlir::arith;

namespace tric::frontend {

/// A larger polynomial, or a longer chain of operations, counts as an unknown.
constexpr size_t maxTerms = 64, maxDegree = 16, maxDepth = 16384;

template <typename Terms>
static void addTerm(Terms &terms, const typename Terms::key_type &product, uint64_t coefficient) {
  if ((terms[product] += coefficient) == 0)
    terms.erase(product);
}

std::optional<int64_t> Polynomials::difference(mlir::Value a, mlir::Value b) {
  Terms terms = expand(a, false, 0);
  for (const auto &[product, coefficient] : expand(b, false, 0))
    addTerm(terms, product, -coefficient);
  if (terms.empty())
    return 0;
  if (terms.size() == 1 && terms.begin()->first.empty())
    return terms.begin()->second;
  return std::nullopt;
}

const Polynomials::Terms &Polynomials::expand(mlir::Value value, bool isUnsigned, unsigned depth) {
  std::pair key(value.getAsOpaquePointer(), isUnsigned);
  if (auto known = expansions.find(key); known != expansions.end())
    return known->second;
  std::optional<Terms> terms;
  if (depth < maxDepth && value.getDefiningOp() && value.getType().isInteger())
    terms = expandArithmetic(value, isUnsigned, depth + 1);
  if (!terms || terms->size() > maxTerms)
    terms = Terms{{{unknownFor(value, depth + 1)}, 1}};
  return expansions[key] = std::move(*terms);
}

std::optional<Polynomials::Terms> Polynomials::expandArithmetic(mlir::Value value, bool isUnsigned,
                                                                unsigned depth) {
  mlir::Operation *op = value.getDefiningOp();
  auto operand = [&](int i) -> const Terms & {
    return expand(op->getOperand(i), isUnsigned, depth);
  };
  Terms terms;
  llvm::APInt constant;
  if (mlir::matchPattern(value, mlir::m_ConstantInt(&constant))) {
    addTerm(terms, {}, isUnsigned ? constant.getZExtValue() : constant.getSExtValue());
  } else if (llvm::isa<arith::ExtSIOp, arith::ExtUIOp>(op)) {
    return expand(op->getOperand(0), llvm::isa<arith::ExtUIOp>(op), depth);
  } else if (llvm::isa<tile::MultipleOfOp>(op)) {
    return operand(0);
  } else if (llvm::isa<arith::AddIOp, arith::SubIOp>(op)) {
    terms = operand(0);
    for (const auto &[product, coefficient] : operand(1))
      addTerm(terms, product, llvm::isa<arith::SubIOp>(op) ? -coefficient : coefficient);
  } else if (llvm::isa<arith::ShLIOp>(op) &&
             mlir::matchPattern(op->getOperand(1), mlir::m_ConstantInt(&constant))) {
    for (const auto &[product, coefficient] : operand(0))
      addTerm(terms, product, coefficient << constant.getZExtValue());
  } else if (llvm::isa<arith::MulIOp>(op)) {
    for (const auto &[left, a] : operand(0))
      for (const auto &[right, b] : operand(1)) {
        std::vector<unsigned> product;
        std::ranges::merge(left, right, std::back_inserter(product));
        if (product.size() > maxDegree)
          return std::nullopt;
        addTerm(terms, product, a * b);
      }
  } else {
    return std::nullopt;
  }
  return terms;
}

unsigned Polynomials::unknownFor(mlir::Value value, unsigned depth) {
  auto word = [](auto handle) { return reinterpret_cast<uintptr_t>(handle.getAsOpaquePointer()); };
  std::vector<uintptr_t> key = {word(value)};
  mlir::Operation *op = value.getDefiningOp();
  if (op && depth < maxDepth && op->getNumRegions() == 0 &&
      (mlir::isMemoryEffectFree(op) || stableLoads.contains(value))) {
    key = {word(op->getName()), word(op->getAttrDictionary()), word(value.getType()),
           llvm::cast<mlir::OpResult>(value).getResultNumber()};
    for (mlir::Value operand : op->getOperands()) {
      const Terms &terms = expand(operand, false, depth);
      key.push_back(numbers.try_emplace(terms, numbers.size()).first->second);
      key.push_back(word(operand.getType()));
    }
  }
  return unknowns.try_emplace(std::move(key), unknowns.size()).first->second;
}

} // namespace tric::frontend
