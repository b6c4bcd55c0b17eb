#include "Device.h"

namespace tric::sim {
namespace {

constexpr uint32_t kib = 1024, defaultSharedBytes = 48 * kib, maxThreads = 1024;

template <class... Pieces>
void check(bool holds, Status status, const Kernel &kernel, Pieces... pieces) {
  if (!holds)
    refuse(status, concat("invalid launch of kernel '", kernel.function->name, "': ", pieces...));
}

bool isWithin(Dim3 size, Dim3 limit) {
  for (int axis = 0; axis < 3; ++axis)
    if (size[axis] == 0 || size[axis] > limit[axis])
      return false;
  return true;
}

void checkShape(const Kernel &kernel, const LaunchShape &shape) {
  const Function &function = *kernel.function;
  constexpr Status invalid = Status::InvalidValue;
  check(isWithin(shape.grid, {INT32_MAX, 65535, 65535}), invalid, kernel, "the grid ",
        toString(shape.grid), " is empty or over (2^31 - 1, 65535, 65535)");
  check(isWithin(shape.threads, {maxThreads, maxThreads, 64}) &&
            volume(shape.threads) <= maxThreads,
        invalid, kernel, "a block of ", toString(shape.threads), " threads is empty or too large");
  check(function.requiredThreads.value_or(shape.threads) == shape.threads, invalid, kernel,
        "a block of ", toString(shape.threads), " threads does not match its .reqntid");
  check(volume(shape.threads) <= volume(function.maxThreads.value_or(shape.threads)), invalid,
        kernel, "a block of ", toString(shape.threads), " threads is over its .maxntid");

  constexpr Status badCluster = Status::InvalidClusterSize;
  uint32_t largest = kernel.allowsLargeClusters ? 16 : 8;
  check(isWithin(shape.cluster, {largest, largest, largest}) && volume(shape.cluster) <= largest,
        badCluster, kernel, "a cluster of ", toString(shape.cluster), " is empty or has over ",
        largest, " blocks");
  check(function.requiredCluster.value_or(shape.cluster) == shape.cluster, badCluster, kernel,
        "a cluster of ", toString(shape.cluster), " does not match its .reqnctapercluster");
  for (int axis = 0; axis < 3; ++axis)
    check(shape.grid[axis] % shape.cluster[axis] == 0, badCluster, kernel, "the grid ",
          toString(shape.grid), " is not a multiple of the cluster ", toString(shape.cluster));
}

} // namespace

uint32_t Device::sharedBytesPerBlock() const {
  int arch = options.arch;
  return (arch == 80 || arch == 87 ? 163 : arch >= 90 && arch < 120 ? 227 : 99) * kib;
}

int Device::attribute(int which) const {
  const std::pair<int, int> values[] = {
      {1 /*MAX_THREADS_PER_BLOCK*/, maxThreads},
      {5 /*MAX_GRID_DIM_X*/, INT32_MAX},
      {6 /*MAX_GRID_DIM_Y*/, 65535},
      {7 /*MAX_GRID_DIM_Z*/, 65535},
      {8 /*MAX_SHARED_MEMORY_PER_BLOCK*/, defaultSharedBytes},
      {10 /*WARP_SIZE*/, warpSize},
      {12 /*MAX_REGISTERS_PER_BLOCK*/, 65536},
      {16 /*MULTIPROCESSOR_COUNT*/, options.numSms},
      {38 /*L2_CACHE_SIZE*/, kib * kib},
      {39 /*MAX_THREADS_PER_MULTIPROCESSOR*/, sharedBytesPerBlock() > 99 * kib ? 2048 : 1536},
      {75 /*COMPUTE_CAPABILITY_MAJOR*/, options.arch / 10},
      {76 /*COMPUTE_CAPABILITY_MINOR*/, options.arch % 10},
      {81 /*MAX_SHARED_MEMORY_PER_MULTIPROCESSOR*/, sharedBytesPerBlock() + kib},
      {82 /*MAX_REGISTERS_PER_MULTIPROCESSOR*/, 65536},
      {97 /*MAX_SHARED_MEMORY_PER_BLOCK_OPTIN*/, sharedBytesPerBlock()},
      {115 /*MEMORY_POOLS_SUPPORTED*/, 1},
      {120 /*CLUSTER_LAUNCH*/, options.arch >= 90}};
  for (auto [known, value] : values)
    if (known == which)
      return value;
  refuse(Status::NotSupported, concat("the simulator does not know device attribute ", which));
}

std::unique_ptr<Module> Device::load(const char *image) {
  std::string_view text = image;
  if (text.starts_with("\177ELF") || text.starts_with("\x50\xED\x55\xBA"))
    refuse(Status::NoBinaryForGpu, concat("the simulator runs PTX, not a cubin; build with --arch ",
                                          "compute_", options.arch, options.arch == 90 ? "a" : ""));
  auto module = std::make_unique<Module>(std::string(text), memory);
  if (module->targetIsExact ? module->targetArch != options.arch
                            : module->targetArch > options.arch)
    refuse(Status::NoBinaryForGpu, concat("the PTX is for sm_", module->targetArch,
                                          ", but the simulated device is sm_", options.arch));
  return module;
}

void Device::setAttribute(Kernel &kernel, int which, int value) const {
  constexpr int maxDynamicShared = 8, carveOut = 9, nonPortableClusters = 14;
  if (which == maxDynamicShared && (value < 0 || value > sharedBytesPerBlock()))
    refuse(Status::InvalidValue, concat("a block can have ", sharedBytesPerBlock(),
                                        " bytes of shared memory, not ", value));
  if (which == maxDynamicShared)
    kernel.maxDynamicSharedBytes = value;
  else if (which == nonPortableClusters)
    kernel.allowsLargeClusters = value;
  else if (which != carveOut)
    refuse(Status::NotSupported, concat("the simulator does not know kernel attribute ", which));
}

void Device::launch(Kernel &kernel, LaunchShape shape, std::optional<Dim3> cluster,
                    void **arguments) {
  const Function &function = *kernel.function;
  shape.cluster = cluster.value_or(function.requiredCluster.value_or(shape.cluster));
  checkShape(kernel, shape);
  check(volume(shape.cluster) == 1 || options.arch >= 90, Status::NotSupported, kernel,
        "clusters need sm_90");
  if (!kernel.program)
    kernel.program = decode(*kernel.module, function);
  const Program &program = *kernel.program;

  int64_t staticBytes = program.staticSharedBytes;
  int64_t allowed =
      kernel.maxDynamicSharedBytes
          ? std::min<int64_t>(*kernel.maxDynamicSharedBytes, sharedBytesPerBlock() - staticBytes)
          : defaultSharedBytes - staticBytes;
  check(shape.dynamicSharedBytes <= allowed, Status::InvalidValue, kernel, "it asks for ",
        shape.dynamicSharedBytes, " bytes of dynamic shared memory, but may have ", allowed);
  uint64_t threadsInCluster = alignUp(volume(shape.threads), warpSize) * volume(shape.cluster);
  if (program.localBytes * threadsInCluster > 256 << 20)
    refuse(Status::NotSupported, "the simulator holds at most 256 MiB of a cluster's local memory");

  Launch launch{program, shape, options, memory};
  launch.parameters.resize(program.parameterBytes);
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    check(arguments && arguments[i], Status::InvalidValue, kernel, "argument ", i, " is missing");
    std::memcpy(launch.parameters.data() + program.parameterOffsets[i], arguments[i],
                function.parameters[i].bytes);
  }
  launch.counts.resize(options.counters ? program.code.size() : 0);
  launch.run();
  clock += launch.ticks;
  counters.add(program, launch.counts);
}

} // namespace tric::sim
