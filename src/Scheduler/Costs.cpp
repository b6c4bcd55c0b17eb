// The cost model. A launch takes as long as the slowest of its memory traffic, its busiest SM's
// instructions, and its programs' waits for memory. The estimate is a term over the sizes, so the
// stub can compare alternatives in the same way as the compiler does.

#include "Nest.h"

using namespace mlir;

namespace tric::scheduler {
namespace {

// In nanoseconds and bytes, for an H100. Only the ratios matter, and other GPUs have similar ones.
constexpr double launchTime = 2500, programTime = 30, dotProgramTime = 600, memoryLatency = 1000;
/// What it costs when the tile passes share a dot's loop among idle SMs.
constexpr double splitTime = 6000;
constexpr double deviceBandwidth = 2900, smBandwidth = 90, instructionRate = 200;
/// What a range that is read from memory is taken to be.
constexpr double typicalRange = 32;
constexpr int64_t warpSize = 32;

/// An `f64` that the stub can compute.
class Amount {
public:
  Amount(double value = 0) : value(value) {}
  Amount(Terms &terms, Ref term) : terms(&terms), term(term) {}

  Ref in(Terms &all) const {
    return term ? term : all.constant(all.builder.getF64FloatAttr(value));
  }

  friend Amount operator+(Amount a, Amount b) {
    return a.is(0) ? b : b.is(0) ? a : apply<arith::AddFOp>(a, b, a.value + b.value);
  }
  friend Amount operator*(Amount a, Amount b) {
    return a.is(1) || b.is(0)   ? b
           : b.is(1) || a.is(0) ? a
                                : apply<arith::MulFOp>(a, b, a.value * b.value);
  }
  friend Amount operator/(Amount a, Amount b) {
    return b.is(1) ? a : apply<arith::DivFOp>(a, b, a.value / b.value);
  }
  friend Amount larger(Amount a, Amount b) {
    return apply<arith::MaximumFOp>(a, b, std::max(a.value, b.value));
  }
  friend Amount smaller(Amount a, Amount b) {
    return apply<arith::MinimumFOp>(a, b, std::min(a.value, b.value));
  }
  Amount root() const {
    return term ? Amount(*terms, terms->make<math::SqrtOp>(term->type, term)) : std::sqrt(value);
  }
  Amount roundedUp() const {
    return term ? Amount(*terms, terms->make<math::CeilOp>(term->type, term)) : std::ceil(value);
  }

private:
  bool is(double number) const { return !term && value == number; }
  template <typename Op>
  static Amount apply(Amount a, Amount b, double folded) {
    Terms *all = a.terms ? a.terms : b.terms;
    return all ? Amount(*all, all->make<Op>(all->builder.getF64Type(), {a.in(*all), b.in(*all)}))
               : folded;
  }

  Terms *terms = nullptr;
  Ref term = nullptr;
  double value = 0;
};

class Estimator {
public:
  Estimator(Terms &terms, const Nest &nest, const Machine &machine)
      : terms(terms), nest(nest), machine(machine),
        threads(warpSize * (nest.warps ? nest.warps : 8)) {}

  Amount time();

private:
  Amount real(Ref integer) { return {terms, terms.convert(integer, terms.builder.getF64Type())}; }
  Amount sizeOf(Ref index);
  Amount tilesOf(ArrayRef<Ref> indices);
  double instructions(ArrayRef<Ref> indices, double each) const {
    return each * std::max(nest.elementsOf(indices), threads) / instructionRate;
  }
  double access(Ref tensor, ArrayRef<Ref> subscripts, ArrayRef<Ref> indices, double share);
  double dotStep(Ref sum);
  void addPass(const Pass &pass);

  Terms &terms;
  const Nest &nest;
  const Machine &machine;
  int64_t threads;
  /// The launch's, and one program's.
  Amount bytes, busy, waiting;
  DenseSet<Ref> computed, tensorsBefore;
  /// How many times over each tensor's traffic is counted in this pass.
  DenseMap<Ref, double> timesCounted;
};

} // namespace

Amount Estimator::sizeOf(Ref index) {
  if (std::optional<int64_t> known = index->extent()->integer())
    return *known;
  return index->extent()->isInvariant() ? real(index->extent()) : typicalRange;
}

Amount Estimator::tilesOf(ArrayRef<Ref> indices) {
  Amount count = 1;
  for (Ref index : indices)
    if (!nest.isWhole(index) && index != nest.window)
      count = count * (nest.tileOf(index) == 1 ? sizeOf(index)
                                               : (sizeOf(index) / nest.tileOf(index)).roundedUp());
  return count;
}

/// Counts an access's traffic, and gives the time of its instructions.
double Estimator::access(Ref tensor, ArrayRef<Ref> subscripts, ArrayRef<Ref> indices,
                         double share) {
  auto isTiled = [&](Ref index) { return nest.tileOf(index) > 1; };
  double width = tile::byteWidthOf(cast<tile::MemoryType>(tensor->type).getElementType()),
         run = width;
  bool isSlice = true, isVector = false;
  double times = 1;
  for (Ref subscript : subscripts) {
    Refs tiled = llvm::filter_to_vector<4>(subscript->free, isTiled);
    int64_t step = tiled.size() == 1 ? LinearParts(subscript).factorOf(tiled[0]) : 0;
    isSlice &= tiled.empty() || step > 0;
    isVector = subscript->kind == Term::Index && width * nest.tileOf(subscript) >= 16;
    if (!subscript->free.empty())
      run = width;
    for (Ref index : tiled)
      if (std::abs(double(LinearParts(subscript).factorOf(index))) <= 2)
        run = nest.isWhole(index) ? INFINITY : width * nest.tileOf(index);
    // Neighbours are read again by the next tile, unless they are in this one.
    if (subscript->kind == Term::Linear && subscript->numbers.back() &&
        subscript != subscripts.back())
      times *= 1 + 0.5 / nest.elementsOf(tiled);
  }
  Amount elements = 1;
  for (Ref index : indices)
    if (!index->isLoopState() && (llvm::is_contained(subscripts, index) ||
                                  llvm::is_contained(nest.group.domain, index) || isTiled(index)))
      elements = elements * sizeOf(index);
  // A tensor's reads share their traffic, so it is that of the one that reaches furthest.
  if (double &counted = timesCounted[tensor]; times > counted)
    bytes = bytes + elements * ((times - std::exchange(counted, times)) * share * width *
                                (nest.columns.empty() ? 1 + 24 / run : 1));
  return instructions(indices, (isSlice ? 0 : 4) + (isVector ? 1.5 : 5));
}

/// One step of a dot is bound by the tensor cores or by the loads that feed them.
double Estimator::dotStep(Ref sum) {
  Contraction contraction = *contractionOf(terms, sum);
  Type element = contraction.sides[0].value->type;
  double width = tile::byteWidthOf(element),
         taps = nest.window ? *nest.window->extent()->integer() : 1;
  double rate = width > 2 ? 150 : (machine.target.hasWgmma() ? 6000 : 2800) / width;
  double loaded = 0, computing = 0, sides[2];
  for (auto [side, size] : llvm::zip(contraction.sides, sides)) {
    size = nest.elementsOf(side.own);
    double copies = side.value->uses(nest.slid) ? 1 + (taps - 1) / nest.tileOf(nest.slid) : taps;
    loaded += copies * nest.elementsOf(side.value->free) * width;
    if (side.value->kind != Term::Read)
      computing += memoryLatency / 3 + instructions(side.value->free, 4);
  }
  // Small results leave the tensor cores waiting for shared memory, and so do rows that do not come
  // in 64s, and too few stages.
  double columns = nest.elementsOf(nest.columns), results = sides[0] * sides[1];
  rate *= columns <= 64 ? 0.8 : columns <= 128 ? 0.97 : 1;
  rate *= results <= 64 * columns ? 0.65 : results <= 128 * 128 ? 0.9 : 1;
  rate *= results > 64 * columns && std::fmod(results, 64 * columns) != 0 ? 0.88 : 1;
  rate *= loaded * 2.8 > machine.target.sharedBytesPerBlock ? 0.83 : 1;
  double products = std::max(results, 1024.0) * nest.elementsOf(sum->bound()) * taps;
  return std::max({products / rate, loaded / smBandwidth, 100.0}) + computing;
}

void Estimator::addPass(const Pass &pass) {
  bool isLoop = !llvm::all_of(pass.loops, [&](Ref index) { return nest.isWhole(index); });
  bool isDot = !nest.columns.empty() && intersect(pass.reductions, nest.group.contractions);
  bool isLast = &pass == &nest.passes.back(), waits = false;
  double step = 0;
  for (Ref term : pass.terms) {
    if (!isLoop && !computed.insert(term).second)
      continue;
    if (term->kind != Term::Read) {
      bool isInDot = isDot && (term->free.size() > nest.group.rows.size() ||
                               term->is<tile::ConvertOp, arith::ExtSIOp, arith::ExtUIOp>());
      step += isInDot ? 0 : instructions(term->free, workOf(term));
      continue;
    }
    // A later pass finds some of its row in the cache.
    double own = access(term->tensor(), term->subscripts(), term->free,
                        tensorsBefore.contains(term->tensor()) ? 0.85 : 1);
    step += isDot ? 0 : own;
    waits = !isDot;
  }
  tensorsBefore.insert_range(timesCounted.keys());
  timesCounted.clear();
  Refs space = unionOf(nest.group.rows, pass.loops);
  for (Ref reduction : pass.reductions) {
    step += isDot ? dotStep(reduction) : instructions(space, 1);
    busy = busy + (isDot ? 0 : instructions(space, 1) + instructions({}, 30));
  }
  for (const Statement &write : isLast ? ArrayRef(nest.group.writes) : ArrayRef<Statement>())
    step += access(write.tensor, write.indices, write.indices, 1);

  Amount steps = tilesOf(without(pass.loops, Refs{nest.part}));
  bool storesParts = llvm::is_contained(nest.group.domain, nest.part);
  bool isDealt = storesParts
                     ? llvm::any_of(valuesOf(nest.group.writes),
                                    [&](Ref value) { return isSubset(value->bound(), pass.loops); })
                     : isLast;
  if (nest.part && isDealt)
    steps = (steps / sizeOf(nest.part)).roundedUp();
  busy = busy + steps * step;
  waiting = waiting + steps * (waits ? memoryLatency : 0);
}

Amount Estimator::time() {
  bool hasDots = !nest.columns.empty();
  busy = hasDots ? dotProgramTime : programTime + instructions({}, 40);
  waiting = memoryLatency / 4;
  for (const Pass &pass : nest.passes)
    addPass(pass);
  int64_t largest = nest.largestTile();
  int64_t registers = 24 + largest / threads * 3 / 2;
  double blocksPerSm =
      std::clamp<int64_t>(std::min(65536 / registers, int64_t(2048)) / threads, 1, 32);

  Amount programs = tilesOf(nest.group.rows) * (nest.part ? sizeOf(nest.part) : 1);
  Amount perSm = programs / real(terms.make<tile::NumSmsOp>(terms.builder.getI64Type(), {}));
  Amount traffic = bytes / deviceBandwidth, issue = perSm.roundedUp() * busy;
  if (hasDots && nest.maySplit && intersect(nest.group.reductions, nest.group.contractions)) {
    Amount parts = larger((1 / perSm).roundedUp() + -1, 1e-6);
    issue = smaller(issue, busy / parts + (splitTime + largest * 0.25));
  }
  // These never overlap fully, and waits grow longer as memory gets busier.
  Amount time = larger(traffic, issue) * 0.85 + (traffic + issue) * 0.15;
  Amount waits = larger(perSm / blocksPerSm, 1) * waiting;
  return launchTime + (hasDots ? time : (time * time + waits * waits).root());
}

Ref estimateTime(Terms &terms, const Alternative &alternative, const Machine &machine) {
  Amount total;
  for (const Nest &nest : alternative.nests)
    total = total + Estimator(terms, nest, machine).time();
  return terms.select(alternative.nests.back().canRun(terms), total.in(terms),
                      Amount(INFINITY).in(terms));
}

double estimateCode(const Nest &nest, bool isGeneral) {
  bool hasDots = !nest.columns.empty();
  double threads = warpSize * (nest.warps                                   ? nest.warps
                               : nest.elementsOf(nest.group.rows) > 64 * 64 ? 8
                                                                            : 4);
  auto each = [&](ArrayRef<Ref> indices) {
    return std::max(1.0, nest.elementsOf(indices) / threads);
  };
  double code = hasDots ? 500 : 100, access = isGeneral ? 14 : 2;
  DenseSet<Ref> computed;
  for (const Pass &pass : nest.passes) {
    bool isLoop = !llvm::all_of(pass.loops, [&](Ref index) { return nest.isWhole(index); });
    bool isDot = hasDots && intersect(pass.reductions, nest.group.contractions);
    for (Ref term : pass.terms) {
      if (term->kind == Term::Read && (isLoop || computed.insert(term).second))
        code += isDot && !isGeneral ? 0 : each(term->free) * access;
      else if (term->kind != Term::Read && !isDot && (isLoop || computed.insert(term).second))
        code += each(term->free) * workOf(term) * 1.5;
    }
    for (Ref reduction : pass.reductions)
      code += isDot ? each(reduction->free)
                    : 40 + 3 * each(unionOf(reduction->free, reduction->bound()));
  }
  for (const Statement &write : nest.group.writes)
    code += each(write.indices) * (hasDots ? access / 2 : access);
  return hasDots && nest.maySplit && !isGeneral ? 2.5 * code : code;
}

} // namespace tric::scheduler
