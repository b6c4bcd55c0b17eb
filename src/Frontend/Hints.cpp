#include "Hints.h"

#include "Builtins/Builtins.h"

#include "llvm/ADT/StringExtras.h"

namespace tric::frontend {
namespace {

struct Habit {
  /// Separated by spaces.
  StringRef names;
  StringRef advice;
};

constexpr Habit nameHabits[] = {
    {"float32 single", "write 'f32'"},
    {"float", "write 'f32' for the type, and 'inf' or 'nan' for those numbers"},
    {"float16 half fp16", "write 'f16'"},
    {"bfloat16", "write 'bf16'"},
    {"float64 double", "write 'f64'"},
    {"float8e4nv float8_e4m3fn", "write 'f8e4m3'"},
    {"float8e5 float8_e5m2", "write 'f8e5m2'"},
    {"int1", "write 'bool'"},
    {"int8", "write 'i8'"},
    {"int16", "write 'i16'"},
    {"int32", "write 'i32'"},
    {"int64 long", "write 'i64' or 'int'"},
    {"uint8", "write 'u8'"},
    {"uint16", "write 'u16'"},
    {"uint32", "write 'u32'"},
    {"uint64", "write 'u64'"},
    {"true", "write 'True'"},
    {"false", "write 'False'"},
    {"INFINITY infinity Inf", "write 'inf'"},
    {"e", "for Euler's number, write exp(1)"},
    {"constexpr",
     "compile-time values go in brackets after the kernel's name: kernel k[BLOCK=128](...)"},
    {"pointer_type", "write '*f32' for a pointer type"},
    {"threadIdx blockDim", "a kernel has no threads; arange(BLOCK) gives a tile of indices"},
    {"blockIdx", "write program_id(0)"},
    {"gridDim", "write num_programs(0)"},
    {"debug_barrier __syncthreads", "no barrier is needed: a program sees its own writes in order"},
    {"make_block_ptr advance make_tensor_descriptor",
     "slice a tensor, as in X[m:m + BM, k:k + BK]; view(p, shape, strides) makes one of a pointer"},
    {"max_contiguous max_constancy", "no such hint is needed: the compiler works it out"},
    {"cast astype type", "write x.to(T)"},
    {"trans transpose t", "write x.T, or permute(x, axes)"},
    {"expand_dims unsqueeze", "write x[:, None] or x[None, :]"},
    {"squeeze", "write x[0], or reshape(x, shape)"},
    {"ravel flatten", "write reshape(x, [-1])"},
    {"cat concatenate", "write concat([a, b], axis)"},
    {"join interleave", "write stack([a, b], axis=-1)"},
    {"split", "write x[..., 0] and x[..., 1]"},
    {"gather take", "write take_along_axis(x, indices, axis), or x[indices]"},
    {"broadcast expand", "write broadcast_to(x, shape)"},
    {"ones ones_like full_like", "write full(shape, value, T)"},
    {"associative_scan", "write scan(x, axis, combine)"},
    {"xor_sum", "write reduce(x, axis, combine), with a helper that returns a ^ b"},
    {"mean", "write sum(x, axis) / n"},
    {"softmax", "write e = exp(x - max(x)), then e / sum(e)"},
    {"relu", "write maximum(x, 0)"},
    {"clip", "write clamp(x, lo, hi)"},
    {"fabs", "write abs(x)"},
    {"fmax", "write maximum(a, b)"},
    {"fmin", "write minimum(a, b)"},
    {"matmul mm", "write a @ b"},
    {"div_rn fdiv", "write a / b, which is correctly rounded, or fast_div(a, b)"},
    {"sqrt_rn", "write sqrt(x), which is correctly rounded"},
    {"rint", "write round(x)"},
    {"device_print printf", "write print(args...)"},
    {"device_assert", "write: assert cond, \"text\""},
    {"inline_asm_elementwise", "write asm(\"ptx\", \"constraints\", T, args...)"},
    {"randint4x", "write randint4(seed, offset)"},
    {"size numel", "use .shape"},
    {"ndim", "write len(x.shape)"},
    {"stride strides", "index the tensor, which knows its strides"},
    {"element_ty", "make the type a compile-time value: kernel k[T=f16](p: *T)"},
    {"append extend", "values are never changed in place; write items += [item]"},
};

/// (the habit, tric's keyword)
constexpr std::pair<StringRef, StringRef> keywordHabits[] = {{"dim", "axis"},
                                                             {"dims", "axes"},
                                                             {"keepdim", "keepdims"},
                                                             {"keep_dims", "keepdims"},
                                                             {"dtype", "T"},
                                                             {"input_precision", "precision"},
                                                             {"allow_tf32", "precision"},
                                                             {"combine_fn", "combine"},
                                                             {"val", "value"},
                                                             {"pointer", "where"},
                                                             {"num_warps", "warps"},
                                                             {"num_stages", "stages"},
                                                             {"num_ctas", "cluster"},
                                                             {"fill_value", "value"}};

bool suggestHabit(Diagnostic &error, StringRef name) {
  for (const Habit &habit : nameHabits)
    if (llvm::is_contained(llvm::split(habit.names, ' '), name)) {
      error << hint << habit.advice;
      return true;
    }
  return false;
}

std::vector<StringRef> builtinNames() {
  std::vector<StringRef> names = {"inf", "nan", "pi", "target", "int"};
  llvm::append_range(names, llvm::make_first_range(allBuiltins()));
  for (int type = 0; type <= static_cast<int>(ElementType::F64); ++type)
    names.push_back(nameOf(static_cast<ElementType>(type)));
  return names;
}

} // namespace

bool suggestNearest(Diagnostic &error, StringRef name, ArrayRef<StringRef> candidates) {
  constexpr size_t longest = 64;
  StringRef best;
  // Twice the number of edits, and one more for a change of case.
  unsigned least = 2 * (name.size() / 3) + 2;
  for (StringRef candidate : name.size() <= longest ? candidates : ArrayRef<StringRef>()) {
    unsigned cost = 2 * name.edit_distance_insensitive(candidate, true, longest) + 1;
    if (cost == 5 && std::ranges::is_permutation(name, candidate))
      cost = 3;
    if (cost < least && candidate != name) {
      least = cost;
      best = candidate;
    }
  }
  if (!best.empty())
    error << hint << "did you mean '" << best << "'?";
  return !best.empty();
}

void suggestName(Diagnostic &error, StringRef name, std::vector<StringRef> declared) {
  // These are as likely to be variables that were never assigned.
  static constexpr StringRef common[] = {"e",       "t",    "size",  "stride",
                                         "strides", "mean", "split", "type"};
  if (!llvm::is_contained(common, name) && suggestHabit(error, name))
    return;
  llvm::append_range(declared, builtinNames());
  suggestNearest(error, name, declared);
}

void suggestKeyword(Diagnostic &error, StringRef keyword, ArrayRef<StringRef> parameters) {
  for (auto [habit, ours] : keywordHabits)
    if (keyword == habit && llvm::is_contained(parameters, ours)) {
      error << hint << "did you mean '" << ours << "'?";
      return;
    }
  suggestNearest(error, keyword, parameters);
}

bool isForeignModule(StringRef name) {
  return llvm::is_contained<StringRef>(
      {"tl", "triton", "math", "np", "numpy", "torch", "libdevice"}, name);
}

void failForeign(Emitter &e, const ast::Attribute &attribute) {
  StringRef name = attribute.name.text;
  Diagnostic error = e.error(attribute.range, Diag::ForeignName);
  error << "unknown name '" << attribute.range.text() << "'";
  if (llvm::is_contained(builtinNames(), name))
    error << hint << "the built-ins have no prefix: write '" << name << "'";
  else if (!suggestHabit(error, name) && !suggestNearest(error, name, builtinNames()))
    error << hint << "docs/from-triton.md gives tric's spelling for each of Triton's functions";
  throw Failure();
}

void failNoAttribute(Emitter &e, const Value &base, const ast::Identifier &name) {
  Diagnostic error = e.error(name.range, Diag::NoAttribute);
  bool isMethod = allBuiltins().contains(name.text) || findConversionMethod(name.text);
  error << describe(base) << " has no attribute '" << name.text << "'";
  if (base.is<TargetInfo>()) {
    error << hint << "it has 'arch' and 'shared_memory'";
  } else if (base.is<Tensor>() && (name.text == "at" || name.text == "reshape")) {
    error << hint << "write X.at[lo:hi] or X.reshape(shape)";
  } else if (base.is<Tensor>() && (isMethod || name.text == "T")) {
    error << hint << "index the tensor first, to read a tile of it";
  } else if (base.isNumeric() && isMethod) {
    error << hint << "it is a method: write ." << name.text << "(...)";
  } else if (base.isNumeric() && name.text == "T") {
    error << hint << "'.T' swaps the last two axes; x[:, None] makes a column";
  } else if (base.isNumeric() && name.text == "at") {
    error << hint << "only a tensor has '.at'; a part of a tile is assigned with x[i] = value";
  } else if (!suggestHabit(error, name.text) && (base.isNumeric() || base.is<Tensor>())) {
    std::vector<StringRef> candidates = {"shape", "dtype", "T", "to", "bitcast", "at"};
    llvm::append_range(candidates, llvm::make_first_range(allBuiltins()));
    if (!suggestNearest(error, name.text, candidates) && name.text.starts_with("transpos"))
      suggestHabit(error, "transpose");
  }
  throw Failure();
}

} // namespace tric::frontend
