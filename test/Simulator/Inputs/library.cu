// Kernels that make nvcc emit libdevice's code, calls, printf and assert.
#include <cassert>
#include <cstdio>

// In the order of FUNCTIONS in library.py.
template <class T> __device__ __noinline__ T apply(int function, T x, T y) {
  switch (function) {
  case 0: return exp(x);
  case 1: return exp2(x);
  case 2: return expm1(x);
  case 3: return log(x);
  case 4: return log2(x);
  case 5: return log1p(x);
  case 6: return sqrt(x);
  case 7: return rsqrt(x);
  case 8: return sin(x);
  case 9: return cos(x);
  case 10: return tan(x);
  case 11: return asin(x);
  case 12: return acos(x);
  case 13: return atan(x);
  case 14: return tanh(x);
  case 15: return erf(x);
  case 16: return cbrt(x);
  case 17: return rint(x);
  case 18: return atan2(x, y);
  case 19: return pow(x, y);
  case 20: return fmod(x, y);
  case 21: return hypot(x, y);
  default: return x / y;
  }
}

template <class T> __device__ void table(const T *x, const T *y, T *out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = apply(blockIdx.x, x[threadIdx.x], y[threadIdx.x]);
}

extern "C" __global__ void float32(const float *x, const float *y, float *out) { table(x, y, out); }
extern "C" __global__ void float64(const double *x, const double *y, double *out) { table(x, y, out); }

extern "C" __global__ void report(int limit) {
  printf("thread %d: %lld %.2f %x %s 100%%\n", threadIdx.x, -5000000000ll, threadIdx.x + 1.5f, 255, "text");
  assert(limit > 2);
}
