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

struct GpuCode {
  std::string ptx;
  std::string cubin;
};

class Compiler {
public:
  Compiler(const CompileOptions &options, Diagnostics &diags);

  /// The targets that `--arch` names, in the order that a stub prefers them. Empty after an error.
  std::vector<const Target *> targets();
  bool printAst();
  /// The unoptimized tile IR. Null after an error.
  mlir::OwningOpRef<mlir::ModuleOp> read(const Target &target, bool checked);
  /// The launch plan of tile IR, still without variants and code.
  std::optional<plan::Image> plan(mlir::ModuleOp module);
  /// Transforms the module, and completes its image. The image gets the PTX, unless the goal is a
  /// cubin and the target embeds one.
  bool build(mlir::ModuleOp module, plan::Image &image, Goal goal, bool lineInfo, GpuCode &code);

  /// The input, unless it is standard input, and its imports.
  const std::vector<std::string> &filesRead() const { return files; }

private:
  bool loadInput();
  mlir::OwningOpRef<mlir::ModuleOp> readTileIr(const Target &target, bool checked);
  bool runPasses(mlir::ModuleOp module, void (*addPasses)(mlir::PassManager &, bool));
  bool addVariants(mlir::ModuleOp module, plan::Image &image);
  std::optional<std::string> emitPtx(mlir::ModuleOp module, const Target &target, bool lineInfo);
  void dump(Stage stage, llvm::function_ref<void(llvm::raw_ostream &)> print);
  void dump(Stage stage, mlir::ModuleOp module);

  const CompileOptions &options;
  Diagnostics &diags;
  mlir::MLIRContext context;
  SourceInput input;
  std::vector<std::string> files;
};

} // namespace tric

#endif
