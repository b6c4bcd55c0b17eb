// One PTX instruction on its way from text to an `Instruction`.
//
// A family's decoder takes the modifiers that it understands, reads the arguments from left to
// right, and calls `emit`. A modifier or an argument that is left over is an error, so nothing in
// the PTX is silently ignored.

#ifndef TRIC_SIMULATOR_STATEMENT_H
#define TRIC_SIMULATOR_STATEMENT_H

#include "Lexer.h"
#include "Program.h"

#include <initializer_list>
#include <unordered_map>

namespace tric::sim {

class Symbols;

struct Argument {
  enum Kind { Name, Literal, Vector, Pair, Address, List } kind = Name;
  std::string_view name;
  /// A literal's value, or what is added to a name.
  Number number;
  bool isNegated = false;
  std::vector<Argument> items;
};

/// Loads, stores and conversions accept a register that is wider than their type.
enum class Width { Exact, AtLeast };

class Statement {
public:
  Statement(Program &program, Symbols &symbols) : program(program), symbols(symbols) {}

  // statement := ('@' '!'? name)? opcode argument,* ';'
  void parse(Lexer &lexer, Location location);
  /// Checks that the decoder used everything.
  void finish() const;

  bool take(std::string_view modifier);
  /// The index of the choice that is there, or -1.
  int takeOneOf(std::initializer_list<std::string_view> choices);
  int expectOneOf(std::initializer_list<std::string_view> choices);
  /// The first modifier that starts with `prefix` and a digit, or nothing.
  std::string_view takeNumbered(std::string_view prefix);
  /// Sets `flag` in the instruction if the modifier is there.
  bool takeFlag(std::string_view modifier, unsigned flag);
  Type takeType();
  Space takeSpace();
  bool takeRounding();
  void takeScope();
  /// Fails as an unknown instruction unless `condition` holds.
  void require(bool condition) const;
  void requireArch(int arch) const;

  size_t argumentsLeft() const { return arguments.size() - cursor; }
  const Argument &peek(size_t ahead = 0) const;
  const Argument &next();
  bool isPredicate(const Argument &argument);

  void result(Type type, Width width = Width::Exact) { result(next(), type, width); }
  void source(Type type, Width width = Width::Exact) { source(next(), type, width); }
  void result(const Argument &argument, Type type, Width width = Width::Exact);
  void source(const Argument &argument, Type type, Width width = Width::Exact);
  /// A result and `numSources` sources, all of one type.
  void operands(Type type, int numSources);
  /// A vector of exactly `count`, or a lone argument where that is 1.
  void results(size_t count, Type type, Width width = Width::Exact);
  void sources(size_t count, Type type, Width width = Width::Exact);
  /// `a` or `a|p`, as two operands.
  void resultAndPredicate(Type type);
  /// Returns the space that the address is really in: a function's parameters are local memory.
  Space address(Space space) { return address(next(), space); }
  Space address(const Argument &argument, Space space);
  /// Adds an operand that the PTX leaves out.
  void literal(uint64_t value, Type type = Type::B32);
  int64_t integer();

  /// Appends `instruction` with the operands read since the last call.
  void emit(Handler handler);
  void emit(Scalar scalar);

  [[noreturn]] void fail(const std::string &message) const;

  /// The opcode up to its first dot.
  std::string_view name;
  Instruction instruction;
  Program &program;

private:
  Operand registerOperand(const Argument &argument, Type type, Width width);
  void add(Operand operand);
  std::span<const Argument> vector(size_t count);

  Symbols &symbols;
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::vector<Argument> arguments;
  size_t cursor = 0;
};

/// The decoders by `Statement::name`. Each family of instructions adds its own.
using OpcodeTable = std::unordered_map<std::string_view, void (*)(Statement &)>;

void addBarrierOps(OpcodeTable &table);
void addBitOps(OpcodeTable &table);
void addCompareOps(OpcodeTable &table);
void addConvertOps(OpcodeTable &table);
void addCopyOps(OpcodeTable &table);
void addFloatOps(OpcodeTable &table);
void addIntegerOps(OpcodeTable &table);
void addMatrixOps(OpcodeTable &table);
void addMBarrierOps(OpcodeTable &table);
void addMemoryOps(OpcodeTable &table);
void addWarpOps(OpcodeTable &table);
void addWarpgroupOps(OpcodeTable &table);

/// For the names that integers and floats share, such as `add`; `instruction.type` is set.
void decodeFloatArithmetic(Statement &statement);
/// For `cp.async.bulk` and `cp.reduce.async.bulk`, after their `.async.bulk`.
void decodeBulkCopy(Statement &statement);

/// Jumps to `immediate`.
void runBranch(Warp &warp, const Instruction &instruction, Mask active);
void runExit(Warp &warp, const Instruction &instruction, Mask active);
void runTrap(Warp &warp, const Instruction &instruction, Mask active);
void runNothing(Warp &warp, const Instruction &instruction, Mask active);
/// Operand 0 becomes `scalar` of the others.
void runScalar(Warp &warp, const Instruction &instruction, Mask active);
/// The handler of a function that the driver provides, or null. Its operands are the local
/// addresses of the call's results and arguments, `numOperands` in all.
Handler findSystemCall(std::string_view name, size_t numOperands);

} // namespace tric::sim

#endif
