// The syntax tree.
//
// A run of operators of one precedence, and an `if` with its `elif`s, is one node with a list, so
// that the depth of the tree is the nesting that the author sees, which the parser limits.

#ifndef TRIC_SYNTAX_AST_H
#define TRIC_SYNTAX_AST_H

#include "tric/Support/SourceFile.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Casting.h"

#include <memory>

namespace tric::ast {

enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  MatMul,
  BitAnd,
  BitOr,
  BitXor,
  ShiftLeft,
  ShiftRight,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  Equal,
  NotEqual,
  Is,
  IsNot,
  In,
  NotIn,
  And,
  Or,
  Not,
  Negate,
  Plus,
  Invert,
};

llvm::StringRef spelling(Operator op);
inline bool isComparison(Operator op) { return op >= Operator::Less && op <= Operator::NotIn; }

enum class Kind : uint8_t {
  Name,
  Integer,
  Float,
  String,
  Bool,
  None,
  Ellipsis,
  Sequence,
  Unary,
  Chain,
  Conditional,
  Call,
  Attribute,
  Index,
  Slice,
  Star,
  Generator,

  ExprStmt,
  Assign,
  AugmentedAssign,
  Define,
  If,
  For,
  While,
  Break,
  Continue,
  Return,
  Pass,
  Assert,
  ErrorStmt,

  Kernel,
  Helper,
  Const,
  Export,
  Import,
  ErrorDecl,
};

struct Node {
  virtual ~Node() = default;
  Kind kind;
  SourceRange range;
};

struct Identifier {
  llvm::StringRef text;
  SourceRange range;
};

struct Expr : Node {};
struct Stmt : Node {};
struct Decl : Node {
  /// Empty for an import.
  Identifier name;
};
using Block = std::vector<const Stmt *>;

/// Lets `llvm::dyn_cast` find a node's class.
template <Kind K, typename Base>
struct NodeOf : Base {
  NodeOf() { this->kind = K; }
  static bool classof(const Node *node) { return node->kind == K; }
};

//===--- Expressions ---===//

struct Name : NodeOf<Kind::Name, Expr> {
  llvm::StringRef text;
};

struct Integer : NodeOf<Kind::Integer, Expr> {
  llvm::APInt value;
};

struct Float : NodeOf<Kind::Float, Expr> {
  double value;
};

struct String : NodeOf<Kind::String, Expr> {
  std::string value;
};

struct Bool : NodeOf<Kind::Bool, Expr> {
  bool value;
};

struct None : NodeOf<Kind::None, Expr> {};
struct Ellipsis : NodeOf<Kind::Ellipsis, Expr> {};

/// A tuple or a list.
struct Sequence : NodeOf<Kind::Sequence, Expr> {
  bool isList = false;
  std::vector<const Expr *> items;
};

struct Unary : NodeOf<Kind::Unary, Expr> {
  Operator op;
  const Expr *operand;
};

/// `a + b - c`, `a < b <= c` or `a and b and c`: operators of one precedence, from left to right.
struct Chain : NodeOf<Kind::Chain, Expr> {
  struct Link {
    Operator op;
    const Expr *operand;
  };
  const Expr *first;
  std::vector<Link> links;
};

struct Conditional : NodeOf<Kind::Conditional, Expr> {
  const Expr *condition, *ifTrue, *ifFalse;
};

/// `value` or `keyword=value`
struct Argument {
  Identifier keyword;
  const Expr *value;
};

struct Call : NodeOf<Kind::Call, Expr> {
  const Expr *callee;
  std::vector<Argument> arguments;
};

struct Attribute : NodeOf<Kind::Attribute, Expr> {
  const Expr *base;
  Identifier name;
};

/// `base[i, j]`
struct Index : NodeOf<Kind::Index, Expr> {
  const Expr *base;
  std::vector<const Expr *> indices;
};

/// `lo:hi:step` among an `Index`'s indices. A part that is left out is null.
struct Slice : NodeOf<Kind::Slice, Expr> {
  const Expr *lo = nullptr, *hi = nullptr, *step = nullptr;
};

/// `*f32`, a pointer type, or `*items`, which spreads a tuple.
struct Star : NodeOf<Kind::Star, Expr> {
  const Expr *operand;
};

/// `element for r, s in range(3) for c`, as an argument or in a list's brackets.
struct Generator : NodeOf<Kind::Generator, Expr> {
  struct Clause {
    const Expr *target;
    /// Null where the range is inferred.
    const Expr *iterable;
  };
  bool isList = false;
  const Expr *element;
  std::vector<Clause> clauses;
};

//===--- Statements ---===//

struct ExprStmt : NodeOf<Kind::ExprStmt, Stmt> {
  const Expr *value;
};

/// `a = b = value` or `a: type = value`
struct Assign : NodeOf<Kind::Assign, Stmt> {
  std::vector<const Expr *> targets;
  const Expr *type = nullptr;
  const Expr *value;
};

struct AugmentedAssign : NodeOf<Kind::AugmentedAssign, Stmt> {
  Operator op;
  const Expr *target, *value;
};

/// `Y[m, n] := value`
struct Define : NodeOf<Kind::Define, Stmt> {
  const Expr *target, *value;
};

struct If : NodeOf<Kind::If, Stmt> {
  struct Branch {
    const Expr *condition;
    Block body;
  };
  std::vector<Branch> branches;
  Block otherwise;
};

struct For : NodeOf<Kind::For, Stmt> {
  const Expr *target, *iterable;
  Block body;
};

struct While : NodeOf<Kind::While, Stmt> {
  const Expr *condition;
  Block body;
};

struct Break : NodeOf<Kind::Break, Stmt> {};
struct Continue : NodeOf<Kind::Continue, Stmt> {};
struct Pass : NodeOf<Kind::Pass, Stmt> {};

struct Return : NodeOf<Kind::Return, Stmt> {
  const Expr *value = nullptr;
};

struct Assert : NodeOf<Kind::Assert, Stmt> {
  const Expr *condition, *message = nullptr;
};

/// Stands where a statement could not be parsed.
struct ErrorStmt : NodeOf<Kind::ErrorStmt, Stmt> {
  /// The variables that it may have meant to assign.
  std::vector<llvm::StringRef> names;
};

//===--- Declarations ---===//

enum class Access : uint8_t { In, Out, InOut, Zeroed };

struct KernelParameter {
  enum class Form : uint8_t { Scalar, Pointer, Tensor };
  SourceRange range;
  Identifier name;
  Access access = Access::In;
  Form form = Form::Scalar;
  bool strided = false;
  const Expr *elementType;
  std::vector<const Expr *> sizes;
};

/// `@name(arguments)`
struct Decorator {
  Identifier name;
  std::vector<Argument> arguments;
};

struct Kernel : NodeOf<Kind::Kernel, Decl> {
  std::vector<Decorator> decorators;
  /// The compile-time values, with their defaults.
  std::vector<Argument> constants;
  std::vector<KernelParameter> parameters;
  std::string docstring;
  Block body;
};

struct Helper : NodeOf<Kind::Helper, Decl> {
  /// A parameter's `value` is its default, or null.
  std::vector<Argument> parameters;
  std::string docstring;
  Block body;
};

struct Const : NodeOf<Kind::Const, Decl> {
  const Expr *value;
};

struct Export : NodeOf<Kind::Export, Decl> {
  Identifier kernel;
  std::vector<Argument> constants;
};

struct Import : NodeOf<Kind::Import, Decl> {
  std::string path;
};

/// Stands where a declaration could not be parsed. It has a name if the parser got that far.
struct ErrorDecl : NodeOf<Kind::ErrorDecl, Decl> {};

struct File {
  std::vector<const Decl *> declarations;
  /// Owns every node, in a flat list so that freeing them takes no recursion.
  std::vector<std::unique_ptr<Node>> nodes;
};

/// Calls `visit` on each expression and statement directly under an expression or a statement.
void forEachChild(const Node &node, llvm::function_ref<void(const Node &)> visit);

/// Prints the tree with one node on each line.
void print(const File &file, llvm::raw_ostream &out);

} // namespace tric::ast

#endif
