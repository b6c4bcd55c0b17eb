#include "TileIrInput.h"

#include "Messages.h"
#include "TileIrSubset.h"
#include "tric/Dialect/Formula/Formula.h"
#include "tric/Dialect/Tile/Steps.h"
#include "tric/Support/ReadFile.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tric {
namespace {

/// The input's text, or null after an error.
const SourceFile *readText(const SourceInput &input, Diagnostics &diags) {
  llvm::Expected<std::string> text =
      input.text ? *input.text : readFile(input.path, SourceFile::maxBytes);
  if (!text)
    fail(diags, "cannot read '" + input.path + "': " + toString(text.takeError()));
  else if (text->size() > SourceFile::maxBytes)
    fail(diags, "'" + input.path + "' is past the limit of 16 MiB in a source file");
  else
    return &diags.addFile(input.path, *text);
  return nullptr;
}

LogicalResult checkVersion(Location location, uint64_t version) {
  if (version >= 1 && version <= tile::formatVersion)
    return success();
  return emitError(location, "this tile IR has format version ")
         << version << ", but this tric reads up to " << tile::formatVersion
         << (version ? "; use a newer tric" : "");
}

/// A newer format may not even parse, so its version is first looked for in the text.
LogicalResult checkStatedVersion(MLIRContext &context, const SourceFile &file) {
  StringRef text = file.text();
  for (StringRef line : llvm::split(text, '\n')) {
    if (!line.starts_with("module"))
      continue;
    uint64_t version;
    if (line.split(tile::versionAttrName).second.ltrim(" =").consumeInteger(10, version))
      break;
    unsigned number = file.positionOf(line.data() - text.data()).line;
    return checkVersion(FileLineColLoc::get(&context, file.name(), number, 1), version);
  }
  return success();
}

/// MLIR's parser recurses without a limit. This one leaves room for the longest `elif` chain.
LogicalResult checkNesting(MLIRContext &context, const SourceFile &file) {
  constexpr int mostLevels = 1 << 14;
  StringRef text = file.text();
  int level = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' || inString) {
      inString ^= text[i] == '"';
      i += text[i] == '\\';
    } else if (text.substr(i).starts_with("//")) {
      i = std::min(text.find('\n', i), text.size());
    } else if (text.substr(i).starts_with("->")) {
      ++i;
    } else if (StringRef(")]}>").contains(text[i])) {
      level = std::max(level - 1, 0);
    } else if (StringRef("([{<").contains(text[i]) && ++level > mostLevels) {
      return emitError(FileLineColLoc::get(&context, file.name(), file.positionOf(i).line, 1),
                       "this is past the limit of 16,384 levels of brackets in tile IR");
    }
  }
  return success();
}

LogicalResult checkForm(ModuleOp module) {
  auto version = module->getAttrOfType<IntegerAttr>(tile::versionAttrName);
  if (!version)
    return module.emitError("tile IR must state its format in 'tile.version'");
  if (failed(checkVersion(module.getLoc(), version.getValue().getLimitedValue())))
    return failure();
  if (failed(verify(module)))
    return failure();
  for (Operation &op : module.getOps()) {
    auto kernel = dyn_cast<tile::KernelOp>(op);
    if (!kernel || kernel.getEntry() || kernel.getVariant() ||
        !kernel.getBlock().getOps<tile::GuardOp>().empty())
      return op.emitError("tile IR may hold only entry points, as --dump-ir=tile prints them");
  }
  if (failed(checkSubset(module)))
    return failure();
  DenseSet<Operation *> steps;
  for (tile::KernelOp entry : tile::entryPointsOf(module))
    steps.insert_range(tile::stepsOf(entry));
  for (Operation &op : module.getOps())
    if (!steps.contains(&op))
      return op.emitError("'tile.step_of' must name an entry point that stands before this kernel");
  return success();
}

void selectKernels(ModuleOp module, const FrontendOptions &options, Diagnostics &diags) {
  SmallVector<tile::KernelOp> entries = tile::entryPointsOf(module);
  for (const std::string &name : options.kernels)
    if (llvm::none_of(entries, [&](tile::KernelOp entry) { return entry.getSymName() == name; }))
      fail(diags, "there is no entry point named '" + name + "'");
  for (tile::KernelOp entry : entries)
    if (!options.kernels.empty() && !llvm::is_contained(options.kernels, entry.getSymName()))
      for (tile::KernelOp step : tile::stepsOf(entry))
        step.erase();
}

} // namespace

bool isTileIr(const SourceInput &input) {
  if (!input.text)
    return input.path.ends_with(".mlir");
  StringRef text = StringRef(*input.text).ltrim();
  // With `-g`, the first line names one of the locations.
  if (text.consume_front("#loc"))
    return text.drop_while(llvm::isDigit).starts_with(" = loc(");
  return text.starts_with("module ") || text.starts_with("//");
}

FrontendResult parseTileIr(MLIRContext &context, const SourceInput &input,
                           const FrontendOptions &options, Diagnostics &diags) {
  FrontendResult result;
  const SourceFile *file = readText(input, diags);
  if (!file || failed(checkStatedVersion(context, *file)) || failed(checkNesting(context, *file)))
    return result;
  if (!input.text)
    result.filesRead.push_back(input.path);
  if (!options.definitions.empty() && !options.allowUnusedDefinitions)
    fail(diags, "tile IR has no compile-time value named '" + options.definitions[0].first + "'");

  context.loadDialect<tile::TileDialect, formula::FormulaDialect>();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      file->text(), ParserConfig(&context, /*verifyAfterParse=*/false), input.path);
  if (!module || failed(checkForm(*module)))
    return result;
  selectKernels(*module, options, diags);
  (*module)->setAttr(tile::targetAttrName, StringAttr::get(&context, options.target->name));
  if (options.checked)
    (*module)->setAttr(tile::checkedAttrName, UnitAttr::get(&context));
  result.module = std::move(module);
  return result;
}

} // namespace tric
