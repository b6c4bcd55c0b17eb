#include "Emitter.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tric::lowering {

static constexpr unsigned globalSpace = 1;

Emitter::Emitter(tile::KernelOp kernel, Function *function)
    : IRBuilder(
          function->getContext(), ConstantFolder(),
          IRBuilderCallbackInserter([this](Instruction *made) { uncounted.push_back(made); })),
      kernel(kernel), function(function), warps(gpu::warpsOf(kernel)) {
  SetInsertPoint(BasicBlock::Create(getContext(), "entry", function));
  CallInst *id = CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_tid_x, {});
  id->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, gpu::launchOf(kernel).getThreads())));
  thread = id;
  lane = CreateAnd(thread, warpSize - 1);
  warp = CreateLShr(thread, Log2_32(warpSize));
}

Values Emitter::get(mlir::Value value) const { return values.at(value); }

Value *Emitter::scalar(mlir::Value value) const { return values.at(value).front(); }

void Emitter::set(mlir::Value value, ValueList elements) { values[value] = Values(elements); }

Type *Emitter::typeOf(mlir::Type type) {
  mlir::Type element = mlir::getElementTypeOrSelf(type);
  if (isa<tile::PointerType>(element))
    return getPtrTy(globalSpace);
  if (element.isF16())
    return getHalfTy();
  if (element.isBF16())
    return getBFloatTy();
  if (element.isF32())
    return getFloatTy();
  if (element.isF64())
    return getDoubleTy();
  return getIntNTy(element.getIntOrFloatBitWidth());
}

Values Emitter::combine(mlir::Region &combiner, ValueList earlier, ValueList later) {
  mlir::Block &block = combiner.front();
  for (auto [argument, value] : zip(block.getArguments(), concat<Value *const>(earlier, later)))
    set(argument, value);
  emitBlock(block);
  return map_to_vector<8>(block.getTerminator()->getOperands(),
                          [&](mlir::Value value) { return scalar(value); });
}

void Emitter::ifThen(Value *condition, function_ref<void()> body) {
  if (auto *known = dyn_cast<ConstantInt>(condition))
    return known->isOne() ? body() : void();
  BasicBlock *then = BasicBlock::Create(Context, "then", function);
  BasicBlock *after = BasicBlock::Create(Context, "after", function);
  CreateCondBr(condition, then, after);
  SetInsertPoint(then);
  body();
  CreateBr(after);
  after->moveAfter(GetInsertBlock());
  SetInsertPoint(after);
}

Values Emitter::repeat(int64_t count, ValueList initial,
                       function_ref<Values(Value *, ValueList)> body) {
  if (count == 1)
    return body(i32(0), initial);
  BasicBlock *before = GetInsertBlock(), *top = BasicBlock::Create(Context, "repeat", function);
  CreateBr(top);
  SetInsertPoint(top);
  auto carry = [&](Value *first) -> Value * {
    PHINode *phi = CreatePHI(first->getType(), 2);
    phi->addIncoming(first, before);
    return phi;
  };
  Value *trip = carry(i32(0));
  Values carried = map_to_vector<8>(initial, carry);
  Values next = body(trip, carried);
  Value *nextTrip = CreateNSWAdd(trip, i32(1));
  cast<PHINode>(trip)->addIncoming(nextTrip, GetInsertBlock());
  for (auto [phi, value] : zip_equal(carried, next))
    cast<PHINode>(phi)->addIncoming(value, GetInsertBlock());
  BasicBlock *after = BasicBlock::Create(Context, "repeated", function);
  CreateCondBr(CreateICmpSLT(nextTrip, i32(count)), top, after);
  SetInsertPoint(after);
  return next;
}

AllocaInst *Emitter::variable(Value *initial) {
  BasicBlock &entry = function->getEntryBlock();
  AllocaInst *place = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(initial->getType());
  CreateStore(initial, place);
  return place;
}

static bool isConstant(Value *value, uint64_t number) {
  auto *known = dyn_cast<ConstantInt>(value);
  return known && known->equalsInt(number);
}

Value *Emitter::plus(Value *value, int64_t number) {
  return plus(value, ConstantInt::getSigned(value->getType(), number, /*ImplicitTrunc=*/true));
}

Value *Emitter::plus(Value *left, Value *right) {
  return isConstant(left, 0) ? right : isConstant(right, 0) ? left : CreateAdd(left, right);
}

Value *Emitter::times(Value *value, int64_t number) {
  Value *factor = ConstantInt::getSigned(value->getType(), number, /*ImplicitTrunc=*/true);
  return number == 0 ? factor : number == 1 ? value : CreateMul(value, factor);
}

Value *Emitter::both(Value *left, Value *right) {
  if (isConstant(left, 1) || isConstant(right, 0))
    return right;
  return isConstant(right, 1) || isConstant(left, 0) ? left : CreateAnd(left, right);
}

Value *Emitter::offsetOf(ValueList coordinates, Shape strides) {
  Value *sum = i32(0);
  for (auto [coordinate, stride] : zip_equal(coordinates, strides))
    sum = plus(sum, times(coordinate, stride));
  return sum;
}

Value *Emitter::digitValue(const PlacedDigit &digit) {
  assert(digit.level != Level::Register && "a register's digits are known at compile time");
  return CreateURem(CreateUDiv(digit.level == Level::Lane ? lane : warp, i32(digit.weight)),
                    i32(digit.size));
}

Value *Emitter::numberFrom(ArrayRef<PlacedDigit> digits) {
  Value *number = i32(0);
  for (const PlacedDigit &digit : reverse(digits))
    number = plus(times(number, digit.size), digitValue(digit));
  return number;
}

Values Emitter::threadCoordinates(const Layout &layout) {
  Values at(layout.rank(), i32(0));
  for (const PlacedDigit &digit : layout.placedDigits())
    if (digit.level != Level::Register && !digit.isReplica())
      at[digit.axis] = plus(at[digit.axis], times(digitValue(digit), digit.stride));
  return at;
}

Value *Emitter::isOwner(const Layout &layout) {
  if (layout.rank() == 0)
    return CreateIsNull(thread);
  Value *first = getTrue();
  for (const PlacedDigit &digit : layout.digitsOf(Digit::noAxis))
    first = both(first, CreateIsNull(digitValue(digit)));
  return first;
}

Values Emitter::insideMask(const Layout &layout, Shape shape) {
  Values mask(layout.registers(), getTrue());
  for (auto [axis, size] : enumerate(shape)) {
    if (layout.extent(axis) == size)
      continue;
    Value *own = threadCoordinates(layout)[axis];
    int64_t reach = layout.threadReach(axis);
    for (auto [number, inside] : enumerate(mask)) {
      int64_t room = size - layout.ofRegister(number)[axis];
      if (room <= reach)
        inside = both(inside, room <= 0 ? getFalse() : CreateICmpULT(own, i32(room)));
    }
  }
  return mask;
}

Value *Emitter::uniformWarp() {
  if (!warpFromShuffle) {
    InsertPointGuard guard(*this);
    SetInsertPoint(cast<Instruction>(warp)->getParent(),
                   std::next(cast<Instruction>(warp)->getIterator()));
    warpFromShuffle = shuffle(Shuffle::Index, warp, i32(0));
  }
  return warpFromShuffle;
}

static const char *constraintFor(Type *type) {
  if (type->isIntegerTy(1))
    return "b";
  if (type->isFloatTy())
    return "f";
  if (type->isDoubleTy())
    return "d";
  int64_t bytes = byteWidthOf(type);
  return bytes == 8 ? "l" : bytes == 4 ? "r" : "h";
}

Values Emitter::ptx(const Twine &text, ArrayRef<Type *> results, ValueList arguments,
                    Effects effects, size_t tied) {
  // Tied operands go last, so that they do not shift the numbers of the others.
  Values operands(arguments.drop_front(tied));
  SmallVector<std::string> constraints;
  // The text may write a result before it has read every argument. Without the `&`, LLVM lets them
  // share a register, as an accumulator and an operand that both start as zero would.
  for (Type *type : results)
    constraints.push_back(std::string("=&") + constraintFor(type));
  for (Value *operand : operands)
    constraints.push_back(constraintFor(operand->getType()));
  for (size_t i = 0; i < tied; ++i) {
    operands.push_back(arguments[i]);
    constraints.push_back(std::to_string(i));
  }
  if (effects != Effects::None)
    constraints.push_back("~{memory}");

  Type *result = results.empty()       ? getVoidTy()
                 : results.size() == 1 ? results[0]
                                       : StructType::get(Context, results);
  auto *type = FunctionType::get(
      result, map_to_vector(operands, [](Value *v) { return v->getType(); }), false);
  CallInst *call = CreateCall(
      InlineAsm::get(type, text.str(), join(constraints, ","), effects != Effects::None), operands);
  call->setDoesNotThrow();
  if (effects == Effects::None) {
    call->setDoesNotAccessMemory();
    call->addFnAttr(Attribute::WillReturn);
  }
  if (effects == Effects::Convergent)
    call->setConvergent();

  Values parts;
  for (unsigned i = 0; i < results.size(); ++i)
    parts.push_back(results.size() == 1 ? call : CreateExtractValue(call, i));
  return parts;
}

void Emitter::barrier() {
  if (warps == 1)
    return ptx("bar.warp.sync -1;", {}, Effects::Convergent);
  if (gpu::launchOf(kernel).getThreads() == warps * warpSize)
    return ptx("bar.sync " + Twine(BlockBarrier) + ";", {}, Effects::Convergent);
  ptx("bar.sync " + Twine(inProducer ? ProducerBarrier : ConsumerBarrier) + ", " +
          Twine(warps * warpSize) + ";",
      {}, Effects::Convergent);
}

Value *Emitter::shuffle(Shuffle mode, Value *value, Value *operand) {
  static constexpr Intrinsic::ID intrinsics[] = {
      Intrinsic::nvvm_shfl_sync_idx_i32, Intrinsic::nvvm_shfl_sync_up_i32,
      Intrinsic::nvvm_shfl_sync_down_i32, Intrinsic::nvvm_shfl_sync_bfly_i32};
  auto exchange = [&](Value *word) -> Value * {
    return CreateIntrinsic(intrinsics[size_t(mode)],
                           {i32(-1), word, operand, i32(mode == Shuffle::Up ? 0 : warpSize - 1)});
  };
  Value *bits = pack(value).front();
  Type *type = bits->getType();
  Value *moved = CreateZExtOrTrunc(exchange(CreateZExtOrTrunc(bits, getInt32Ty())), type);
  if (type->isIntegerTy(64))
    moved = CreateOr(
        moved,
        CreateShl(CreateZExt(exchange(CreateTrunc(CreateLShr(bits, 32), getInt32Ty())), type), 32));
  return unpack(moved, value->getType()).front();
}

int64_t byteWidthOf(Type *element) {
  return element->isPointerTy() ? 8 : (int64_t(element->getPrimitiveSizeInBits()) + 7) / 8;
}

std::string operandList(int64_t first, int64_t count) {
  std::string text = "{";
  for (int64_t i = 0; i < count; ++i)
    text += (i ? ", $" : "$") + std::to_string(first + i);
  return text + "}";
}

const char *tensorCoreType(mlir::Type element, bool isUnsigned) {
  if (element.isInteger())
    return isUnsigned ? "u8" : "s8";
  if (element.isFloat(8))
    return isa<mlir::Float8E5M2Type>(element) ? "e5m2" : "e4m3";
  return element.isF16() ? "f16" : element.isBF16() ? "bf16" : element.isF32() ? "tf32" : "f64";
}

} // namespace tric::lowering
