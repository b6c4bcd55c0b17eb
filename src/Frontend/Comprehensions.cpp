// `:=` statements, and the reductions in them. An index is an argument of the block that is being
// filled, and takes its range from the axes that it is seen to index alone.

#include "Arguments.h"
#include "Evaluator.h"
#include "LaunchValues.h"
#include "Operators.h"
#include "Tensors.h"
#include "tric/Analysis/StatementFaults.h"
#include "tric/Dialect/Tile/Steps.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/ScopeExit.h"

using llvm::dyn_cast;

namespace tric::frontend {

using enum ElementType;
using formula::Combiner;

//===--- Ranges ---===//

/// Binds a new index in the current scope.
mlir::Value Evaluator::addIndex(mlir::Block *block, const ast::Expr &target) {
  auto *name = dyn_cast<ast::Name>(&target);
  if (!name)
    throw Failure(e.error(target.range, Diag::IndexName)
                  << "an index is introduced by a new name, not by '" << sourceText(target.range)
                  << "'" << hint << "shift the right side instead: Y[i] := X[i - 1]");
  mlir::Value index = block->addArgument(e.typeOf(I64), e.location());
  comprehension.indices[index] = {name};
  assign(target, Array{.ir = index, .type = I64, .isIndex = true});
  return index;
}

/// The blocks that are being filled lie in one list, the outer ones first.
static bool isBefore(mlir::Block *outer, mlir::Block *inner) {
  while ((inner = inner->getPrevNode()))
    if (inner == outer)
      return true;
  return false;
}

/// `value`, computed again outside the loop over `index`. Null if it cannot be.
static mlir::Value movedBefore(Emitter &e, mlir::Value value, mlir::Value index,
                               mlir::IRMapping &moved) {
  if (isBefore(value.getParentBlock(), index.getParentBlock()))
    return value;
  if (mlir::Value copy = moved.lookupOrNull(value))
    return copy;
  mlir::Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() || !(mlir::isPure(op) || llvm::isa<tile::LoadOp>(op)))
    return nullptr;
  mlir::Block *home = &e.kernelBlock();
  for (mlir::Value operand : op->getOperands()) {
    mlir::Value copy = movedBefore(e, operand, index, moved);
    if (!copy)
      return nullptr;
    if (isBefore(home, copy.getParentBlock()))
      home = copy.getParentBlock();
  }
  Emitter::InBlock there(e, home);
  // What a statement may read does not change while it runs.
  if (auto load = dyn_cast<tile::LoadOp>(e.builder.clone(*op, moved)))
    e.polynomials.markStable(load);
  return moved.lookup(value);
}

void Evaluator::noteAxis(mlir::Value index, mlir::Value size, std::string axis, SourceRange range) {
  auto found = comprehension.indices.find(index);
  if (found == comprehension.indices.end())
    return;
  Comprehension::Index &known = found->second;
  // A reduction's range may differ from element to element, as the length of `X.at[lo:hi]` does.
  mlir::IRMapping moved;
  mlir::Value outside = movedBefore(e, size, index, moved);
  size = outside ? outside : toLaunchValue(e, size, range);
  if (!known.size) {
    known = {known.name, size, std::move(axis), range};
    return;
  }
  if (e.polynomials.difference(size, known.size) == 0)
    return;
  size = toLaunchValue(e, size, range);
  known.size = toLaunchValue(e, known.size, known.range);
  std::optional<int64_t> excess = e.polynomials.difference(size, known.size);
  if (excess == 0)
    return;
  std::string claim = "the index '" + known.name->text.str() + "' runs over " + known.axis +
                      " and " + axis + ", so their sizes must agree";
  if (excess)
    throw Failure(e.error(range, Diag::IndexSizes)
                  << claim << ", but they differ by " << std::abs(*excess) << hint << "'"
                  << known.name->text
                  << " + 0' takes no range from its axis, and reads zero outside"
                  << note(known.range) << "it gets its range here");
  Emitter::InBlock top(e, &e.kernelBlock());
  if (comprehension.agreements.insert({size, known.size}).second)
    e.create<tile::RequireOp>(e.compare(Predicate::eq, known.size, size), claim);
}

void Evaluator::noteAxes(const Tensor &tensor, ArrayRef<Subscript> subscripts) {
  SmallVector<mlir::Value> sizes = tensor.lengths();
  size_t axis = 0;
  for (const Subscript &subscript : completeSubscripts(e, subscripts, sizes.size())) {
    if (subscript.isNewAxis())
      continue;
    const Array *index = subscript.value.get<Array>();
    if (subscript.kind == Subscript::Index && index && index->isIndex)
      noteAxis(index->ir, sizes[axis],
               llvm::formatv("axis {0} of '{1}'", axis, tensor.permission.parameter),
               subscript.range);
    ++axis;
  }
}

/// A name that stands alone as a subscript is more likely a forgotten index than a misspelling.
void Evaluator::checkIndexNames(const ast::Index &index, StringRef advice) {
  for (const ast::Expr *subscript : index.indices)
    if (auto *name = dyn_cast<ast::Name>(subscript); name && !isDefined(name->text))
      failUnknown(*name, advice);
}

void Evaluator::checkOneElement(const Tensor &tensor, ArrayRef<Subscript> subscripts) {
  for (const Subscript &subscript : completeSubscripts(e, subscripts, tensor.lengths().size()))
    if (subscript.kind == Subscript::Slice)
      throw Failure(e.error(Diag::NotInComprehension)
                    << "a comprehension reads one element at a time, but this is a slice of '"
                    << tensor.permission.parameter << "'" << hint
                    << "index each axis, and reduce with a 'for': sum(X[r, c] for c)");
}

[[noreturn]] static void failWithoutRange(Emitter &e, const ast::Name &index,
                                          const llvm::Twine &advice) {
  throw Failure(e.error(index.range, Diag::IndexWithoutRange)
                << "the index '" << index.text << "' has no range, since it indexes no axis alone"
                << hint << advice.str());
}

mlir::Value Evaluator::rangeOf(mlir::Value index) {
  const Comprehension::Index &known = comprehension.indices[index];
  if (known.size)
    return known.size;
  failWithoutRange(e, *known.name,
                   "a reduction can state one, as in 'for " + known.name->text + " in range(3)'");
}

//===--- Reductions ---===//

static Combiner combinerFor(StringRef reduction, ElementType type) {
  bool wantsLarger = reduction == "max" || reduction == "any";
  if (reduction == "sum")
    return isFloat(type) ? Combiner::addf : Combiner::addi;
  if (reduction == "prod")
    return isFloat(type) ? Combiner::mulf : Combiner::muli;
  if (type == Bool)
    return wantsLarger ? Combiner::ori : Combiner::andi;
  if (isFloat(type))
    return wantsLarger ? Combiner::maximumf : Combiner::minimumf;
  if (isSigned(type))
    return wantsLarger ? Combiner::maxs : Combiner::mins;
  return wantsLarger ? Combiner::maxu : Combiner::minu;
}

/// The products that `term` is a sum of.
static void collectProducts(const ast::Expr *term, std::set<const ast::Chain *> &products) {
  if (auto *unary = dyn_cast<ast::Unary>(term); unary && unary->op == Operator::Negate)
    collectProducts(unary->operand, products);
  if (auto *choice = dyn_cast<ast::Conditional>(term))
    for (const ast::Expr *side : {choice->ifTrue, choice->ifFalse})
      collectProducts(side, products);
  if (auto *call = dyn_cast<ast::Call>(term))
    if (auto *name = dyn_cast<ast::Name>(call->callee); name && name->text == "where")
      for (const ast::Argument &side : call->arguments)
        collectProducts(side.value, products);
  auto *chain = dyn_cast<ast::Chain>(term);
  if (!chain || llvm::any_of(chain->links, [](auto &link) { return link.op > Operator::Divide; }))
    return;
  products.insert(chain);
  collectProducts(chain->first, products);
  for (const ast::Chain::Link &link : chain->links)
    collectProducts(link.operand, products);
}

void Evaluator::widenFactors(const ast::Chain &chain, Value &left, Value &right) {
  auto isByte = [](const Value &x) {
    return x.is<Array>() && (x.get<Array>()->type == I8 || x.get<Array>()->type == U8);
  };
  if (comprehension.products.contains(&chain) && isByte(left) && isByte(right))
    for (Value *factor : {&left, &right})
      *factor = {convert(e, *factor, I32), factor->range};
}

/// `a ** 2` and `i32(a * b)` look as if they multiplied in `i32` too.
static void warnOfByteProducts(Emitter &e, mlir::Value term) {
  llvm::SetVector<mlir::Value> values;
  values.insert(term);
  for (size_t next = 0; next < values.size(); ++next) {
    mlir::Operation *op = values[next].getDefiningOp();
    if (llvm::isa_and_present<arith::MulIOp>(op) && values[next].getType().isInteger(8))
      e.warning(e.rangeOf(op->getLoc()), Diag::NarrowProduct)
          << "this 8-bit product may wrap before it is summed" << hint
          << "convert one factor first: i32(a) * b";
    else if (llvm::isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AddFOp,
                                   arith::SubFOp, arith::MulFOp, arith::DivFOp, arith::NegFOp,
                                   arith::ExtSIOp, arith::ExtUIOp, arith::SelectOp,
                                   tile::ConvertOp>(op))
      values.insert_range(op->getOperands());
    else if (auto branch = llvm::dyn_cast_if_present<scf::IfOp>(op))
      for (scf::YieldOp side : {branch.thenYield(), branch.elseYield()})
        values.insert(side.getOperand(llvm::cast<mlir::OpResult>(values[next]).getResultNumber()));
  }
}

/// Whether it is plain from the spelling alone.
static bool givesTuple(const ast::Expr &expr) {
  if (auto *attribute = dyn_cast<ast::Attribute>(&expr))
    return attribute->name.text == "shape";
  if (auto *call = dyn_cast<ast::Call>(&expr))
    if (auto *callee = dyn_cast<ast::Name>(call->callee))
      return callee->text == "randint4";
  return llvm::isa<ast::Sequence, ast::Generator>(expr);
}

/// Whether `name` picks an item of a tuple in `node`, and so must be a compile-time value.
bool Evaluator::picksItems(const ast::Node &node, StringRef name) {
  bool picks = false;
  if (auto *index = dyn_cast<ast::Index>(&node)) {
    std::vector<const ast::Name *> names;
    for (const ast::Expr *subscript : index->indices)
      collectNames(*subscript, names);
    const ast::Expr *root = index->base;
    while (auto *inner = dyn_cast<ast::Index>(root))
      root = inner->base;
    auto *base = dyn_cast<ast::Name>(root);
    picks = llvm::any_of(names, [&](auto *each) { return each->text == name; }) &&
            (base ? isDefined(base->text) && lookup(*base).is<Tuple>() : givesTuple(*root));
  }
  forEachChild(node, [&](const ast::Node &child) { picks = picks || picksItems(child, name); });
  return picks;
}

/// Whether a reduction over a constant range is a list, as it is in any other kernel. A helper's
/// may have to give a compile-time value, so it is one unless it is a long walk over a tensor.
bool Evaluator::isUnrolled(const ast::Generator &generator, StringRef name, const Tuple &range) {
  constexpr int64_t mostTerms = 64;
  if (picksItems(generator, name))
    return true;
  if (!frame->helper)
    return false;
  auto part = [&](int i) { return range.items()[i].get<Array>()->ir; };
  std::vector<const ast::Name *> names;
  collectNames(*generator.element, names);
  return constantOf(tripCount(e, part(0), part(1), part(2))) <= mostTerms ||
         llvm::none_of(names, [&](const ast::Name *each) {
           const Binding *binding = frame->variables.find(each->text);
           return binding && binding->value.is<Tensor>();
         });
}

Value Evaluator::reduceIndex(const Value &reduction, const ast::Expr &target, const Tuple *range,
                             ValueFunction term) {
  auto part = [&](int i) { return range->items()[i].get<Array>()->ir; };
  mlir::Block *block = e.newBlock();
  std::optional<Array> value;
  {
    Emitter::InBlock inside(e, block);
    mlir::Value index = addIndex(block, target);
    if (range) {
      comprehension.indices.erase(index);
      assign(target, Array{e.add(part(0), e.multiply(index, part(2))), I64});
    }
    Value given = term();
    if (given.hasPoison())
      return Poison();
    value = toNumbers(e, invoke(reduction, Value(Tuple({Value(toNumbers(e, given))}))));
    if (value->isTile())
      failExpected(e, given, "a scalar");
    if (reduction.get<Function>()->name() == "sum")
      warnOfByteProducts(e, value->ir);
    e.create<formula::YieldOp>(value->ir);
  }
  mlir::Value extent = !range                  ? rangeOf(block->getArgument(0))
                       : part(2) == e.index(1) ? e.subtract(part(1), part(0))
                                               : tripCount(e, part(0), part(1), part(2));
  auto op = e.create<formula::ReduceOp>(
      value->ir.getType(), combinerFor(reduction.get<Function>()->name(), value->type.element),
      llvm::cast<ast::Name>(target).text, extent);
  e.attach(block, op.getRegion());
  return value->with(op);
}

Value Evaluator::reduceClauses(const Value &reduction, const ast::Generator &generator,
                               size_t first) {
  if (first == generator.clauses.size())
    return evaluate(*generator.element);
  const auto &[target, iterable] = generator.clauses[first];
  auto rest = [&] { return reduceClauses(reduction, generator, first + 1); };
  if (!iterable) {
    auto *several = dyn_cast<ast::Sequence>(target);
    auto nest = [&](auto &self, ArrayRef<const ast::Expr *> names) -> Value {
      return names.empty() ? rest() : reduceIndex(reduction, *names[0], nullptr, [&] {
        return self(self, names.drop_front());
      });
    };
    return several ? nest(nest, several->items) : nest(nest, target);
  }

  Value items = evaluate(*iterable);
  if (const Tuple *range = items.get<Tuple>(); range && range->kind() == Tuple::Range) {
    auto *name = dyn_cast<ast::Name>(target);
    if (!name)
      throw Failure(e.error(target->range, Diag::IndexName)
                    << "a range gives one index, but this is '" << sourceText(target->range) << "'"
                    << hint << "give each its own 'for': sum(... for c for r in range(3))");
    // The identity of `max` and `min` has the term's type, which an empty list does not tell.
    bool needsType = llvm::is_contained({"max", "min"}, reduction.get<Function>()->name());
    if (!isCompileTime(items) || !isUnrolled(generator, name->text, *range) ||
        (needsType && toStaticRange(e, *range).count == 0 && !picksItems(generator, name->text)))
      return reduceIndex(reduction, *target, range, rest);
  }
  std::vector<Value> terms;
  for (const Value &item : toItems(e, items)) {
    e.spendSteps(1);
    assign(*target, item);
    if (terms.emplace_back(rest()).hasPoison())
      return Poison();
  }
  return invoke(reduction, e.tuple(std::move(terms)));
}

std::optional<Value> Evaluator::evaluateReduction(const Value &callee, const ast::Call &call) {
  const Function *function = callee.get<Function>();
  auto *generator = call.arguments.size() == 1 && call.arguments[0].keyword.text.empty()
                        ? dyn_cast<ast::Generator>(call.arguments[0].value)
                        : nullptr;
  constexpr StringRef reductions[] = {"sum", "prod", "max", "min", "any", "all"};
  if (!e.isInStatement || !generator || !function || !function->builtin ||
      !llvm::is_contained(reductions, function->name()))
    return std::nullopt;
  if (function->name() == "sum")
    collectProducts(generator->element, comprehension.products);
  frame->variables.push();
  llvm::scope_exit leave([&] { frame->variables.pop(); });
  return reduceClauses(callee, *generator, 0);
}

//===--- Statements ---===//

/// The parameter that the left side names, or nothing for a new temporary.
std::optional<Tensor> Evaluator::findDefined(const ast::Name &name, const ast::Define &stmt) {
  if (!frame->variables.find(name.text)) {
    std::vector<const ast::Name *> names;
    collectNames(*stmt.value, names);
    for (const ast::Name *read : names)
      if (read->text == name.text && !isDefined(name.text))
        throw Failure(e.error(read->range, Diag::Dependence)
                      << "the temporary '" << name.text << "' depends on itself" << hint
                      << "elements are defined in no order; a running sum is "
                         "sum(X[j] for j in range(i + 1))");
    return std::nullopt;
  }
  Value value = evaluate(name);
  if (value.hasPoison())
    throw Failure();
  const Tensor *tensor = value.get<Tensor>();
  if (tensor)
    checkWritable(e, tensor->permission);
  if (!tensor || !areIdentical(value, comprehension.tensors.lookup(tensor->base)))
    throw Failure(e.error(name.range, Diag::DefineTarget)
                  << "':=' defines a whole written tensor or a new temporary, but '" << name.text
                  << "' is " << (tensor ? "a part or a view of a tensor" : describe(value)));
  return *tensor;
}

/// Fills `block` with the value of one element, which it gives.
Value Evaluator::lowerElement(const ast::Define &stmt, ArrayRef<const ast::Expr *> names,
                              const Tensor *tensor, mlir::Block *block) {
  llvm::SaveAndRestore inStatement(e.isInStatement, true);
  llvm::SaveAndRestore conditional(conditionalDepth, conditionalDepth + 1);
  Emitter::InBlock inside(e, block);
  frame->variables.push();
  llvm::scope_exit leave([&] { frame->variables.pop(); });
  for (auto [axis, target] : llvm::enumerate(names)) {
    auto *name = dyn_cast<ast::Name>(target);
    if (name && (frame->variables.find(name->text) ||
                 llvm::isa_and_present<ast::Const>(frame->module->names.contains(name->text)
                                                       ? frame->module->names.at(name->text)
                                                       : nullptr)))
      throw Failure(e.error(name->range, Diag::IndexName)
                    << "the left side of ':=' takes distinct new names, but '" << name->text
                    << "' is taken" << hint
                    << "for a diagonal, write Y[i, j] := where(i == j, ...)");
    mlir::Value index = addIndex(block, *target);
    if (tensor)
      noteAxis(index, tensor->axes[axis].size,
               llvm::formatv("axis {0} of '{1}'", axis, tensor->permission.parameter),
               target->range);
  }
  Value value = evaluate(*stmt.value);
  if (value.hasPoison())
    throw Failure();
  Array element =
      tensor ? convert(e, value.isConstant() ? value : toNumbers(e, value), tensor->element)
             : toNumbers(e, value);
  if (element.isTile())
    throw Failure(e.error(stmt.value->range, Diag::NotInComprehension)
                  << "':=' defines one element at a time, but this is " << describe(value) << hint
                  << "index each axis, and reduce with a 'for': sum(X[r, c] for c)");
  e.create<formula::YieldOp>(element.ir);
  return element;
}

Tensor Evaluator::addTemporary(const ast::Name &name, ElementType type, mlir::Block *block) {
  auto sizes = llvm::map_to_vector(block->getArguments(), [&](mlir::Value index) {
    const Comprehension::Index &known = comprehension.indices[index];
    if (!known.size)
      failWithoutRange(e, *known.name,
                       "a helper needs none, so write '" + name.text + "' as a 'def'");
    return toLaunchValue(e, known.size, known.range);
  });
  Dtype pointer(type, /*isPointer=*/true);
  mlir::Value base = e.kernelBlock().addArgument(e.typeOf(pointer), e.location());
  comprehension.temporaries.push_back(tile::ParamAttr::get(
      e.builder.getContext(), name.text, tile::Access::Out, tile::ParamKind::Tensor, nameOf(type)));
  Tensor tensor = makeTensor(e, {base, pointer, {true, name.text}}, sizes);
  e.create<tile::ExtentOp>(base, sizes);
  comprehension.tensors[base] = tensor;
  assign(name, tensor);
  return tensor;
}

void Evaluator::lowerDefine(const ast::Define &stmt) {
  if (frame->helper || isConditional() || e.builder.getInsertionBlock() != &e.kernelBlock()) {
    frame->isDamaged = true;
    throw Failure(e.error(Diag::MisplacedDefine)
                  << "':=' can stand only at the top level of a kernel" << hint
                  << (frame->helper ? "to assign, write '='"
                                    : "to assign, write '='; to choose, Y[i] := a if c else b; "
                                      "to repeat, 'static_range'"));
  }
  if (!comprehension.first)
    comprehension.first = stmt.range;
  auto *target = dyn_cast<ast::Index>(stmt.target);
  auto *name = dyn_cast<ast::Name>(target ? target->base : stmt.target);
  std::optional<Tensor> tensor;
  try {
    if (!target || !name)
      throw Failure(e.error(stmt.target->range, Diag::DefineTarget)
                    << "the left side of ':=' is a name with indices, as in Y[r, c]" << hint
                    << "one element is total[()], and '=' assigns a variable");
    ArrayRef<const ast::Expr *> indices = target->indices;
    if (auto *tuple = dyn_cast<ast::Sequence>(indices[0]); tuple && indices.size() == 1)
      indices = tuple->items;
    tensor = findDefined(*name, stmt);
    if (tensor && tensor->axes.size() != indices.size())
      throw Failure(e.error(target->range, Diag::DefineTarget)
                    << "'" << name->text << "' has rank " << tensor->axes.size()
                    << ", so ':=' needs as many indices, but has " << indices.size());
    mlir::Block *block = e.newBlock();
    Value element = lowerElement(stmt, indices, tensor ? &*tensor : nullptr, block);
    if (!tensor)
      tensor = addTemporary(*name, element.get<Array>()->type.element, block);
    auto names = llvm::map_to_vector(
        indices, [](const ast::Expr *index) { return llvm::cast<ast::Name>(index)->text; });
    auto op = e.create<formula::DefineOp>(e.memoryOf(*tensor), e.builder.getStrArrayAttr(names));
    e.attach(block, op.getRegion());
  } catch (const Failure &) {
    // Reading it later is no new error.
    if (name && (tensor || !frame->variables.find(name->text)))
      frame->variables.bind(name->text, {});
  }
}

void Evaluator::finishComprehension(tile::KernelOp kernel) {
  if (gridRange)
    e.error(*gridRange, Diag::GridBesideDefine)
        << "a kernel with ':=' statements has no 'grid', since the compiler tiles it" << hint
        << "drop the 'grid', or write the kernel with tiles and '='" << note(*comprehension.first)
        << "the first ':=' is here";
  for (size_t i = 1; i <= comprehension.temporaries.size(); ++i)
    kernel.setArgAttr(kernel.getNumArguments() - i, tile::scratchAttrName, e.builder.getUnitAttr());
  for (const StatementFault &fault : findStatementFaults(kernel))
    if (fault.kind == StatementFault::Dependence || !gridRange)
      e.error(e.rangeOf(fault.location), fault.kind == StatementFault::Dependence
                                             ? Diag::Dependence
                                             : Diag::NotInComprehension)
          << fault.message << hint << fault.hint;
}

} // namespace tric::frontend
