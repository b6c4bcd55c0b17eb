// The input file and its imports, parsed, with their top-level names.

#ifndef TRIC_FRONTEND_PROGRAM_H
#define TRIC_FRONTEND_PROGRAM_H

#include "tric/Frontend/Frontend.h"
#include "tric/Syntax/Ast.h"

#include <deque>
#include <map>

namespace tric::frontend {

struct Module;

struct Symbol {
  const ast::Decl *declaration;
  const Module *module;
};

/// One source file.
struct Module {
  /// The declarations of `name`: the file's own, or else those of the files that it imports.
  llvm::SmallVector<Symbol, 1> find(llvm::StringRef name) const;
  /// The same among the imports of imports, whose names hide nothing, not even built-ins.
  llvm::SmallVector<Symbol, 1> findIndirect(llvm::StringRef name) const;

  ast::File syntax;
  std::map<llvm::StringRef, const ast::Decl *> names;
  std::vector<const Module *> imports;
  /// An import or a declaration failed, so a name that is missing may not be a mistake.
  bool isIncomplete = false;
};

/// Reads the input, and reports it if that fails.
const SourceFile *readSource(const SourceInput &input, Diagnostics &diags, SourceRange from = {});

class Program {
public:
  Program(const FrontendOptions &options, Diagnostics &diags) : options(options), diags(diags) {}

  /// Null if the input cannot be read.
  const Module *load(const SourceInput &input, SourceRange from = {});

  std::deque<Module> modules;
  std::vector<std::string> filesRead;

private:
  void declare(Module &module, const ast::Decl &declaration);
  const Module *loadImport(const ast::Import &import);

  const FrontendOptions &options;
  Diagnostics &diags;
  /// By real path.
  std::map<std::string, const Module *> loaded;
  /// The files that are being loaded, as (module, name), outermost first.
  std::vector<std::pair<const Module *, std::string>> open;
};

} // namespace tric::frontend

#endif
