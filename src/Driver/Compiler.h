// Takes one input through the stages, for the commands to use.

#ifndef TRIC_DRIVER_COMPILER_H
#define TRIC_DRIVER_COMPILER_H

#include "tric/Driver/Driver.h"
#include "tric/Frontend/Frontend.h"
#include "tric/Plan/Plan.h"

#include "mlir/Pass/PassManager.h"

namespace tric {

/// How far a compile goes.
enum class Goal : uint8_t { GpuIr, Ptx, Cubin };

/// A planned module on its way to GPU code.
struct Build {
  mlir::ModuleOp module;
  plan::Image *image;
  std::string ptx;
  std::string cubin;
};

struct TuningResult;

/// Whether a tuning file tells problems apart by this parameter.
bool describesProblem(const plan::Parameter &parameter);

/// Whether a `-D` picks a comprehension's tiles, as `-D "tiles=Y: m=64 n=64 k=64"` does.
bool namesTiling(const std::pair<std::string, std::string> &definition);

class Compiler {
public:
  Compiler(const CompileOptions &options, Diagnostics &diags);
  /// For another thread, on the input that `other` has read.
  Compiler(const Compiler &other, Diagnostics &diags);

  /// Keeps `static_print` and the report off standard output, which another program will read.
  void reserveStandardOutput() { printsData = true; }

  /// The targets that `--arch` names, in the order that a stub prefers them. Empty after an error.
  /// With none named, `forThisGpu` makes the default `native`, if there is a GPU.
  std::vector<const Target *> targets(bool forThisGpu = false);
  bool printAst();
  /// The unoptimized tile IR. Null after an error.
  mlir::OwningOpRef<mlir::ModuleOp> read(const Target &target, bool checked);
  /// The same for one entry point, with some candidates of its `@tune`.
  mlir::OwningOpRef<mlir::ModuleOp> readConfigured(const Target &target, bool checked,
                                                   const std::string &entry,
                                                   const Configuration &configuration);
  /// The launch plan of tile IR, still without variants and code. With `--tuning`, the module gains
  /// the kernels of each winner. Comprehensions are scheduled first, unless they are to be
  /// interpreted.
  std::optional<plan::Image> plan(mlir::ModuleOp module, bool keepStatements = false);
  bool checkOneEntryPoint(const plan::Image &image);
  /// Transforms each module, and completes its image. The image gets the PTX, unless the goal is a
  /// cubin and the target embeds one.
  bool build(llvm::MutableArrayRef<Build> builds, Goal goal, bool lineInfo);

  /// What is left to tune of an entry point that has been read.
  TuningSpace tuningSpace(const std::string &entry) const;
  /// The steps of the planned module that the stub would pick for these arguments.
  const std::vector<std::string> &chosenSteps(const Target &target, const std::string &entry,
                                              std::span<const uint64_t> arguments,
                                              uint64_t numSms) const;

  /// The input, unless it is standard input, its imports, and the tuning files.
  const std::vector<std::string> &filesRead() const { return files; }
  /// The names given with `-D` that the source has.
  const std::set<std::string> &usedDefinitions() const { return definitionsUsed; }

private:
  /// The configurations of an entry point, with the defaults first, and the steps of each.
  struct Winners {
    std::vector<Configuration> configurations;
    std::vector<std::vector<std::string>> steps;
    plan::Computation choice;
  };

  bool loadInput();
  FrontendOptions frontendOptions(const Target &target, bool checked) const;
  mlir::OwningOpRef<mlir::ModuleOp> readTileIr(const FrontendOptions &frontend);
  bool runPasses(mlir::ModuleOp module, void (*addPasses)(mlir::PassManager &, bool));
  void dump(Stage stage, llvm::function_ref<void(llvm::raw_ostream &)> print);
  void dump(Stage stage, mlir::ModuleOp module);

  // BackEnd.cpp
  bool emitPtx(llvm::MutableArrayRef<Build> builds, bool lineInfo);
  bool assemble(llvm::MutableArrayRef<Build> builds);

  // Comprehensions.cpp
  /// Only the main module is dumped, and must know each tiling that `-D` names.
  bool schedule(mlir::ModuleOp module, const Configuration &configuration, bool isMain);

  // Winners.cpp
  /// Whether the command line sets this value or schedule setting.
  bool isOverridden(const std::string &name) const;
  bool addWinners(mlir::ModuleOp module, plan::Image &image);
  bool addWinners(mlir::ModuleOp module, plan::EntryPoint &entry,
                  llvm::MutableArrayRef<TuningResult> results);
  bool addVariants(mlir::ModuleOp module, plan::EntryPoint &entry);

  const CompileOptions &options;
  Diagnostics &diags;
  mlir::MLIRContext context;
  SourceInput input;
  bool printsData = false;
  std::vector<std::string> files;
  std::set<std::string> definitionsUsed;
  /// By entry point.
  std::map<std::string, TuningSpace> tuningSpaces;
  std::map<std::pair<const Target *, std::string>, Winners> winners;
};

} // namespace tric

#endif
