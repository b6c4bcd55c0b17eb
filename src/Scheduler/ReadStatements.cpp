// From formula IR to terms. A branch becomes a choice between both sides, and tiles will have
// elements past each index's range. So whatever could fault or run for ever, a read through a
// pointer or a loop, is given the condition on which the source reaches it.
//
// In a checked build each `assert` becomes a statement of its own, before the one that it stands
// in: whether it fails anywhere is one more reduction.

#include "Polyhedra.h"
#include "tric/Analysis/StatementFaults.h"
#include "tric/Dialect/Tile/Steps.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tric::scheduler {
namespace {

class Reader {
public:
  explicit Reader(Program &program) : program(program), terms(program.terms) {}

  LogicalResult read();

private:
  struct Check {
    tile::AssertOp source;
    /// Whether it is reached and does not hold.
    Ref fails;
  };

  Ref termOf(Value value);
  Refs termsOf(ValueRange values) {
    return llvm::map_to_vector<4>(values, [&](Value value) { return termOf(value); });
  }
  void readBlock(Block &block);
  void setResults(Operation *op, ArrayRef<Ref> results);
  Refs resultsOf(Operation *op);
  Ref isReached(ArrayRef<Ref> needed);
  Ref mayBeReached();
  Ref readLoad(tile::LoadOp op);
  Ref readGather(tile::GatherOp op);
  Ref readReduce(formula::ReduceOp op);
  Refs readIf(scf::IfOp op);
  Refs readLoop(LoopLikeOpInterface op);
  bool hasChecks(Operation *op) const;
  void readCheck(tile::AssertOp op);
  void failAnywhere(size_t firstCheck, ArrayRef<Ref> along, ArrayRef<StringRef> names);
  void addChecks();
  void readArguments();
  void readStatement(formula::DefineOp op);

  Program &program;
  Terms &terms;
  DenseMap<Value, Ref> known;
  /// The indices in scope, and the conditions of the branches and loops around.
  Refs indices, conditions;
  /// Those that the stub has found not to be negative.
  DenseSet<Ref> sizes;
  std::vector<Check> checks;
  Operation *unknown = nullptr;
};

} // namespace

/// What stands at the kernel's top level is read when it is needed.
Ref Reader::termOf(Value value) {
  if (Ref term = known.lookup(value))
    return term;
  if (auto argument = dyn_cast<BlockArgument>(value))
    return terms.argument(argument.getArgNumber(), value.getType());
  llvm::SaveAndRestore noIndices(indices, {}), noConditions(conditions, {});
  llvm::SaveAndRestore here(terms.location);
  setResults(value.getDefiningOp(), resultsOf(value.getDefiningOp()));
  return known.at(value);
}

void Reader::setResults(Operation *op, ArrayRef<Ref> results) {
  for (auto [result, term] : llvm::zip_equal(op->getResults(), results))
    known[result] = term;
}

void Reader::readBlock(Block &block) {
  for (Operation &op : block.without_terminator())
    if (op.getNumResults() || hasChecks(&op))
      setResults(&op, resultsOf(&op));
}

bool Reader::hasChecks(Operation *op) const {
  return tile::isChecked(op) &&
         op->walk([](tile::AssertOp) { return WalkResult::interrupt(); }).wasInterrupted();
}

void Reader::readCheck(tile::AssertOp op) {
  Ref holds = termOf(op.getCondition());
  Ref fails = terms.make<arith::XOrIOp>(holds->type, {holds, terms.flag(true)});
  for (Ref condition : conditions)
    fails = terms.both(fails, condition);
  checks.push_back({op, fails});
}

void Reader::failAnywhere(size_t firstCheck, ArrayRef<Ref> along, ArrayRef<StringRef> names) {
  for (Check &check : llvm::drop_begin(checks, firstCheck))
    if (!along.empty())
      check.fails = terms.reduce(Combiner::ori, along, check.fails, names);
}

void Reader::addChecks() {
  for (auto [source, fails] : std::exchange(checks, {})) {
    terms.location = source.getLoc();
    Ref holds = terms.make<arith::XOrIOp>(fails->type, {fails, terms.flag(true)});
    program.statements.push_back(program.addTemporary(
        "assertion", {}, {}, terms.make<tile::AssertOp>(holds->type, holds, source->getAttrs())));
  }
}

/// Whether the source gets here, for a value that depends on `needed`.
Ref Reader::isReached(ArrayRef<Ref> needed) {
  Ref reached = terms.flag(true);
  for (Ref condition : conditions)
    reached = terms.both(reached, condition);
  Refs free = reached->free;
  for (Ref term : needed)
    free = unionOf(free, term->free);
  for (Ref index : indices) {
    Ref example = llvm::is_contained(free, index) ? index : terms.number(0);
    reached = terms.both(reached, terms.within(example, index->extent()));
  }
  return reached;
}

/// The launch-invariant part of that, which costs a tile nothing. It keeps a loop from running with
/// the very bounds that a branch around it rules out.
Ref Reader::mayBeReached() {
  Ref reached = terms.flag(true);
  for (Ref condition : conditions)
    if (condition->isInvariant())
      reached = terms.both(reached, condition);
  return reached;
}

Ref Reader::readLoad(tile::LoadOp op) {
  Ref tensor = termOf(op.getTensor());
  Refs subscripts = termsOf(op.getOffsets());
  Ref value = terms.read(tensor, subscripts);
  Ref mask = op.getMask() ? termOf(op.getMask()) : terms.flag(true);
  // A view's sizes may promise memory that only the source's own path makes sure of.
  bool isWhole =
      tensor->base()->kind == Term::Argument &&
      program.kernel.getParam(tensor->base()->numbers[0]).getKind() != tile::ParamKind::Pointer;
  if (!isWhole) {
    Ref pointer = tensor->base(), inside = terms.both(mask, isReached(value));
    for (auto [at, size, stride] : llvm::zip(subscripts, tensor->sizes(), tensor->strides())) {
      pointer = terms.make<tile::AddPtrOp>(pointer->type, {pointer, terms.multiply(at, stride)});
      inside = terms.both(inside, terms.within(at, size));
    }
    value = terms.gather(pointer, inside);
  }
  if (!op.getOther())
    return terms.select(mask, value, terms.zero(value->type));
  for (auto [subscript, size] : llvm::zip(subscripts, tensor->sizes()))
    mask = terms.both(mask, isInside(terms, subscript, size));
  return terms.select(mask, value, termOf(op.getOther()));
}

Ref Reader::readGather(tile::GatherOp op) {
  Ref pointer = termOf(op.getPointer());
  Ref mask = op.getMask() ? termOf(op.getMask()) : terms.flag(true);
  Ref value = terms.gather(pointer, terms.both(mask, isReached({pointer, mask})));
  return op.getOther() ? terms.select(mask, value, termOf(op.getOther())) : value;
}

Ref Reader::readReduce(formula::ReduceOp op) {
  Ref extent = termOf(op.getExtent());
  if (std::optional<int64_t> count = extent->integer()) {
    extent = terms.number(std::max<int64_t>(*count, 0));
  } else if (!sizes.contains(extent)) {
    extent = terms.make<arith::MaxSIOp>(extent->type, {extent, terms.number(0)});
    Ref reached = extent->isInvariant() ? mayBeReached() : isReached(extent);
    extent = terms.select(reached, extent, terms.number(0));
  }

  Ref index = known[op.getBody()->getArgument(0)] = terms.freshIndex(extent);
  size_t firstCheck = checks.size();
  indices.push_back(index);
  readBlock(*op.getBody());
  Ref body = termOf(op.getBody()->getTerminator()->getOperand(0));
  indices.pop_back();
  failAnywhere(firstCheck, index, op.getName());

  Refs bound = {index};
  SmallVector<StringRef> names = {op.getName()};
  if (body->kind == Term::Reduce && body->combiner() == op.getKind() &&
      llvm::none_of(body->bound(), [&](Ref inner) { return inner->uses(index); })) {
    // An inner index may hide one that this extent uses.
    for (Ref inner : body->bound())
      bound.push_back(terms.freshIndex(inner->extent()));
    llvm::append_range(names, body->names);
    body = terms.substitute(body->body(), body->bound(), ArrayRef(bound).drop_front());
  }
  terms.location = op.getLoc();
  return terms.reduce(op.getKind(), bound, body, names);
}

Refs Reader::readIf(scf::IfOp op) {
  Ref condition = termOf(op.getCondition());
  auto readSide = [&](Block &block, Ref taken) {
    conditions.push_back(taken);
    readBlock(block);
    conditions.pop_back();
    return termsOf(block.getTerminator()->getOperands());
  };
  Refs results = readSide(*op.thenBlock(), condition);
  if (!op.elseBlock())
    return results;
  Refs others = readSide(*op.elseBlock(),
                         terms.make<arith::XOrIOp>(condition->type, {condition, terms.flag(true)}));
  for (auto [result, other] : llvm::zip(results, others))
    result = terms.select(condition, result, other);
  return results;
}

Refs Reader::readLoop(LoopLikeOpInterface op) {
  Refs first = termsOf(op.getInits());
  Ref state = terms.freshIndex(nullptr), condition;
  auto carry = [&](ValueRange arguments) {
    for (auto [number, argument] : llvm::enumerate(arguments))
      known[argument] = terms.carried(state, number, argument.getType(), indices);
  };
  carry(op.getRegionIterArgs());
  size_t firstCheck = checks.size();
  bool surelyEnds = false;
  if (auto counted = dyn_cast<scf::ForOp>(*op)) {
    Refs bounds = termsOf(counted->getOperands().take_front(3));
    Ref count = terms.carried(state, -1, bounds[0]->type);
    Ref distance = terms.make<arith::MulIOp>(count->type, {count, bounds[2]});
    Ref counter = known[counted.getInductionVar()] =
        terms.make<arith::AddIOp>(count->type, {bounds[0], distance});
    condition = terms.compare(Predicate::slt, counter, bounds[1]);
    surelyEnds = llvm::all_of(bounds, std::mem_fn(&Term::isInvariant)) && bounds[2]->integer() > 0;
  } else {
    auto loop = cast<scf::WhileOp>(*op);
    if (!llvm::equal(loop.getConditionOp().getArgs(), loop.getBeforeArguments())) {
      unknown = op;
      return llvm::map_to_vector<4>(op->getResultTypes(),
                                    [&](Type type) { return terms.argument(0, type); });
    }
    carry(loop.getAfterArguments());
    readBlock(*loop.getBeforeBody());
    condition = termOf(loop.getConditionOp().getCondition());
  }
  condition = terms.both(condition, surelyEnds ? mayBeReached() : isReached(indices));

  conditions.push_back(condition);
  readBlock(op.getLoopRegions().back()->front());
  conditions.pop_back();
  Refs next = termsOf(op.getYieldedValues());
  // A check's loop goes on for as long as the source's, and then looks once more, at the last test.
  for (Check &check : llvm::drop_begin(checks, firstCheck)) {
    Type flag = check.fails->type;
    Ref hasFailed = terms.carried(state, first.size(), flag, indices);
    Ref hasEnded = terms.carried(state, first.size() + 1, flag, indices);
    auto negated = [&](Ref x) { return terms.make<arith::XOrIOp>(flag, {x, terms.flag(true)}); };
    Refs start = first, step = next;
    start.append({terms.flag(false), terms.flag(false)});
    step.append({check.fails, negated(condition)});
    Ref goesOn = negated(terms.make<arith::OrIOp>(flag, {hasFailed, hasEnded}));
    check.fails = terms.result(terms.loop(state, start, step, goesOn), first.size());
  }
  Ref loop = terms.loop(state, first, next, condition);
  return llvm::map_to_vector<4>(llvm::seq<int64_t>(first.size()),
                                [&](int64_t number) { return terms.result(loop, number); });
}

Refs Reader::resultsOf(Operation *op) {
  terms.location = op->getLoc();
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {terms.constant(constant.getValue())};
  if (isa<tile::MultipleOfOp, tile::BoundedOp>(op))
    return {termOf(op->getOperand(0))};
  if (auto tensor = dyn_cast<tile::TensorOp>(op)) {
    Refs parts = termsOf(op->getOperands());
    size_t rank = tensor.getSizes().size();
    return {
        terms.tensor(parts[0], ArrayRef(parts).slice(1, rank), ArrayRef(parts).take_back(rank))};
  }
  if (auto load = dyn_cast<tile::LoadOp>(op))
    return {readLoad(load)};
  if (auto gather = dyn_cast<tile::GatherOp>(op))
    return {readGather(gather)};
  if (auto check = dyn_cast<tile::AssertOp>(op))
    return readCheck(check), Refs();
  if (auto reduce = dyn_cast<formula::ReduceOp>(op))
    return {readReduce(reduce)};
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return readIf(branch);
  if (isa<scf::ForOp, scf::WhileOp>(op))
    return readLoop(cast<LoopLikeOpInterface>(op));

  if (!isa<tile::NumSmsOp>(op) &&
      (!op->hasTrait<OpTrait::Elementwise>() || !llvm::all_equal(op->getResultTypes())))
    unknown = op;
  Refs operands = termsOf(op->getOperands());
  return llvm::map_to_vector<4>(op->getResults(), [&](OpResult result) {
    return terms.operation({Term::Operation,
                            result.getType(),
                            operands,
                            {result.getResultNumber(), op->getNumResults()},
                            op->getAttrDictionary(),
                            op->getName()});
  });
}

void Reader::readArguments() {
  Block &body = program.kernel.getBlock();
  for (BlockArgument argument : body.getArguments()) {
    tile::ParamAttr param = program.kernel.getParam(argument.getArgNumber());
    program.arguments.push_back({param.getName().str(), *parseElementType(param.getType()),
                                 param.getAccess(), tile::isScratch(argument)});
    termOf(argument);
  }
  for (tile::RequireOp requirement : body.getOps<tile::RequireOp>()) {
    auto test = requirement.getCondition().getDefiningOp<arith::CmpIOp>();
    if (!test || test.getPredicate() != Predicate::eq || !test.getLhs().getType().isInteger(64))
      continue;
    Refs sides = termsOf(test.getOperands());
    terms.equate(sides[0], sides[1]);
    known.clear();
  }
  for (tile::ExtentOp extent : body.getOps<tile::ExtentOp>()) {
    Refs own = termsOf(extent.getSizes());
    sizes.insert_range(own);
    if (auto argument = dyn_cast<BlockArgument>(extent.getParam()))
      program.arguments[argument.getArgNumber()].sizes = own;
  }
}

void Reader::readStatement(formula::DefineOp op) {
  Statement statement{termOf(op.getTensor())};
  llvm::append_range(statement.names, op.getNames().getAsValueRange<StringAttr>());
  for (auto [argument, size] : llvm::zip(op.getBody()->getArguments(), statement.tensor->sizes()))
    statement.indices.push_back(known[argument] = terms.index(size, statement.indices));
  indices = statement.indices;
  readBlock(*op.getBody());
  statement.value = termOf(op.getBody()->getTerminator()->getOperand(0));
  indices.clear();
  failAnywhere(0, statement.indices, statement.names);
  addChecks();
  program.statements.push_back(std::move(statement));
}

LogicalResult Reader::read() {
  for (const StatementFault &fault : findStatementFaults(program.kernel))
    return emitError(fault.location, fault.message);
  if (tile::isLaterStep(program.kernel) || tile::stepsOf(program.kernel).size() > 1)
    return program.kernel.emitError("a comprehension must be the only step of its entry point");
  readArguments();
  for (Operation &op : program.kernel.getBlock()) {
    if (auto statement = dyn_cast<formula::DefineOp>(op)) {
      readStatement(statement);
    } else if (hasChecks(&op)) {
      setResults(&op, resultsOf(&op));
      addChecks();
    }
  }
  return unknown ? unknown->emitError("this operation cannot stand in a comprehension") : success();
}

LogicalResult readStatements(Program &program) { return Reader(program).read(); }

} // namespace tric::scheduler
