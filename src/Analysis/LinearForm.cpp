#include "tric/Analysis/LinearForm.h"

using namespace mlir;

namespace tric {

// Within these limits, neither a step below nor a form's value overflows 128 bits.
static constexpr size_t maxTerms = 8;
static constexpr WideInt maxFactor = WideInt(1) << 40, maxNumber = WideInt(1) << 80;

static bool exceeds(WideInt value, WideInt limit) { return value > limit || value < -limit; }

int64_t LinearForm::factorOf(Value scalar) const {
  for (const Term &term : terms)
    if (term.scalar == scalar)
      return term.factor;
  return 0;
}

LinearForm LinearForm::without(Value scalar) const {
  LinearForm rest = *this;
  llvm::erase_if(rest.terms, [&](const Term &term) { return term.scalar == scalar; });
  return rest;
}

std::optional<LinearForm> LinearForm::plus(const LinearForm &other, WideInt factor) const {
  if (exceeds(factor, maxFactor))
    return std::nullopt;
  LinearForm sum = *this;
  sum.least += factor * (factor < 0 ? other.most : other.least);
  sum.most += factor * (factor < 0 ? other.least : other.most);
  for (const Term &term : other.terms) {
    WideInt total = factorOf(term.scalar) + factor * term.factor;
    if (exceeds(total, maxFactor))
      return std::nullopt;
    llvm::erase_if(sum.terms, [&](const Term &own) { return own.scalar == term.scalar; });
    if (total != 0)
      sum.terms.push_back({term.scalar, int64_t(total)});
  }
  if (sum.terms.size() > maxTerms || exceeds(sum.least, maxNumber) || exceeds(sum.most, maxNumber))
    return std::nullopt;
  return sum;
}

} // namespace tric
