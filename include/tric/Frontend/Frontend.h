// From `.tri` source to tile IR. Every error in the language is found here.

#ifndef TRIC_FRONTEND_FRONTEND_H
#define TRIC_FRONTEND_FRONTEND_H

#include "tric/Support/Diagnostics.h"
#include "tric/Target/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tric {

struct SourceInput {
  /// The path as the user spelled it. With `text`, it only names the source, as in "<stdin>".
  std::string path;
  /// The source itself, where it does not come from a file.
  std::optional<std::string> text;
};

/// What `@tune` lists: for each name its candidates, as Python would print them.
using TuningSpace = std::map<std::string, std::vector<std::string>>;
/// A candidate for some of those names. The others keep their defaults.
using Configuration = std::map<std::string, std::string>;

struct FrontendOptions {
  /// `-D NAME=VALUE`, as (name, value). The last one for a name wins.
  std::vector<std::pair<std::string, std::string>> definitions;
  /// Lets a definition match nothing, for a build that gives several sources the same ones.
  bool allowUnusedDefinitions = false;
  /// `-I DIR`
  std::vector<std::string> importFolders;
  /// The installed kernel library, searched last. May be empty.
  std::string libraryFolder;
  /// `--kernel NAME`: the entry points to keep. Empty keeps all.
  std::vector<std::string> kernels;
  /// What `@tune` does not list is ignored.
  Configuration configuration;
  const Target *target = &Target::standard();
  /// Keeps `assert` and checks the hints: for `--checked`, and for the interpreter.
  bool checked = false;
  /// Where `static_print` writes. Null means standard output.
  llvm::raw_ostream *staticOutput = nullptr;
};

struct FrontendResult {
  /// One kernel for each entry point, in source order. Null after an error.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The input, unless it came as text, and then each import.
  std::vector<std::string> filesRead;
  /// The names in `definitions` that a constant or a kernel has.
  std::vector<std::string> usedDefinitions;
  /// By entry point. A value that `-D` or an export sets is left out.
  std::map<std::string, TuningSpace> tuningSpaces;
};

/// Parses the input, without its imports, and prints its syntax tree. False after an error.
bool printAst(const SourceInput &input, Diagnostics &diags, llvm::raw_ostream &out);

/// Loads the dialects that it needs into `context`.
FrontendResult compileToTileIR(mlir::MLIRContext &context, const SourceInput &input,
                               const FrontendOptions &options, Diagnostics &diags);

} // namespace tric

#endif
