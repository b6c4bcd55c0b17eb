// A warp's matrix instructions: `ldmatrix`, `stmatrix`, `movmatrix` and `mma.sync`.

#include "Fragments.h"
#include "Memory.h"
#include "Statement.h"

#include <cmath>

namespace tric::sim {
namespace {

enum Flag { Transposes = 1, Saturates = 2 };

/// Row-major, which is also how a register holds it: lane l has elements 2l and 2l + 1.
using Matrix = std::array<uint16_t, 64>;
constexpr uint32_t matrixRowBytes = 16;

Matrix transposed(const Matrix &matrix) {
  Matrix result;
  for (int i = 0; i < 64; ++i)
    result[i] = matrix[i % 8 * 8 + i / 8];
  return result;
}

Matrix readMatrix(const Warp &warp, const Operand &operand) {
  Matrix matrix;
  std::memcpy(matrix.data(), warp.row<uint32_t>(operand), rowBytes);
  return matrix;
}

void writeMatrix(Warp &warp, const Operand &operand, const Matrix &matrix) {
  std::memcpy(warp.resultRow<uint32_t>(operand), matrix.data(), rowBytes);
}

/// Lane 8 i + r gives the address of row r of matrix i.
Place placeOfRow(const Warp &warp, const Instruction &op, const Operand &address, int lane) {
  return locateShared(warp, op.space, warp.address(address, lane), matrixRowBytes, 16, lane);
}

void runLoadMatrix(Warp &warp, const Instruction &op, Mask) {
  const Operand &address = op.operands[op.count];
  count(warp, address, op.space, lowBits(8 * op.count), matrixRowBytes);
  Matrix matrices[4];
  warp.synchronizeLanes();
  for (int lane = 0; lane < 8 * op.count; ++lane) {
    Place place = placeOfRow(warp, op, address, lane);
    record(warp, place, warp.access(AccessKind::Read, allLanes), matrixRowBytes);
    std::memcpy(&matrices[lane / 8][lane % 8 * 8], place.data, matrixRowBytes);
  }
  warp.synchronizeLanes();
  for (int i = 0; i < op.count; ++i)
    writeMatrix(warp, op.operands[i], op.has(Transposes) ? transposed(matrices[i]) : matrices[i]);
}

void runStoreMatrix(Warp &warp, const Instruction &op, Mask) {
  count(warp, op.operands[0], op.space, lowBits(8 * op.count), matrixRowBytes);
  warp.synchronizeLanes();
  for (int i = 0; i < op.count; ++i) {
    Matrix matrix = readMatrix(warp, op.operands[1 + i]);
    if (op.has(Transposes))
      matrix = transposed(matrix);
    for (int row = 0; row < 8; ++row) {
      Place place = placeOfRow(warp, op, op.operands[0], 8 * i + row);
      record(warp, place, warp.access(AccessKind::Write, allLanes), matrixRowBytes,
             /*keepsValue=*/std::memcmp(place.data, &matrix[8 * row], matrixRowBytes) == 0);
      std::memcpy(place.data, &matrix[8 * row], matrixRowBytes);
    }
  }
  warp.synchronizeLanes();
}

void takeAligned(Statement &s) {
  s.require(s.take("sync") && s.take("aligned"));
  s.instruction.meeting = Meeting::FullWarp;
}

void decodeMatrixMove(Statement &s) {
  Instruction &op = s.instruction;
  takeAligned(s);
  s.require(s.take("m8n8") && s.take("b16"));
  s.takeFlag("trans", Transposes);
  if (s.name == "movmatrix") {
    s.operands(Type::B32, 1);
    return s.emit([](Warp &warp, const Instruction &move, Mask) {
      writeMatrix(warp, move.operands[0], transposed(readMatrix(warp, move.operands[1])));
    });
  }
  op.count = 1 << s.expectOneOf({"x1", "x2", "x4"});
  op.space = s.takeSpace();
  if (s.name == "ldmatrix") {
    s.results(op.count, Type::B32);
    op.space = s.address(op.space);
    return s.emit(runLoadMatrix);
  }
  s.requireArch(90);
  op.space = s.address(op.space);
  s.sources(op.count, Type::B32);
  s.emit(runStoreMatrix);
}

// An `mma` has M in `mode`, K in `count` and the type of C in `immediate`.
struct Fragments {
  explicit Fragments(const Instruction &op) {
    auto registersOf = [](size_t elements, Type type) {
      return elements / warpSize / std::max(4 / bytesOf(type), 1u);
    };
    numD = registersOf(op.mode * 8, op.type);
    numA = registersOf(op.mode * op.count, op.sourceType);
    numB = registersOf(op.count * 8, op.otherType);
    numC = registersOf(op.mode * 8, Type(op.immediate));
  }
  size_t numD, numA, numB, numC;
};

void runMma(Warp &warp, const Instruction &op, Mask) {
  Fragments sizes(op);
  const Operand *a = op.operands + sizes.numD, *b = a + sizes.numA, *c = b + sizes.numB;
  Product product;
  product.rows = op.mode, product.columns = 8, product.depth = op.count;
  product.readA(warp, {a, b}, op.sourceType);
  product.readB(warp, {b, c}, op.otherType);
  product.accumulate(warp, op.operands, op.type, c, Type(op.immediate), op.has(Saturates));
  warp.synchronizeLanes();
}

void runMmaOfDoubles(Warp &warp, const Instruction &op, Mask) {
  Fragments sizes(op);
  const Operand *a = op.operands + sizes.numD, *b = a + sizes.numA, *c = b + sizes.numB;
  auto read = [&](const Operand &operand, int lane) {
    return std::bit_cast<double>(warp.get(operand, lane));
  };
  double sums[4][warpSize];
  for (size_t i = 0; i < sizes.numD; ++i)
    for (int lane = 0; lane < warpSize; ++lane) {
      double &sum = sums[i][lane] = read(c[i], lane);
      int column = lane % 4 * 2 + i % 2;
      for (int k = 0; k < op.count; ++k)
        sum = std::fma(read(a[k / 4 * 2 + i / 2], lane / 4 * 4 + k % 4),
                       read(b[k / 4], column * 4 + k % 4), sum);
    }
  for (size_t i = 0; i < sizes.numD; ++i)
    std::memcpy(warp.resultRow<uint64_t>(op.operands[i]), sums[i], sizeof sums[i]);
  warp.synchronizeLanes();
}

void decodeMma(Statement &s) {
  Instruction &op = s.instruction;
  takeAligned(s);
  auto [m, n, k] = parseShape(s.takeNumbered("m"));
  s.require(s.expectOneOf({"row", "col"}) == 0 && s.take("col") && n == 8);
  s.takeFlag("satfinite", Saturates);
  op.type = s.takeType();
  op.sourceType = s.takeType();
  op.otherType = s.takeType();
  Type addendType = s.takeType();
  op.mode = m, op.count = k, op.immediate = static_cast<int>(addendType);

  bool ofDoubles = op.type == Type::F64;
  int depthBytes = k * bytesOf(op.sourceType);
  if (ofDoubles) {
    s.take("rn");
    s.require(op.sourceType == op.type && op.otherType == op.type && addendType == op.type &&
              (m == 8 ? k == 4 : m == 16 && (k == 4 || k == 8 || k == 16)));
    s.requireArch(m == 8 ? 80 : 90);
  } else {
    s.require(isMatrixProduct(op.type, op.sourceType, op.otherType) &&
              isMatrixProduct(addendType, op.sourceType, op.otherType) &&
              (m == 8 ? op.type == Type::S32 && k == 16
                      : m == 16 && (depthBytes == 16 || depthBytes == 32)));
    s.requireArch(isFloat(op.sourceType) && bytesOf(op.sourceType) == 1 ? 89 : 80);
  }

  Fragments sizes(op);
  Type cell = ofDoubles ? Type::F64 : Type::B32;
  s.results(sizes.numD, cell);
  s.sources(sizes.numA, cell);
  s.sources(sizes.numB, cell);
  s.sources(sizes.numC, addendType == Type::F32 ? Type::F32 : cell);
  s.emit(ofDoubles ? runMmaOfDoubles : runMma);
}

} // namespace

void addMatrixOps(OpcodeTable &table) {
  table["ldmatrix"] = table["stmatrix"] = table["movmatrix"] = decodeMatrixMove;
  table["mma"] = decodeMma;
}

} // namespace tric::sim
