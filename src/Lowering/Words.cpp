// The emitter's loads and stores: elements packed into machine words, under a predicate.

#include "Emitter.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace tric::lowering {

static constexpr unsigned sharedSpace = 3;

Value *Emitter::sharedAddress(int64_t offset) {
  Type *bytes = ArrayType::get(getInt8Ty(), 0);
  Constant *base = module().getOrInsertGlobal("tric_shared", bytes, [&] {
    auto *global =
        new GlobalVariable(module(), bytes, false, GlobalValue::ExternalLinkage, nullptr,
                           "tric_shared", nullptr, GlobalValue::NotThreadLocal, sharedSpace);
    global->setAlignment(Align(panelAlignment));
    return global;
  });
  // An instruction, because the back end would spell a constant expression out at each use.
  return plus(Insert(new PtrToIntInst(base, getInt32Ty())), offset);
}

Value *Emitter::sharedAddress(mlir::Operation *op) {
  return sharedAddress(op->getAttrOfType<mlir::IntegerAttr>(gpu::offsetAttrName).getInt());
}

Values Emitter::pack(ValueList elements) {
  Values stored(elements);
  for (Value *&element : stored) {
    if (element->getType()->isPointerTy())
      element = CreatePtrToInt(element, getInt64Ty());
    else if (element->getType()->isIntegerTy(1))
      element = CreateZExt(element, getInt8Ty());
  }
  Type *type = stored[0]->getType();
  int64_t bytes = byteWidthOf(type), perWord = std::clamp<int64_t>(4 / bytes, 1, stored.size());
  Values words;
  for (size_t first = 0; first < stored.size(); first += perWord) {
    Value *word = stored[first];
    if (perWord > 1) {
      word = PoisonValue::get(FixedVectorType::get(type, perWord));
      for (int64_t i = 0; i < perWord; ++i)
        word = CreateInsertElement(word, stored[first + i], i);
    }
    words.push_back(CreateBitCast(word, getIntNTy(8 * bytes * perWord)));
  }
  return words;
}

Values Emitter::unpack(ValueList words, Type *element) {
  Type *stored = element->isPointerTy()    ? getInt64Ty()
                 : element->isIntegerTy(1) ? getInt8Ty()
                                           : element;
  int64_t perWord = byteWidthOf(words[0]->getType()) / byteWidthOf(element);
  Values elements;
  for (Value *word : words) {
    Value *parts =
        CreateBitCast(word, perWord > 1 ? FixedVectorType::get(stored, perWord) : stored);
    for (int64_t i = 0; i < perWord; ++i) {
      Value *part = perWord > 1 ? CreateExtractElement(parts, i) : parts;
      elements.push_back(stored == element        ? part
                         : element->isPointerTy() ? CreateIntToPtr(part, element)
                                                  : CreateIsNotNull(part));
    }
  }
  return elements;
}

static bool isAlways(Value *predicate, bool truth) {
  auto *known = dyn_cast_or_null<ConstantInt>(predicate);
  return predicate ? known && known->isOne() == truth : truth;
}

/// The part of an instruction's name after `ld` or `st`.
static std::string describeAccess(Value *address, ValueList words) {
  std::string text = address->getType()->isPointerTy() ? ".global" : ".shared";
  if (words.size() > 1)
    text += ".v" + std::to_string(words.size());
  return text + ".b" + std::to_string(words[0]->getType()->getIntegerBitWidth());
}

/// PTX has no 8-bit registers.
static Value *inRegister(Emitter &e, Value *word) {
  return word->getType()->isIntegerTy(8) ? e.CreateZExt(word, e.getInt16Ty()) : word;
}

static Value *asPointer(Emitter &e, Value *address) {
  return address->getType()->isPointerTy() ? address
                                           : e.CreateIntToPtr(address, e.getPtrTy(sharedSpace));
}

Values Emitter::load(Value *address, Type *element, int64_t count, Value *predicate,
                     ValueList other) {
  Values fallback = other.empty() ? Values(count, Constant::getNullValue(element)) : Values(other);
  if (isAlways(predicate, false))
    return fallback;
  Values words = pack(fallback);
  Type *word = words[0]->getType();
  size_t n = words.size();
  if (isAlways(predicate, true)) {
    Value *all = CreateAlignedLoad(n > 1 ? FixedVectorType::get(word, n) : word,
                                   asPointer(*this, address), Align(count * byteWidthOf(element)));
    for (auto [i, part] : enumerate(words))
      part = n > 1 ? CreateExtractElement(all, i) : all;
    return unpack(words, element);
  }

  Values arguments = map_to_vector<8>(words, [&](Value *part) { return inRegister(*this, part); });
  SmallVector<Type *> results(n, arguments[0]->getType());
  arguments.append({predicate, address});
  words = ptx("@$" + Twine(n) + " ld" + describeAccess(address, words) + " " +
                  (n > 1 ? operandList(0, n) : "$0") + ", [$" + Twine(n + 1) + "];",
              results, arguments, Effects::Memory, n);
  for (Value *&part : words)
    part = CreateTrunc(part, word);
  return unpack(words, element);
}

void Emitter::store(Value *address, ValueList elements, Value *predicate) {
  if (isAlways(predicate, false))
    return;
  Values words = pack(elements);
  size_t n = words.size();
  if (isAlways(predicate, true)) {
    Value *all = words[0];
    if (n > 1) {
      all = PoisonValue::get(FixedVectorType::get(all->getType(), n));
      for (auto [i, word] : enumerate(words))
        all = CreateInsertElement(all, word, i);
    }
    CreateAlignedStore(all, asPointer(*this, address), Align(n * byteWidthOf(words[0]->getType())));
    return;
  }

  Values arguments{predicate, address};
  for (Value *word : words)
    arguments.push_back(inRegister(*this, word));
  ptx("@$0 st" + describeAccess(address, words) + " [$1], " + (n > 1 ? operandList(2, n) : "$2") +
          ";",
      arguments);
}

} // namespace tric::lowering
