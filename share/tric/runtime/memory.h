/* GPU memory, for programs with no CUDA code of their own. All but tric_synchronize work in the
   current context. A copy follows the work on the null stream, and has ended when it returns. */
#ifndef TRIC_MEMORY_1
#define TRIC_MEMORY_1

#include "driver.h"

TRIC_INLINE tric_status tric_malloc(void **device, size_t bytes) {
  void *context;
  unsigned long long address = 0;
  if (!device)
    return tricrt_fail(TRIC_ERROR_ARGUMENT, "tric_malloc", "the place for the pointer is null");
  *device = NULL;
  tricrt_TRY(tricrt_context_of("tric_malloc", NULL, &context));
  if (bytes)
    tricrt_TRY(tricrt_check("tric_malloc", "allocate", tricrt_driver.allocate(&address, bytes)));
  *device = (void *)(uintptr_t)address;
  return TRIC_OK;
}

TRIC_INLINE tric_status tric_free(void *device) {
  void *context;
  if (!device)
    return TRIC_OK;
  tricrt_TRY(tricrt_context_of("tric_free", NULL, &context));
  return tricrt_check("tric_free", "free", tricrt_driver.release((uintptr_t)device));
}

TRIC_INLINE tric_status tric_upload(void *device, const void *host, size_t bytes) {
  void *context;
  if (!bytes)
    return TRIC_OK;
  if (!device || !host)
    return tricrt_fail(TRIC_ERROR_ARGUMENT, "tric_upload", "a pointer is null");
  tricrt_TRY(tricrt_context_of("tric_upload", NULL, &context));
  tricrt_TRY(tricrt_check("tric_upload", "copy",
                          tricrt_driver.upload((uintptr_t)device, host, bytes)));
  /* The driver may return as soon as it has staged the bytes. */
  return tricrt_check("tric_upload", "copy", tricrt_driver.synchronize(NULL));
}

TRIC_INLINE tric_status tric_download(void *host, const void *device, size_t bytes) {
  void *context;
  if (!bytes)
    return TRIC_OK;
  if (!device || !host)
    return tricrt_fail(TRIC_ERROR_ARGUMENT, "tric_download", "a pointer is null");
  tricrt_TRY(tricrt_context_of("tric_download", NULL, &context));
  return tricrt_check("tric_download", "copy",
                      tricrt_driver.download(host, (uintptr_t)device, bytes));
}

TRIC_INLINE tric_status tric_synchronize(tric_stream stream) {
  void *context;
  tricrt_TRY(tricrt_context_of("tric_synchronize", stream, &context));
  return tricrt_check("tric_synchronize", "finish the stream's work",
                      tricrt_driver.synchronize(stream));
}

#endif
