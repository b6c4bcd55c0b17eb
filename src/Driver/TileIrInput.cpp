#include "TileIrInput.h"

#include "Messages.h"
#include "tric/Dialect/Tile/Tile.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

namespace tric {
namespace {

LogicalResult checkForm(ModuleOp module) {
  auto version = module->getAttrOfType<IntegerAttr>(tile::versionAttrName);
  if (!version)
    return module.emitError("tile IR must state its format in 'tile.version'");
  if (version.getValue().getLimitedValue() > tile::formatVersion || version.getValue().isZero())
    return module.emitError("this tile IR has format version ")
           << version.getValue().getLimitedValue() << ", but this tric reads up to "
           << tile::formatVersion;
  for (Operation &op : module.getOps()) {
    auto kernel = dyn_cast<tile::KernelOp>(op);
    if (!kernel || kernel.getEntry() || kernel.getVariant() ||
        !kernel.getBlock().getOps<tile::GuardOp>().empty())
      return op.emitError("tile IR may hold only entry points, as --dump-ir=tile prints them");
  }
  return verify(module);
}

void selectKernels(ModuleOp module, const FrontendOptions &options, Diagnostics &diags) {
  for (const std::string &name : options.kernels)
    if (!module.lookupSymbol(name))
      fail(diags, "there is no entry point named '" + name + "'");
  for (tile::KernelOp kernel : llvm::make_early_inc_range(module.getOps<tile::KernelOp>()))
    if (!options.kernels.empty() && !llvm::is_contained(options.kernels, kernel.getSymName()))
      kernel.erase();
}

} // namespace

bool isTileIr(const SourceInput &input) {
  if (!input.text)
    return input.path.ends_with(".mlir");
  StringRef text = StringRef(*input.text).ltrim();
  return text.starts_with("module ") || text.starts_with("//") || text.starts_with("#loc = loc(") ||
         text.starts_with("#loc1 = loc(");
}

FrontendResult parseTileIr(MLIRContext &context, const SourceInput &input,
                           const FrontendOptions &options, Diagnostics &diags) {
  FrontendResult result;
  std::string text = input.text.value_or("");
  if (!input.text) {
    auto buffer = llvm::MemoryBuffer::getFile(input.path);
    if (!buffer) {
      fail(diags, "cannot read '" + input.path + "': " + buffer.getError().message());
      return result;
    }
    text = (*buffer)->getBuffer();
    result.filesRead.push_back(input.path);
  }
  text = diags.addFile(input.path, text).text();
  if (!options.definitions.empty() && !options.allowUnusedDefinitions)
    fail(diags, "tile IR has no compile-time value named '" + options.definitions[0].first + "'");

  context.loadDialect<tile::TileDialect>();
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      text, ParserConfig(&context, /*verifyAfterParse=*/false), input.path);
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
