/* The checks on a stub's arguments. None of them touches the driver. */
#ifndef tricrt_CHECKS
#define tricrt_CHECKS

#include "driver.h"

TRIC_INLINE tric_status tricrt_check_pointer(const char *caller, const char *name, uint64_t address,
                                             uint64_t element_bytes) {
  if (!address)
    return tricrt_fail(TRIC_ERROR_ARGUMENT, caller, "'%s' is a null pointer", name);
  if (address % element_bytes)
    return tricrt_fail(TRIC_ERROR_ARGUMENT, caller, "'%s' is not aligned to its %d-byte elements",
                       name, (int)element_bytes);
  return TRIC_OK;
}

/* Checks a tensor's sizes, and gives the bytes that it takes if it is contiguous. */
TRIC_INLINE tric_status tricrt_measure(const char *caller, const char *name, uint64_t element_bytes,
                                       int rank, const uint64_t *sizes, uint64_t *bytes) {
  bool empty = false, too_large = false;
  *bytes = element_bytes;
  for (int axis = 0; axis < rank; ++axis) {
    if ((int64_t)sizes[axis] < 0)
      return tricrt_fail(TRIC_ERROR_ARGUMENT, caller, "'%s' has a negative size, %lld, on axis %d",
                         name, (long long)sizes[axis], axis);
    empty = empty || !sizes[axis];
    too_large = __builtin_mul_overflow(*bytes, sizes[axis], bytes) || too_large || *bytes >> 63;
  }
  if (too_large && !empty)
    return tricrt_fail(TRIC_ERROR_ARGUMENT, caller, "'%s' would take 2^63 bytes or more", name);
  return TRIC_OK;
}

TRIC_INLINE tric_status tricrt_check_tensor(const char *caller, const char *name, uint64_t address,
                                            uint64_t element_bytes, int rank, const uint64_t *sizes,
                                            uint64_t *bytes) {
  tricrt_TRY(tricrt_measure(caller, name, element_bytes, rank, sizes, bytes));
  return *bytes ? tricrt_check_pointer(caller, name, address, element_bytes) : TRIC_OK;
}

TRIC_INLINE tric_status tricrt_require(const char *caller, uint64_t holds, const char *message) {
  return holds ? TRIC_OK
               : tricrt_fail(TRIC_ERROR_ARGUMENT, caller, "a requirement failed: %s", message);
}

/* Gives the number of programs. */
TRIC_INLINE tric_status tricrt_check_grid(const char *caller, uint64_t x, uint64_t y, uint64_t z,
                                          uint64_t *programs) {
  const char *fault = NULL;
  *programs = x * y * z;
  if ((x | y | z) >> 63)
    fault = "has a negative size";
  else if (x && y && z && (x | y | z | x * y | *programs) >> 31)
    fault = "has more than 2^31 - 1 programs";
  return fault ? tricrt_fail(TRIC_ERROR_ARGUMENT, caller, "the grid (%lld, %lld, %lld) %s",
                             (long long)x, (long long)y, (long long)z, fault)
               : TRIC_OK;
}

#endif
