// An entry point: its compile-time values, parameters and body.

#include "Arguments.h"
#include "Evaluator.h"
#include "Hints.h"
#include "LaunchValues.h"
#include "Prune.h"
#include "Tensors.h"
#include "Types.h"

using llvm::dyn_cast;

namespace tric::frontend {

using enum ElementType;
using Form = ast::KernelParameter::Form;
using tile::ParamKind;

constexpr int64_t maxArgumentBytes = 4096;

struct Evaluator::Signature {
  struct TensorParameter {
    const ast::KernelParameter *declared;
    Array base;
    Parts strides;
  };

  mlir::Value add(Emitter &e, StringRef name, ast::Access access, ParamKind kind,
                  ElementType element, Dtype passed) {
    params.push_back(tile::ParamAttr::get(
        e.builder.getContext(), name, static_cast<tile::Access>(access), kind, nameOf(element)));
    int64_t size = passed.isPointer ? 8 : byteWidth(passed.element);
    bytes = llvm::alignTo(bytes, size) + size;
    if (bytes > maxArgumentBytes)
      throw LimitReached(e.limit(Diag::ArgumentLimit)
                         << "this is past the limit of 4 KiB in a kernel's arguments");
    return e.kernelBlock().addArgument(e.typeOf(passed), e.location());
  }

  SmallVector<tile::ParamAttr> params;
  std::vector<TensorParameter> tensors;
  int64_t bytes = 0;
};

//===--- Compile-time values ---===//

/// Follows exports to their kernel, and collects the values that they set.
std::optional<Symbol> Evaluator::resolveExport(Symbol entry,
                                               std::map<StringRef, Argument> &settings) {
  std::set<const ast::Decl *> seen;
  while (auto *exported = dyn_cast<ast::Export>(entry.declaration)) {
    Frame own{entry.module};
    llvm::SaveAndRestore inside(frame, &own);
    std::set<StringRef> given;
    for (const auto &[name, value] : exported->constants) {
      if (!given.insert(name.text).second)
        e.error(name.range, Diag::RepeatedArgument) << "'" << name.text << "' is given twice";
      settings.try_emplace(name.text, Argument{name, evaluateCompileTime(*value, name.text)});
    }

    // `export scale = scale[...]` names an imported kernel.
    const ast::Identifier &name = exported->kernel;
    SmallVector<Symbol, 1> symbols = entry.module->find(name.text);
    if (symbols.empty() || symbols[0].declaration == exported)
      symbols = entry.module->findIndirect(name.text);
    if (symbols.empty() ? entry.module->isIncomplete
                        : llvm::isa<ast::ErrorDecl>(symbols[0].declaration))
      return std::nullopt;
    if (symbols.size() != 1 || !llvm::isa<ast::Kernel, ast::Export>(symbols[0].declaration) ||
        !seen.insert(exported).second) {
      Diagnostic error = e.error(name.range, Diag::ExportNeedsKernel);
      error << (symbols.size() > 1 ? "there is more than one" : "there is no") << " kernel '"
            << name.text << "' to export";
      std::vector<StringRef> kernels;
      for (const Module *module :
           llvm::concat<const Module *const>(ArrayRef(entry.module), entry.module->imports))
        for (auto [other, declaration] : module->names)
          if (llvm::isa<ast::Kernel>(declaration))
            kernels.push_back(other);
      suggestNearest(error, name.text, kernels);
      return std::nullopt;
    }
    entry = symbols[0];
  }
  return entry;
}

/// Binds a name of the signature. False if it is there already.
bool Evaluator::declare(const ast::Identifier &name, Value value) {
  if (const Binding *first = frame->variables.find(name.text)) {
    e.error(name.range, Diag::Redeclared) << "'" << name.text << "' is declared twice"
                                          << note(first->value.range) << "the first one is here";
    return false;
  }
  value.range = name.range;
  frame->variables.bind(name.text, {std::move(value)});
  return true;
}

void Evaluator::bindConstants(const ast::Kernel &kernel, std::map<StringRef, Argument> settings) {
  SmallVector<StringRef> names;
  for (const auto &[name, standard] : kernel.constants) {
    names.push_back(name.text);
    if (auto setting = settings.extract(name.text))
      declare(name, setting.mapped().value);
    else
      declare(name, applyDefinition(name.text, evaluateCompileTime(*standard, name.text)));
  }
  for (const auto &[name, setting] : settings) {
    Diagnostic error = e.diags.error(setting.keyword.range, Diag::ExportUnknownValue);
    error << "the kernel '" << kernel.name.text << "' has no compile-time value '" << name << "'";
    suggestNearest(error, name, names);
  }
}

//===--- Parameters ---===//

static void checkQualifiers(Emitter &e, const ast::KernelParameter &parameter) {
  StringRef name = parameter.name.text;
  if (parameter.form == Form::Scalar && parameter.access != ast::Access::In)
    throw Failure(e.error(Diag::ScalarOutput)
                  << "the scalar '" << name << "' is passed by value, so it cannot be an output"
                  << hint << "declare a tensor of rank 0, as in 'out " << name
                  << ": f32[]', and write " << name << "[()]");
  if (parameter.strided && parameter.form != Form::Tensor)
    throw Failure(e.error(Diag::StridedNeedsTensor) << "only a tensor can be 'strided'");
  if (parameter.access == ast::Access::Zeroed &&
      (parameter.strided || parameter.form != Form::Tensor))
    throw Failure(
        e.error(Diag::ZeroedNeedsTensor)
        << "only a contiguous tensor can be 'zeroed', since the stub clears it by its sizes");
}

void Evaluator::declareParameters(const ast::Kernel &kernel, Signature &signature) {
  // A parameter may hide a type's name from the body, but not from the other parameters.
  auto types =
      llvm::map_to_vector(kernel.parameters, [&](auto &p) { return evaluate(*p.elementType); });
  for (auto [parameter, type] : llvm::zip(kernel.parameters, types)) {
    llvm::SaveAndRestore here(e.range, parameter.range);
    StringRef name = parameter.name.text;
    Value value;
    try {
      checkQualifiers(e, parameter);
      ElementType element = toElementType(e, type);
      if (parameter.form == Form::Scalar) {
        Dtype passed = widened(element);
        mlir::Value given =
            signature.add(e, name, parameter.access, ParamKind::Scalar, element, passed);
        value = convert(e, Array{given, passed}, element);
      } else {
        ParamKind kind = parameter.form == Form::Pointer ? ParamKind::Pointer
                         : parameter.strided             ? ParamKind::Strided
                                                         : ParamKind::Tensor;
        Dtype passed(element, /*isPointer=*/true);
        value = Array{signature.add(e, name, parameter.access, kind, element, passed),
                      passed,
                      {parameter.access != ast::Access::In, name}};
      }
    } catch (const Failure &) {
      // The parameter is poison.
    }
    if (!declare(parameter.name, value) || parameter.form != Form::Tensor || value.hasPoison())
      continue;
    Parts strides;
    for (size_t axis = 0; parameter.strided && axis < parameter.sizes.size(); ++axis)
      strides.push_back(signature.add(e, name, ast::Access::In, ParamKind::Stride, I64, I64));
    signature.tensors.push_back({&parameter, *value.get<Array>(), strides});
  }
}

void collectNames(const ast::Node &node, std::vector<const ast::Name *> &names) {
  if (auto *name = dyn_cast<ast::Name>(&node))
    names.push_back(name);
  forEachChild(node, [&](const ast::Node &child) { collectNames(child, names); });
}

void Evaluator::declareSizes(const ast::Kernel &kernel, Signature &signature) {
  std::vector<const ast::Name *> names;
  std::set<StringRef> alone;
  for (const ast::KernelParameter &parameter : kernel.parameters)
    for (const ast::Expr *size : parameter.sizes) {
      collectNames(*size, names);
      auto *name = dyn_cast<ast::Name>(size);
      if (!name || frame->variables.find(name->text) || frame->module->names.contains(name->text))
        continue;
      // Otherwise a constant that a library gains would silently take a parameter away.
      for (Symbol imported : frame->module->find(name->text))
        if (llvm::isa<ast::Const>(imported.declaration) && !alone.contains(name->text))
          e.error(name->range, Diag::ImportedSize)
              << "the imported constant '" << name->text << "' cannot stand alone as a size" << hint
              << "for its value, write '" << name->text
              << " + 0'; for a parameter, pick another name"
              << note(imported.declaration->name.range) << "it is declared here";
      alone.insert(name->text);
    }
  // The tree has the condition of `a if c else b` first.
  llvm::sort(names, [](auto *a, auto *b) { return a->range.begin < b->range.begin; });
  for (const ast::Name *name : names)
    if (alone.erase(name->text)) {
      llvm::SaveAndRestore here(e.range, name->range);
      mlir::Value size = signature.add(e, name->text, ast::Access::In, ParamKind::Size, I64, I64);
      declare({name->text, name->range}, Array{size, I64});
    }
}

void Evaluator::defineTensors(Signature &signature) {
  for (const auto &[declared, base, strides] : signature.tensors) {
    llvm::SaveAndRestore here(e.range, declared->range);
    Value tensor;
    try {
      Parts sizes;
      for (const Value &size : evaluateItems(declared->sizes)) {
        sizes.push_back(toLaunchValue(e, toIndex(e, size, "a size"), size.range));
        if (constantOf(sizes.back()).value_or(0) < 0)
          throw Failure(e.error(size.range, Diag::NegativeSize)
                        << "a size cannot be negative, but this is " << toText(size));
      }
      tensor = makeTensor(e, base, sizes, strides);
      e.create<tile::ExtentOp>(base.ir, sizes);
      e.memoryOf(*tensor.get<Tensor>());
      comprehension.tensors[base.ir] = tensor;
    } catch (const Failure &) {
      // The parameter is poison.
    }
    tensor.range = declared->name.range;
    frame->variables.bind(declared->name.text, {tensor});
  }
}

//===--- The body ---===//

void Evaluator::noteGrid() {
  std::optional<SourceRange> first = std::exchange(gridRange, e.range);
  if (frame->helper || isConditional())
    throw Failure(e.error(Diag::MisplacedGrid)
                  << "'grid' must stand at the kernel's top level, not in "
                  << (frame->helper ? "a helper" : "a run-time branch or loop") << hint
                  << "compute its sizes there, and pass them: grid(a if c else b)");
  if (first)
    throw Failure(e.error(Diag::RepeatedGrid)
                  << "a kernel has only one 'grid'" << note(*first) << "the other is here");
}

void Evaluator::lowerKernelBody(const ast::Kernel &kernel) {
  lowerBlock(kernel.body);
  if (comprehension.first)
    e.create<tile::GridOp>(e.index(1), e.index(1), e.index(1));
  else if (!gridRange && !frame->isDamaged && frame->unknownNames.empty())
    e.error(kernel.name.range, Diag::MissingGrid)
        << "the kernel '" << kernel.name.text << "' has no 'grid'" << hint
        << "say how many programs to launch, as in grid(cdiv(N, BLOCK))";
}

void Evaluator::lowerEntryPoint(Symbol entry, mlir::ModuleOp module) {
  const ast::Identifier &name = entry.declaration->name;
  e.range = name.range;
  std::map<StringRef, Argument> settings;
  std::optional<Symbol> source = resolveExport(entry, settings);
  if (!source)
    return;
  if (source->declaration != entry.declaration)
    e.callers.push_back({name.range, name.text});

  const auto &kernel = *llvm::cast<ast::Kernel>(source->declaration);
  Frame own{source->module};
  llvm::SaveAndRestore inside(frame, &own);
  mlir::NamedAttrList schedule = bindConstantsAndSchedule(kernel, settings);
  Signature signature;
  declareParameters(kernel, signature);
  declareSizes(kernel, signature);
  defineTensors(signature);
  lowerKernelBody(kernel);
  // What statements may read is checked on the finished kernel.
  if (e.diags.hasErrors() && !comprehension.first)
    return;

  llvm::append_range(signature.params, comprehension.temporaries);
  e.builder.setInsertionPointToEnd(module.getBody());
  auto op =
      e.create<tile::KernelOp>(name.text, e.kernelBlock().getArgumentTypes(), signature.params);
  e.attach(&e.kernelBlock(), op.getRegion());
  if (comprehension.first)
    finishComprehension(op);
  e.dropLooseBlocks();
  if (e.diags.hasErrors())
    return;
  for (mlir::NamedAttribute setting : schedule)
    op->setAttr(setting.getName(), setting.getValue());
  if (!kernel.docstring.empty())
    op.setDoc(kernel.docstring);
  prune(op);
}

} // namespace tric::frontend
