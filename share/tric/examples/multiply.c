/* Multiplies two matrices on the GPU, and checks the product. */

#include "kernels.h"

enum { M = 200, N = 264, K = 136 };

static tric_f16 a[M][K], b[K][N], c[M][N];

/* Small whole numbers, so that every sum is exact in 16 bits. */
static int a_at(int m, int k) { return (m * 5 + k * k) % 7 - 3; }
static int b_at(int k, int n) { return (k * n + n / 3) % 5 - 2; }

/* The f16 that holds a whole number of less than 2048 in size. */
static tric_f16 to_f16(int number) {
  tric_f16 result = {0};
  int digits = number < 0 ? -number : number, exponent = 25;
  if (number == 0)
    return result;
  for (; digits < 1024; digits *= 2)
    --exponent;
  result.bits = (uint16_t)((number < 0) << 15 | exponent << 10 | (digits - 1024));
  return result;
}

/* Stops at the first call that fails. */
static bool multiply_on_gpu(void) {
  void *gpu_a = NULL, *gpu_b = NULL, *gpu_c = NULL;
  bool worked =
      tric_malloc(&gpu_a, sizeof a) == TRIC_OK && tric_malloc(&gpu_b, sizeof b) == TRIC_OK &&
      tric_malloc(&gpu_c, sizeof c) == TRIC_OK && tric_upload(gpu_a, a, sizeof a) == TRIC_OK &&
      tric_upload(gpu_b, b, sizeof b) == TRIC_OK &&
      matmul(NULL, gpu_a, gpu_b, gpu_c, M, N, K) == TRIC_OK &&
      tric_download(c, gpu_c, sizeof c) == TRIC_OK;
  if (!worked)
    fprintf(stderr, "%s\n", tric_last_error());
  tric_free(gpu_a);
  tric_free(gpu_b);
  tric_free(gpu_c);
  return worked;
}

static int count_wrong_elements(void) {
  int wrong = 0;
  for (int m = 0; m < M; ++m)
    for (int n = 0; n < N; ++n) {
      int sum = 0;
      for (int k = 0; k < K; ++k)
        sum += a_at(m, k) * b_at(k, n);
      /* A zero may have either sign. */
      wrong += (c[m][n].bits & (sum ? 0xFFFF : 0x7FFF)) != to_f16(sum).bits;
    }
  return wrong;
}

int main(void) {
  for (int k = 0; k < K; ++k) {
    for (int m = 0; m < M; ++m)
      a[m][k] = to_f16(a_at(m, k));
    for (int n = 0; n < N; ++n)
      b[k][n] = to_f16(b_at(k, n));
  }
  if (!multiply_on_gpu())
    return 1;
  int wrong = count_wrong_elements();
  printf("%d x %d times %d x %d: %d wrong elements\n", M, K, K, N, wrong);
  return wrong != 0;
}
