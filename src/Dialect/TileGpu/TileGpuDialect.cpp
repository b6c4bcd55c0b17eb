// The dialect's registration, and its types and attributes.

#include "tric/Dialect/TileGpu/TileGpu.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tric;
using namespace tric::gpu;

#include "tric/Dialect/TileGpu/TileGpuDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tric/Dialect/TileGpu/TileGpuTypes.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "tric/Dialect/TileGpu/TileGpuAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "tric/Dialect/TileGpu/TileGpuOps.cpp.inc"

namespace {
/// Layouts and buffer types are long, so they print once, at the top.
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &out) const override {
    if (!isa<LayoutAttr>(attribute))
      return AliasResult::NoAlias;
    out << "layout";
    return AliasResult::FinalAlias;
  }

  AliasResult getAlias(Type type, raw_ostream &out) const override {
    if (!isa<SharedType>(type))
      return AliasResult::NoAlias;
    out << "shared";
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileGpuDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "tric/Dialect/TileGpu/TileGpuTypes.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tric/Dialect/TileGpu/TileGpuAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tric/Dialect/TileGpu/TileGpuOps.cpp.inc"
      >();
  addInterfaces<Aliases>();
}

static constexpr std::pair<StringLiteral, Level> levelNames[] = {
    {"reg", Level::Register}, {"lane", Level::Lane}, {"warp", Level::Warp}};

// digit := '(' size (',' axis ',' stride)? ')'
static ParseResult parseDigit(AsmParser &parser, Digit &digit) {
  if (parser.parseLParen() || parser.parseInteger(digit.size))
    return failure();
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseInteger(digit.axis) || parser.parseComma() || parser.parseInteger(digit.stride)))
    return failure();
  return parser.parseRParen();
}

// layout := '<' 'rank' integer (',' level '[' digit* ']'){3} '>'
Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  SMLoc start = parser.getCurrentLocation();
  int64_t rank = 0;
  std::array<Digits, 3> levels;
  if (parser.parseLess() || parser.parseKeyword("rank") || parser.parseInteger(rank))
    return {};
  for (auto [name, level] : levelNames) {
    Digits &digits = levels[size_t(level)];
    if (parser.parseComma() || parser.parseKeyword(name) ||
        parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                       [&] { return parseDigit(parser, digits.emplace_back()); }))
      return {};
  }
  if (parser.parseGreater())
    return {};
  Layout layout(rank, levels[0], levels[1], levels[2]);
  if (rank < 0 || rank > 64 || !layout.covers(Coordinates(rank, 1))) {
    parser.emitError(start,
                     "a layout needs 32 lanes, and each axis's digits must form a mixed radix");
    return {};
  }
  return LayoutAttr::get(parser.getContext(), layout);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<rank " << getLayout().rank();
  for (auto [name, level] : levelNames) {
    printer << ", " << name << " [";
    llvm::interleaveComma(getLayout().digits(level), printer, [&](Digit digit) {
      printer << "(" << digit.size;
      if (!digit.isReplica())
        printer << ", " << digit.axis << ", " << digit.stride;
      printer << ")";
    });
    printer << "]";
  }
  printer << ">";
}

// shared := '<' shape type ',' 'inner' integer ',' 'panel' rows 'x' bytes '>'
Type SharedType::parse(AsmParser &parser) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type element;
  int64_t inner = 0, rows = 0, rowBytes = 0;
  if (parser.parseLess() || parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(element) || parser.parseComma() || parser.parseKeyword("inner") ||
      parser.parseInteger(inner) || parser.parseComma() || parser.parseKeyword("panel") ||
      parser.parseInteger(rows) || parser.parseKeyword("x") || parser.parseInteger(rowBytes) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<SharedType>(start, parser.getContext(), shape, element, inner, rows,
                                       rowBytes);
}

void SharedType::print(AsmPrinter &printer) const {
  printer << "<";
  for (int64_t size : getShape())
    printer << size << "x";
  printer << getElementType() << ", inner " << getInner() << ", panel " << getPanelRows() << " x "
          << getRowBytes() << ">";
}

LogicalResult SharedType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 ArrayRef<int64_t> shape, Type element, int64_t inner,
                                 int64_t panelRows, int64_t rowBytes) {
  if (inner < 0 || inner >= shape.size() || shape[inner] < 1 || !element.isIntOrFloat())
    return emitError() << "a shared buffer holds numbers, and its inner axis must exist";
  if (!llvm::is_contained({32, 64, 128}, rowBytes) || panelRows % 8 ||
      panelRows < numElements(shape) / shape[inner])
    return emitError() << "a panel has rows of 32, 64 or 128 bytes, a multiple of 8 of them, and "
                          "enough for the tile";
  return success();
}

Panels SharedType::getPanels() const {
  return {Coordinates(getShape()), tile::byteWidthOf(getElementType()), getInner(), getRowBytes(),
          getPanelRows()};
}
