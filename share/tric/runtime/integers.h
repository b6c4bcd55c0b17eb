/* The integer operations of a launch plan. All work on 64 bits, wrap around, and never trap. */
#ifndef tricrt_INTEGERS
#define tricrt_INTEGERS

#include "interface.h"

#define tricrt_BINARY(name, result)                                                                \
  TRIC_INLINE uint64_t tricrt_##name(uint64_t a, uint64_t b) { return (uint64_t)(result); }

tricrt_BINARY(add, a + b)
tricrt_BINARY(sub, a - b)
tricrt_BINARY(mul, (a * b))
tricrt_BINARY(bit_and, (a & b))
tricrt_BINARY(bit_or, a | b)
tricrt_BINARY(bit_xor, a ^ b)
tricrt_BINARY(shl, b < 64 ? a << b : 0)
tricrt_BINARY(shr_u, b < 64 ? a >> b : 0)
tricrt_BINARY(shr_s, (int64_t)a >> (b < 64 ? b : 63))
tricrt_BINARY(equal, a == b)
tricrt_BINARY(less_u, a < b)
tricrt_BINARY(less_s, (int64_t)a < (int64_t)b)
/* Reads the low `b` bits as a signed number. */
tricrt_BINARY(sign_extend, tricrt_shr_s(tricrt_shl(a, 64 - b), 64 - b))

/* A divisor of zero counts as one. */
tricrt_BINARY(div_u, b ? a / b : a)
tricrt_BINARY(rem_u, b ? a % b : 0)
tricrt_BINARY(div_s, b == 0 ? a : b + 1 == 0 ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b))
tricrt_BINARY(rem_s, b == 0 || b + 1 == 0 ? 0 : (int64_t)a % (int64_t)b)
tricrt_BINARY(floor_div, tricrt_div_s(a, b) - (tricrt_rem_s(a, b) != 0 && (a ^ b) >> 63))
tricrt_BINARY(floor_mod, b ? a - tricrt_floor_div(a, b) * b : 0)

TRIC_INLINE uint64_t tricrt_mul_high_u(uint64_t a, uint64_t b) {
  __extension__ typedef unsigned __int128 wide;
  return (uint64_t)(((wide)a * b) >> 64);
}
TRIC_INLINE uint64_t tricrt_leading_zeros(uint64_t a) {
  return a ? (uint64_t)__builtin_clzll(a) : 64;
}
TRIC_INLINE uint64_t tricrt_popcount(uint64_t a) { return (uint64_t)__builtin_popcountll(a); }
TRIC_INLINE uint64_t tricrt_select(uint64_t a, uint64_t b, uint64_t c) { return a ? b : c; }

TRIC_INLINE uint64_t tricrt_f32_bits(float value) {
  uint32_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}
TRIC_INLINE uint64_t tricrt_f64_bits(double value) {
  uint64_t bits;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return bits;
}

#endif
