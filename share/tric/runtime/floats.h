/* The float operations of a launch plan, on the bits of doubles. A narrower float is widened first
   and its result narrowed, which rounds + - * / and sqrt correctly. */
#ifndef tricrt_FLOATS
#define tricrt_FLOATS

#include "integers.h"

#include <dlfcn.h>

#define tricrt_SIGN (UINT64_C(1) << 63)
#define tricrt_INFINITY (UINT64_C(0x7FF) << 52)
#define tricrt_NAN (UINT64_C(0xFFF) << 51)

/* The volatile keeps the caller's compiler from fusing or reordering, whatever its flags. */
TRIC_INLINE double tricrt_f64(uint64_t bits) {
  double value;
  __builtin_memcpy(&value, &bits, sizeof value);
  volatile double opaque = value;
  return opaque;
}

TRIC_INLINE uint64_t tricrt_is_nan(uint64_t a) { return (a & ~tricrt_SIGN) > tricrt_INFINITY; }
tricrt_BINARY(unordered, tricrt_is_nan(a) | tricrt_is_nan(b))
tricrt_BINARY(fadd, tricrt_f64_bits(tricrt_f64(a) + tricrt_f64(b)))
tricrt_BINARY(fsub, tricrt_f64_bits(tricrt_f64(a) - tricrt_f64(b)))
tricrt_BINARY(fmul, tricrt_f64_bits(tricrt_f64(a) * tricrt_f64(b)))
tricrt_BINARY(fdiv, tricrt_f64_bits(tricrt_f64(a) / tricrt_f64(b)))
tricrt_BINARY(fless, !tricrt_unordered(a, b) && tricrt_f64(a) < tricrt_f64(b))
tricrt_BINARY(fequal, !tricrt_unordered(a, b) && (a == b || (a | b) == tricrt_SIGN))
/* NaN wins, and -0 is less than 0. */
tricrt_BINARY(fmax, tricrt_unordered(a, b) ? tricrt_NAN
                    : tricrt_fequal(a, b)  ? a & b
                    : tricrt_fless(a, b)   ? b
                                           : a)
tricrt_BINARY(fmin, tricrt_fmax(a ^ tricrt_SIGN, b ^ tricrt_SIGN) ^ tricrt_SIGN)

/* A format is its numbers of exponent and fraction bits. Only f8e4m3 has no infinity. */
TRIC_INLINE uint64_t tricrt_largest(uint64_t exponent_bits, uint64_t fraction_bits) {
  return exponent_bits == 4 ? 0x7E : (((UINT64_C(1) << exponent_bits) - 1) << fraction_bits) - 1;
}

TRIC_INLINE uint64_t tricrt_widen(uint64_t a, uint64_t exponent_bits, uint64_t fraction_bits) {
  uint64_t width = exponent_bits + fraction_bits, one = UINT64_C(1) << fraction_bits;
  uint64_t sign = (a >> width) << 63, magnitude = a & ((UINT64_C(1) << width) - 1);
  uint64_t largest = tricrt_largest(exponent_bits, fraction_bits);
  if (magnitude > largest)
    return sign | (exponent_bits != 4 && magnitude == largest + 1 ? tricrt_INFINITY : tricrt_NAN);
  uint64_t exponent = magnitude >> fraction_bits, bias = (UINT64_C(1) << (exponent_bits - 1)) - 1;
  uint64_t digits = exponent ? one + (magnitude & (one - 1)) : magnitude;
  double unit = tricrt_f64((1023 + (exponent ? exponent : 1) - bias - fraction_bits) << 52);
  return sign | tricrt_f64_bits((double)digits * unit);
}

/* Rounds to nearest even. Overflow gives infinity, but the 8-bit formats clamp. */
TRIC_INLINE uint64_t tricrt_narrow(uint64_t a, uint64_t exponent_bits, uint64_t fraction_bits) {
  uint64_t width = exponent_bits + fraction_bits, sign = (a >> 63) << width;
  if (tricrt_is_nan(a))
    return (UINT64_C(1) << width) - 1;
  uint64_t exponent = (a >> 52) & 0x7FF, least = 1025 - (UINT64_C(1) << (exponent_bits - 1));
  uint64_t digits = (a & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52;
  uint64_t dropped = 52 - fraction_bits + (exponent < least ? least - exponent : 0);
  if (dropped > 53)
    return sign;
  uint64_t half = UINT64_C(1) << (dropped - 1);
  uint64_t magnitude = (digits + half - 1 + ((digits >> dropped) & 1)) >> dropped;
  magnitude += exponent > least ? (exponent - least) << fraction_bits : 0;
  uint64_t limit = tricrt_largest(exponent_bits, fraction_bits) + (width > 7);
  return sign | (magnitude < limit ? magnitude : limit);
}

/* With `narrowed`, the bits that a double cannot hold stick to the last one that it can, so that
   `narrow` is then the only rounding. */
TRIC_INLINE uint64_t tricrt_from_integer(uint64_t a, uint64_t is_signed, uint64_t narrowed) {
  uint64_t sign = is_signed ? a & tricrt_SIGN : 0, magnitude = sign ? 0 - a : a;
  if (narrowed && magnitude >> 53 && magnitude & 0x7FF)
    magnitude = (magnitude & ~UINT64_C(0x7FF)) | 0x800;
  return sign | tricrt_f64_bits((double)magnitude);
}

/* Truncates and clamps. NaN gives 0. */
TRIC_INLINE uint64_t tricrt_to_integer(uint64_t a, uint64_t is_signed, uint64_t bits) {
  uint64_t negative = a >> 63, most = UINT64_MAX >> (64 - bits + is_signed);
  if (tricrt_is_nan(a) || (negative && !is_signed))
    return 0;
  double size = tricrt_f64(a & ~tricrt_SIGN);
  uint64_t magnitude = size < 18446744073709551616.0 ? (uint64_t)size : UINT64_MAX;
  if (magnitude > most + negative)
    magnitude = most + negative;
  return negative ? 0 - magnitude : magnitude;
}

/* The math library is opened at first use, so that callers need not link it. */
TRIC_INLINE bool tricrt_find_math(void **cache, const char *name, void *function) {
  void *found = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
  if (!found) {
    void *library = dlopen("libm.so.6", RTLD_NOW);
    found = library ? dlsym(library, name) : library;
    __atomic_store_n(cache, found, __ATOMIC_RELEASE);
  }
  __builtin_memcpy(function, &found, sizeof found);
  return found;
}

#define tricrt_MATH(name, parameters, types, arguments)                                            \
  TRIC_INLINE uint64_t name parameters {                                                           \
    static void *cache;                                                                            \
    types;                                                                                         \
    if (!tricrt_find_math(&cache, &#name[sizeof "tricrt_" - 1], &function))                        \
      return tricrt_NAN;                                                                           \
    return tricrt_f64_bits((double)function arguments);                                            \
  }
#define tricrt_MATH1(name)                                                                         \
  tricrt_MATH(tricrt_##name, (uint64_t a), double (*function)(double), (tricrt_f64(a)))
#define tricrt_MATH2(name)                                                                         \
  tricrt_MATH(tricrt_##name, (uint64_t a, uint64_t b), double (*function)(double, double),         \
              (tricrt_f64(a), tricrt_f64(b)))
#define tricrt_MATH3(name, type)                                                                   \
  tricrt_MATH(tricrt_##name, (uint64_t a, uint64_t b, uint64_t c),                                 \
              type (*function)(type, type, type),                                                  \
              ((type)tricrt_f64(a), (type)tricrt_f64(b), (type)tricrt_f64(c)))

tricrt_MATH1(exp) tricrt_MATH1(exp2) tricrt_MATH1(expm1) tricrt_MATH1(log) tricrt_MATH1(log2)
tricrt_MATH1(log1p) tricrt_MATH1(sqrt) tricrt_MATH1(sin) tricrt_MATH1(cos) tricrt_MATH1(tan)
tricrt_MATH1(asin) tricrt_MATH1(acos) tricrt_MATH1(atan) tricrt_MATH1(tanh) tricrt_MATH1(erf)
tricrt_MATH1(floor) tricrt_MATH1(ceil) tricrt_MATH1(nearbyint) tricrt_MATH1(trunc)
tricrt_MATH2(atan2) tricrt_MATH2(pow) tricrt_MATH2(fmod)
tricrt_MATH3(fma, double) tricrt_MATH3(fmaf, float)

#endif
