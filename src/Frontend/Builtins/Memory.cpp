// Loads, stores, atomics and views.

#include "../Arguments.h"
#include "../Tensors.h"
#include "../Types.h"
#include "Builtins.h"

namespace tric::frontend {
namespace {

using tile::AtomicKind;
using tile::Ordering;

std::optional<Place> placeOf(Call &call) {
  if (call.place)
    return *call.place;
  if (const Tensor *tensor = call["where"].get<Tensor>())
    return placeIn(call.e, *tensor, {});
  return std::nullopt;
}

Addresses pointersOf(Call &call) {
  const Value &where = call["where"];
  if (!where.isPointer())
    throw Failure(call.e.error(where.range, Diag::NotAPlace)
                  << "'" << call.name << "' takes a place in a tensor, or pointers, but this is "
                  << describe(where) << hint << "indexing a tensor reads it at once, unless it is "
                  << "written right here: " << call.name << "(X[i], ...)");
  return {*where.get<Array>(), nullptr};
}

/// Repeats the addresses so that there is one for each element of `value`.
void spreadOver(Emitter &e, Addresses &addresses, const Value &value) {
  if (!value.isTile())
    return;
  Shape shape = e.commonShape(addresses.pointers.shape(), value.get<Array>()->shape());
  addresses.pointers.ir = e.broadcast(addresses.pointers.ir, shape);
}

Value lowerLoad(Call &call) {
  if (std::optional<Place> place = placeOf(call))
    return load(call.e, *place, call["mask"], call["other"]);
  Addresses from = pointersOf(call);
  spreadOver(call.e, from, call["mask"]);
  spreadOver(call.e, from, call["other"]);
  return load(call.e, from, call["mask"], call["other"]);
}

Value lowerStore(Call &call) {
  if (std::optional<Place> place = placeOf(call))
    store(call.e, *place, call["value"], call["mask"]);
  else
    store(call.e, pointersOf(call), call["value"], call["mask"]);
  return None();
}

void checkAtomicType(Call &call, AtomicKind kind, ElementType type) {
  bool takesFloats = kind == AtomicKind::Add || kind == AtomicKind::Max ||
                     kind == AtomicKind::Min || kind == AtomicKind::Exchange;
  bool takesHalves = kind == AtomicKind::Add;
  if (kind == AtomicKind::Load || (byteWidth(type) >= 4 && (isInteger(type) || takesFloats)) ||
      (takesHalves && isFloat(type) && byteWidth(type) == 2))
    return;
  throw Failure(call.e.error(Diag::AtomicType)
                << "'" << call.name << "' does not apply to " << nameOf(type) << hint
                << "it takes 32- and 64-bit integers" << (takesHalves ? ", f16, bf16" : "")
                << (takesFloats ? ", f32 and f64" : ""));
}

Ordering orderingOf(Call &call, AtomicKind kind, bool isScalar) {
  if (kind == AtomicKind::Load)
    return call.has("sem") &&
                   toChoice(call.e, call["sem"], "the 'sem' of a load", {"relaxed", "acquire"}) == 0
               ? Ordering::Relaxed
               : Ordering::Acquire;
  if (!call.has("sem"))
    return isScalar ? Ordering::AcquireRelease : Ordering::Relaxed;
  return static_cast<Ordering>(
      toChoice(call.e, call["sem"], "'sem'", {"relaxed", "acquire", "release", "acq_rel"}));
}

Value lowerAtomic(Call &call, AtomicKind kind) {
  Emitter &e = call.e;
  std::optional<Place> place = placeOf(call);
  Addresses at = place ? addressesOf(e, *place) : pointersOf(call);
  ElementType type = at.pointers.type.element;
  checkAtomicType(call, kind, type);
  mlir::Value value, expected, mask = toMask(e, call["mask"]);
  if (kind != AtomicKind::Load) {
    checkWritable(e, at.pointers.permission);
    value = convert(e, call["value"], type).ir;
  }
  if (kind == AtomicKind::CompareExchange)
    expected = convert(e, call["expected"], type).ir;
  mask = e.both(at.mask, mask);
  e.broadcastTogether({&at.pointers.ir, &value, &expected, &mask});

  Ordering ordering = orderingOf(call, kind, !at.pointers.isTile());
  bool system = call.has("scope") && toChoice(e, call["scope"], "'scope'", {"gpu", "system"}) == 1;
  if (isUnsigned(type) && (kind == AtomicKind::Max || kind == AtomicKind::Min))
    kind = kind == AtomicKind::Max ? AtomicKind::UMax : AtomicKind::UMin;
  return Array{e.create<tile::AtomicOp>(e.typeOf(type, at.pointers.shape()), kind, ordering,
                                        at.pointers.ir, value, expected, mask, system),
               type};
}

template <AtomicKind kind>
Value atomic(Call &call) {
  return lowerAtomic(call, kind);
}

Value view(Call &call) {
  Emitter &e = call.e;
  const Value &pointer = call["pointer"];
  if (!pointer.isPointer() || pointer.isTile())
    throw Failure(e.error(pointer.range, Diag::ViewPointer)
                  << "'view' takes one pointer, but this is " << describe(pointer));
  SmallVector<mlir::Value> sizes, strides;
  for (const Value &size : itemsOrSelf(call["shape"]))
    sizes.push_back(toIndex(e, size, "a size"));
  if (call.has("strides")) {
    for (const Value &stride : itemsOrSelf(call["strides"]))
      e.warnOfNarrowProducts(strides.emplace_back(toIndex(e, stride, "a stride")));
    if (strides.size() != sizes.size())
      throw Failure(e.error(call["strides"].range, Diag::ViewStrides)
                    << "a view of rank " << sizes.size() << " needs as many strides, but has "
                    << strides.size());
  }
  return makeTensor(e, *pointer.get<Array>(), sizes, strides);
}

constexpr StringRef update = "where, value, mask=True, sem=None, scope=\"gpu\"";

constexpr Builtin builtins[] = {
    {"load", "where, mask=True, other=0", lowerLoad},
    {"store", "where, value, mask=True", lowerStore},
    {"atomic_add", update, atomic<AtomicKind::Add>},
    {"atomic_max", update, atomic<AtomicKind::Max>},
    {"atomic_min", update, atomic<AtomicKind::Min>},
    {"atomic_and", update, atomic<AtomicKind::And>},
    {"atomic_or", update, atomic<AtomicKind::Or>},
    {"atomic_xor", update, atomic<AtomicKind::Xor>},
    {"atomic_xchg", update, atomic<AtomicKind::Exchange>},
    {"atomic_cas", "where, expected, value, sem=None, scope=\"gpu\", mask=True",
     atomic<AtomicKind::CompareExchange>},
    {"atomic_load", "where, sem=\"acquire\", scope=\"gpu\", mask=True", atomic<AtomicKind::Load>},
    {"view", "pointer, shape, strides=None", view},
};

} // namespace

ArrayRef<Builtin> memoryBuiltins() { return builtins; }

} // namespace tric::frontend
