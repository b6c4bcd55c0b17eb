// Where the scheduler meets the commands: its dump, and the choice of a comprehension's tiles by
// `tric tune` or `-D`.

#include "Compiler.h"
#include "tric/Scheduler/Scheduler.h"
#include "tric/Transforms/Tile/Passes.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace tric {

static constexpr char tilesName[] = "tiles";

bool namesTiling(const std::pair<std::string, std::string> &definition) {
  return definition.first == tilesName && StringRef(definition.second).contains(": ");
}

static LogicalResult turnHintsIntoAsserts(tile::KernelOp kernel) {
  PassManager pm(kernel->getName());
  pm.addPass(tile::createResolveHints({.stateFacts = false}));
  return pm.run(kernel);
}

bool Compiler::schedule(ModuleOp module, const Configuration &configuration, bool isMain) {
  std::vector<std::string> wanted;
  for (const auto &definition : llvm::make_filter_range(options.definitions, namesTiling))
    wanted.push_back(definition.second);
  std::set<std::string> unknown(wanted.begin(), wanted.end());
  if (configuration.contains(tilesName))
    wanted.push_back(configuration.at(tilesName));

  std::string text;
  llvm::raw_string_ostream os(text);
  auto kernels = llvm::filter_to_vector(module.getOps<tile::KernelOp>(), formula::isComprehension);
  for (tile::KernelOp kernel : kernels) {
    if (tile::isChecked(kernel) && failed(turnHintsIntoAsserts(kernel)))
      return false;
    TuningSpace &space = tuningSpaces[kernel.getSymName().str()];
    FailureOr<std::vector<std::string>> tilings = scheduler::schedule(
        kernel, wanted, isMain && options.dumps.contains(Stage::Schedule) ? &os : nullptr);
    if (failed(tilings))
      return false;
    for (const std::string &tiling : *tilings)
      if (unknown.erase(tiling))
        definitionsUsed.insert(tilesName);
    if (space.empty() && !tilings->empty())
      space[tilesName] = std::move(*tilings);
  }
  if (isMain)
    dump(Stage::Schedule, [&](raw_ostream &out) { out << text; });
  // A candidate of `tric tune` comes here twice, and has no comprehension left the second time.
  bool foundEarlier = kernels.empty() && definitionsUsed.contains(tilesName);
  if (isMain && !unknown.empty() && !foundEarlier && !options.allowUnusedDefinitions) {
    diags.report(Severity::Error) << "no comprehension has the tiling '" << *unknown.begin() << "'"
                                  << hint << "--dump-ir=schedule lists the candidates";
    return false;
  }
  return !options.verifyEach || succeeded(verify(module));
}

} // namespace tric
