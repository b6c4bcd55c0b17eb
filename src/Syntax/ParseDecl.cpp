#include "Parser.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/Twine.h"

using llvm::StringRef;
using tric::ast::Decl;

namespace tric {

static std::string takeDocstring(ast::Block &body) {
  auto *first = body.empty() ? nullptr : llvm::dyn_cast<ast::ExprStmt>(body.front());
  auto *string = first ? llvm::dyn_cast<ast::String>(first->value) : nullptr;
  if (!string)
    return "";
  body.erase(body.begin());
  return string->value;
}

// file := declaration*
ast::File Parser::parseFile() {
  while (!at(TokenKind::End)) {
    if (accept(TokenKind::Dedent))
      continue;
    if (accept(TokenKind::Indent))
      error(peek().range, Diag::UnexpectedIndent) << "the line is indented, but no block starts";
    if (at(TokenKind::String) && peek(1).kind == TokenKind::Newline) {
      next += 2;
      continue;
    }
    SourceRange start = peek().range;
    ast::Identifier name;
    const Decl *declaration = parseDeclaration(name);
    if (!declaration) {
      skipStatement();
      auto *broken = make<ast::ErrorDecl>(start);
      broken->name = name;
      declaration = broken;
    }
    file.declarations.push_back(declaration);
  }
  return std::move(file);
}

// declaration := decorator* kernel | helper | const | export | import
const Decl *Parser::parseDeclaration(ast::Identifier &name) {
  std::vector<ast::Decorator> decorators;
  bool foreign = false;
  while (at("@"))
    if (!parseDecorator(decorators)) {
      foreign = true;
      skipStatement();
    }
  if (at("kernel") && !peek(1).is("="))
    return parseKernel(name, std::move(decorators));
  if (foreign) {
    // What follows `@triton.jit` is written for Triton throughout, and has had its message.
    if (at("def"))
      name = {peek(1).text(), peek(1).range};
    return nullptr;
  }
  if (!decorators.empty())
    diags.error(decorators.front().name.range, Diag::MisplacedDecorator)
        << "only a kernel takes a decorator";

  if (at(TokenKind::Name) && (peek(1).is("=") || peek(1).is(":"))) {
    name = {peek().text(), peek().range};
    error(name.range, Diag::TopLevelStatement)
        << "a variable cannot stand at the top level" << hint << "write 'const " << name.text
        << " = ...' for a compile-time value";
    return nullptr;
  }
  if (at("def"))
    return parseHelper(name);
  if (at("const"))
    return parseConst(name);
  if (at("export"))
    return parseExport(name);
  if (at("import") || at("from"))
    return parseImport();
  if (peek(1).kind == TokenKind::Name)
    name = {peek(1).text(), peek(1).range};
  expected("'kernel', 'def', 'const', 'export' or 'import'");
  return nullptr;
}

// decorator := '@' NAME ('(' arguments ')')? NEWLINE
bool Parser::parseDecorator(std::vector<ast::Decorator> &decorators) {
  SourceRange start = take().range;
  ast::Decorator decorator;
  if (!expectName(decorator.name, "a name after '@'"))
    return false;
  if (at(".") || decorator.name.text == "jit") {
    SourceRange whole = start.to(at(".") ? peek(1).range : decorator.name.range);
    error(whole, Diag::TritonDecorator)
        << "there is no decorator '" << whole.text() << "'" << hint
        << (peek(1).is("autotune")
                ? "write '@tune(BLOCK=[64, 128])'"
                : "write 'kernel name(X: f32[N], ...):' for an entry point, and a plain 'def' for "
                  "a helper");
    return false;
  }
  if ((accept("(") && !parseArguments(decorator.arguments)) || !expectLineEnd())
    return false;
  decorators.push_back(std::move(decorator));
  return true;
}

// kernel := 'kernel' NAME constants? '(' parameter, ... ')' block
const Decl *Parser::parseKernel(ast::Identifier &name, std::vector<ast::Decorator> decorators) {
  auto *kernel = make<ast::Kernel>(take().range);
  kernel->decorators = std::move(decorators);
  if (!expectName(name, "the kernel's name"))
    return nullptr;
  finish(kernel)->name = name;
  if (!parseConstants(kernel->constants) || !expect("(", "before the parameters") ||
      !parseList(")", [&] { return parseKernelParameter(kernel->parameters.emplace_back()); }) ||
      !parseBlock(kernel->body, "kernel"))
    return nullptr;
  kernel->docstring = takeDocstring(kernel->body);
  return kernel;
}

// constants := '[' (NAME '=' expression), ... ']'
bool Parser::parseConstants(std::vector<ast::Argument> &constants) {
  return !accept("[") || parseList("]", [&] {
    ast::Argument &constant = constants.emplace_back();
    return expectName(constant.keyword, "the name of a compile-time value") &&
           expect("=", "and a value") && (constant.value = parseExpression());
  });
}

// parameter := ('out' | 'inout' | 'zeroed')? NAME ':' type
// type := NAME | '*' NAME | 'strided'? NAME '[' expression, ... ']'
bool Parser::parseKernelParameter(ast::KernelParameter &parameter) {
  using Form = ast::KernelParameter::Form;
  SourceRange start = peek().range;
  if (peek(1).kind == TokenKind::Name)
    parameter.access = llvm::StringSwitch<ast::Access>(peek().text())
                           .Case("out", ast::Access::Out)
                           .Case("inout", ast::Access::InOut)
                           .Case("zeroed", ast::Access::Zeroed)
                           .Default(ast::Access::In);
  next += parameter.access != ast::Access::In;
  if (!expectName(parameter.name, "a parameter's name"))
    return false;
  if (at(",") || at(")")) {
    error(parameter.name.range, Diag::ParameterNeedsType)
        << "the parameter '" << parameter.name.text << "' needs a type" << hint
        << "write 'n: int' for a scalar, 'X: f32[R, C]' for a tensor or 'p: *f32' for a pointer";
    return false;
  }
  if (!expect(":", "after the parameter's name"))
    return false;
  if (at("constexpr") || (peek(1).is(".") && peek(2).is("constexpr"))) {
    error(peek().range.to(peek(at("constexpr") ? 0 : 2).range), Diag::Constexpr)
        << "there is no 'constexpr'" << hint
        << "compile-time values go in brackets after the kernel's name: kernel name["
        << parameter.name.text << "=128](...)";
    return false;
  }

  parameter.strided = at("strided") && (peek(1).kind == TokenKind::Name || peek(1).is("*"));
  next += parameter.strided;
  if (accept("*"))
    parameter.form = Form::Pointer;
  ast::Identifier type;
  if (!expectName(type, "an element type"))
    return false;
  auto *elementType = make<ast::Name>(type.range);
  elementType->text = type.text;
  parameter.elementType = elementType;
  if (accept(".")) {
    auto *attribute = make<ast::Attribute>(type.range);
    attribute->base = elementType;
    if (!expectName(attribute->name, "a name after '.'"))
      return false;
    parameter.elementType = finish(attribute);
  }
  if (parameter.form != Form::Pointer && accept("[")) {
    parameter.form = Form::Tensor;
    if (!parseList("]", [&] { return parameter.sizes.emplace_back(parseExpression()) != nullptr; }))
      return false;
  }
  parameter.range = start.to(tokens[next - 1].range);
  return true;
}

// helper := 'def' NAME '(' (NAME ('=' item)?), ... ')' block
const Decl *Parser::parseHelper(ast::Identifier &name) {
  auto *helper = make<ast::Helper>(take().range);
  if (!expectName(name, "the helper's name"))
    return nullptr;
  finish(helper)->name = name;
  auto checkNoAnnotation = [&](StringRef symbol) {
    if (at(symbol))
      error(peek().range, Diag::HelperAnnotation)
          << "a helper has no types, since it is generic in its arguments" << hint
          << "an entry point starts with 'kernel', not 'def'";
    return !at(symbol);
  };
  auto parseParameter = [&] {
    ast::Argument parameter{};
    if (!expectName(parameter.keyword, "a parameter's name") || !checkNoAnnotation(":") ||
        (accept("=") && !(parameter.value = parseItem())))
      return false;
    if (!parameter.value && !helper->parameters.empty() && helper->parameters.back().value)
      error(parameter.keyword.range, Diag::DefaultOrder)
          << "'" << parameter.keyword.text
          << "' needs a default, since it follows one that has one";
    helper->parameters.push_back(parameter);
    return true;
  };
  if (!expect("(", "before the parameters") || !parseList(")", parseParameter) ||
      !checkNoAnnotation("->") || !parseBlock(helper->body, "helper"))
    return nullptr;
  helper->docstring = takeDocstring(helper->body);
  return helper;
}

// const := 'const' NAME '=' expressions NEWLINE
const Decl *Parser::parseConst(ast::Identifier &name) {
  auto *constant = make<ast::Const>(take().range);
  if (!expectName(name, "the constant's name") || !expect("=", "and a value") ||
      !(constant->value = parseExpressions()))
    return nullptr;
  finish(constant)->name = name;
  return expectLineEnd() ? constant : nullptr;
}

// export := 'export' NAME '=' NAME constants? NEWLINE
const Decl *Parser::parseExport(ast::Identifier &name) {
  auto *entry = make<ast::Export>(take().range);
  if (!expectName(name, "the entry point's name") || !expect("=", "and a kernel") ||
      !expectName(entry->kernel, "a kernel's name") || !parseConstants(entry->constants))
    return nullptr;
  finish(entry)->name = name;
  return expectLineEnd() ? entry : nullptr;
}

// import := 'import' STRING NEWLINE
const Decl *Parser::parseImport() {
  auto *import = make<ast::Import>(peek().range);
  if (!take().is("import") || !at(TokenKind::String)) {
    error(import->range.to(peek().range), Diag::PythonImport)
        << "there are no Python modules to import" << hint
        << "the built-in functions need no import; for another file, write: import \"file.tri\"";
    return nullptr;
  }
  const ast::Expr *path = parseString();
  if (!path)
    return nullptr;
  finish(import)->path = llvm::cast<ast::String>(path)->value;
  return expectLineEnd() ? import : nullptr;
}

} // namespace tric
