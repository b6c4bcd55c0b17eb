// `--dump-ir=ast`: a statement on each line, with its expressions in prefix form.
//
//   for k in (call range 0 K BK)
//     += acc (@ a b)

#include "tric/Syntax/Ast.h"

#include "llvm/ADT/Twine.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/raw_ostream.h"

using llvm::StringRef;

namespace tric::ast {
namespace {

class Printer {
public:
  explicit Printer(llvm::raw_ostream &out) : out(out) {}
  void print(const Decl &decl);

private:
  void print(const Expr *expr);
  void print(const Stmt &stmt);
  void print(const Argument &argument);
  void print(const KernelParameter &parameter);
  void printBody(const Block &block);
  void printString(StringRef text) { (out << " \"").write_escaped(text) << '"'; }
  void printChildren(const Node &node) {
    forEachChild(node, [&](const Node &child) { print(static_cast<const Expr *>(&child)); });
  }
  void printForm(StringRef head, const Expr &expr) {
    out << " (" << head;
    printChildren(expr);
    out << ')';
  }
  llvm::raw_ostream &startLine() { return (out << '\n').indent(2 * depth); }

  llvm::raw_ostream &out;
  unsigned depth = 0;
};

void Printer::print(const Argument &argument) {
  if (argument.keyword.text.empty())
    return print(argument.value);
  out << ' ' << argument.keyword.text;
  if (argument.value) {
    out << " =";
    print(argument.value);
  }
}

/// Prints a space and the expression.
void Printer::print(const Expr *expr) {
  if (!expr) {
    out << " _";
    return;
  }
  llvm::TypeSwitch<const Expr *>(expr)
      .Case([&](const String *e) { printString(e->value); })
      .Case([&](const Sequence *e) { printForm(e->isList ? "list" : "tuple", *e); })
      .Case([&](const Unary *e) { printForm(spelling(e->op), *e); })
      .Case([&](const Conditional *e) { printForm("if", *e); })
      .Case([&](const Index *e) { printForm("index", *e); })
      .Case([&](const Star *e) { printForm("star", *e); })
      .Case([&](const Chain *e) {
        out << " (" << spelling(e->links.front().op);
        print(e->first);
        for (const Chain::Link &link : e->links) {
          if (&link != &e->links.front())
            out << ' ' << spelling(link.op);
          print(link.operand);
        }
        out << ')';
      })
      .Case([&](const Call *e) {
        out << " (call";
        print(e->callee);
        for (const Argument &argument : e->arguments)
          print(argument);
        out << ')';
      })
      .Case([&](const Attribute *e) {
        out << " (.";
        print(e->base);
        out << ' ' << e->name.text << ')';
      })
      .Case([&](const Slice *e) {
        out << " (slice";
        for (const Expr *part : {e->lo, e->hi, e->step})
          print(part);
        out << ')';
      })
      .Case([&](const Generator *e) {
        out << (e->isList ? " (list-for" : " (for");
        print(e->element);
        for (const Generator::Clause &clause : e->clauses) {
          print(clause.target);
          out << " in";
          print(clause.iterable);
        }
        out << ')';
      })
      .Default([&](const Expr *e) { out << ' ' << e->range.text(); });
}

void Printer::printBody(const Block &block) {
  ++depth;
  for (const Stmt *stmt : block)
    print(*stmt);
  --depth;
}

void Printer::print(const Stmt &stmt) {
  auto printSimple = [&](const llvm::Twine &head) {
    startLine() << head;
    printChildren(stmt);
  };
  llvm::TypeSwitch<const Stmt *>(&stmt)
      .Case([&](const ExprStmt *) { printSimple("do"); })
      .Case([&](const Assign *s) { printSimple(s->type ? "typed=" : "="); })
      .Case([&](const AugmentedAssign *s) { printSimple(spelling(s->op) + "="); })
      .Case([&](const Define *) { printSimple(":="); })
      .Case([&](const Return *) { printSimple("return"); })
      .Case([&](const Assert *) { printSimple("assert"); })
      .Case([&](const ErrorStmt *) { printSimple("error"); })
      .Case([&](const If *s) {
        for (const If::Branch &branch : s->branches) {
          startLine() << (&branch == &s->branches.front() ? "if" : "elif");
          print(branch.condition);
          printBody(branch.body);
        }
        if (!s->otherwise.empty())
          startLine() << "else";
        printBody(s->otherwise);
      })
      .Case([&](const For *s) {
        startLine() << "for";
        print(s->target);
        out << " in";
        print(s->iterable);
        printBody(s->body);
      })
      .Case([&](const While *s) {
        startLine() << "while";
        print(s->condition);
        printBody(s->body);
      })
      .Default([&](const Stmt *s) { startLine() << s->range.text(); });
}

void Printer::print(const KernelParameter &parameter) {
  static constexpr StringRef accesses[] = {"", "out ", "inout ", "zeroed "};
  static constexpr StringRef forms[] = {"scalar", "pointer", "tensor"};
  out << "\n  parameter " << accesses[static_cast<int>(parameter.access)] << parameter.name.text
      << (parameter.strided ? " strided " : " ") << forms[static_cast<int>(parameter.form)];
  print(parameter.elementType);
  for (const Expr *size : parameter.sizes)
    print(size);
}

void Printer::print(const Decl &decl) {
  auto printLines = [&](StringRef head, const std::vector<Argument> &arguments) {
    for (const Argument &argument : arguments) {
      out << "\n  " << head;
      print(argument);
    }
  };
  auto printDefinition = [&](StringRef docstring, const Block &body) {
    if (!docstring.empty()) {
      out << "\n  docstring";
      printString(docstring);
    }
    printBody(body);
  };
  llvm::TypeSwitch<const Decl *>(&decl)
      .Case([&](const Kernel *d) {
        out << "kernel " << d->name.text;
        for (const Decorator &decorator : d->decorators) {
          out << "\n  @" << decorator.name.text;
          for (const Argument &argument : decorator.arguments)
            print(argument);
        }
        printLines("constant", d->constants);
        for (const KernelParameter &parameter : d->parameters)
          print(parameter);
        printDefinition(d->docstring, d->body);
      })
      .Case([&](const Helper *d) {
        out << "def " << d->name.text;
        printLines("parameter", d->parameters);
        printDefinition(d->docstring, d->body);
      })
      .Case([&](const Const *d) {
        out << "const " << d->name.text;
        print(d->value);
      })
      .Case([&](const Export *d) {
        out << "export " << d->name.text << ' ' << d->kernel.text;
        printLines("constant", d->constants);
      })
      .Case([&](const Import *d) {
        out << "import";
        printString(d->path);
      })
      .Default([&](const Decl *) { out << "error"; });
  out << '\n';
}

} // namespace

void print(const File &file, llvm::raw_ostream &out) {
  for (const Decl *decl : file.declarations)
    Printer(out).print(*decl);
}

} // namespace tric::ast
