/* What every tric header declares. Headers of different versions share this part, so it is frozen. */
#ifndef TRIC_INTERFACE_1
#define TRIC_INTERFACE_1

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
extern "C" {
#endif

typedef enum tric_status {
  TRIC_OK = 0,
  TRIC_ERROR_ARGUMENT = 1,     /* A bad size, pointer or grid, or a failed `require`. */
  TRIC_ERROR_NO_DRIVER = 2,    /* No usable CUDA driver, or no GPU. */
  TRIC_ERROR_ARCHITECTURE = 3, /* The header has no code for this GPU. */
  TRIC_ERROR_DRIVER = 4        /* A call into the driver failed. */
} tric_status;

/* The same type as cudaStream_t and CUstream. */
typedef struct CUstream_st *tric_stream;

typedef struct tric_f16 {
  uint16_t bits;
} tric_f16;
typedef struct tric_bf16 {
  uint16_t bits;
} tric_bf16;
typedef struct tric_f8e4m3 {
  uint8_t bits;
} tric_f8e4m3;
typedef struct tric_f8e5m2 {
  uint8_t bits;
} tric_f8e5m2;

#define TRIC_INLINE static inline __attribute__((unused))

/* Weak, so that all translation units share one. */
extern __thread char tric_error_text[1024];
__attribute__((weak, visibility("default"))) __thread char tric_error_text[1024];

/* The message of the calling thread's last failed call. */
TRIC_INLINE const char *tric_last_error(void) { return tric_error_text; }

#ifdef __cplusplus
}
#endif
#endif
