// The steps here are those that Emit/Stub.cpp prints as C, in the same order.

#include "tric/Plan/Launch.h"

#include "PreparedEntry.h"
#include "runtime/checks.h"
#include "runtime/launch.h"
#include "runtime/memory.h"
#include "runtime/scratch.h"

#include "llvm/ADT/STLExtras.h"

namespace tric::plan {
namespace {

llvm::Error toError(tric_status status) {
  return status == TRIC_OK ? llvm::Error::success() : llvm::createStringError(tric_last_error());
}

/// One call of an entry point. It allocates nothing on the heap, for the usual kernel.
class Launch {
public:
  Launch(const EntryPoint &entry, const PreparedEntry &prepared,
         std::span<const uint64_t> arguments, uint64_t numSms)
      : entry(entry), prepared(prepared), frame(prepared.code, arguments, numSms) {}

  tric_status check() {
    const char *name = entry.name.c_str();
    frame.run(prepared.sizesPart);
    bytes.resize(entry.parameters.size());
    for (auto [i, parameter] : llvm::enumerate(entry.parameters)) {
      if (!parameter.isTensor())
        continue;
      auto sizes = frame.read(prepared.sizes[i]);
      tricrt_TRY(tricrt_check_tensor(name, parameter.name.c_str(), frame.argument(i),
                                     byteWidth(parameter.type), sizes.size(), sizes.data(),
                                     &bytes[i]));
    }
    for (auto [requirement, own] : llvm::zip_equal(entry.requirements, prepared.requirements)) {
      frame.run(own.first);
      tricrt_TRY(tricrt_require(name, frame[own.second], requirement.text.c_str()));
    }
    frame.run(prepared.gridsPart);
    for (const PreparedStep &step : prepared.steps)
      tricrt_TRY(tricrt_check_grid(name, frame[step.grid[0]], frame[step.grid[1]],
                                   frame[step.grid[2]], &programs.emplace_back()));
    bool launches = llvm::any_of(programs, std::identity());
    for (auto [i, parameter] : llvm::enumerate(entry.parameters))
      if (launches && parameter.kind == Parameter::Kind::Pointer)
        tricrt_TRY(tricrt_check_pointer(name, parameter.name.c_str(), frame.argument(i),
                                        byteWidth(parameter.type)));
    return TRIC_OK;
  }

  /// Only after `check`.
  std::vector<std::array<int64_t, 3>> grids() const {
    std::vector<std::array<int64_t, 3>> found;
    for (const PreparedStep &step : prepared.steps)
      llvm::copy(frame.read(step.grid), found.emplace_back().begin());
    return found;
  }

  /// `index` is that of the entry point's first variant among the image's kernels.
  tric_status run(tricrt_call &call, int index) {
    tricrt_TRY(check());
    if (llvm::any_of(programs, std::identity()))
      frame.run(prepared.firstGuardsPart);
    for (size_t i = 0; i < entry.steps.size(); index += entry.steps[i++].variants.size())
      if (programs[i])
        picked.push_back(pick(call, entry.steps[i], prepared.steps[i], index));
    tricrt_TRY(allocateScratch(call));
    for (auto [i, parameter] : llvm::enumerate(entry.parameters))
      if (parameter.access == Access::Zeroed)
        tricrt_TRY(tricrt_clear(&call, frame.argument(i), bytes[i]));
    for (Picked each : picked)
      tricrt_TRY(launchVariant(call, each));
    return TRIC_OK;
  }

private:
  /// A variant, and its index among the image's kernels.
  struct Picked {
    const Variant *variant;
    const PreparedVariant *own;
    int index;
  };

  bool guardsHold(const tricrt_call &call, Picked candidate) {
    for (auto [i, guard] : llvm::enumerate(candidate.variant->guards)) {
      if (i == 1)
        frame.run(candidate.own->guardsPart);
      if (!tricrt_guard(&call, candidate.index, frame[candidate.own->guards[i]],
                        guard.text.c_str()))
        return false;
    }
    return true;
  }

  /// `index` is that of the step's first variant.
  Picked pick(const tricrt_call &call, const Step &step, const PreparedStep &own, int index) {
    Picked candidate{step.variants.data(), own.variants.data(), index};
    while (!guardsHold(call, candidate))
      candidate = {candidate.variant + 1, candidate.own + 1, candidate.index + 1};
    return candidate;
  }

  tric_status allocateScratch(tricrt_call &call) {
    for (const ScratchBuffer &buffer : entry.scratch)
      buffers.push_back({0, 0, buffer.zeroed});
    for (auto [variant, own, index] : picked) {
      frame.run(own->scratchPart);
      for (auto [use, registers] : llvm::zip_equal(variant->scratch, own->scratchSizes)) {
        auto sizes = frame.read(registers);
        tricrt_TRY(tricrt_need(&call, &buffers[use.buffer], entry.scratch[use.buffer].name.c_str(),
                               byteWidth(use.type), sizes.size(), sizes.data()));
      }
    }
    return tricrt_allocate(&call, buffers.data(), buffers.size());
  }

  tric_status launchVariant(const tricrt_call &call, Picked each) {
    size_t count = entry.parameters.size();
    for (const ScratchArgument &use : each.variant->scratch)
      frame.argument(count++) = buffers[use.buffer].address;
    frame.run(each.own->launchPart);
    llvm::SmallVector<void *, 48> parameters;
    for (size_t i = 0; i < count; ++i)
      parameters.push_back(&frame.argument(i));
    // More than this would not fit the 4 KiB of a kernel's parameters.
    std::array<tricrt_tensor_map, 4096 / sizeof(tricrt_tensor_map)> maps;
    size_t mapCount = 0;
    for (auto [extra, registers] : llvm::zip_equal(each.variant->extras, each.own->extras)) {
      if (!extra.map) {
        parameters.push_back(&frame[registers.front()]);
        continue;
      }
      if (mapCount == maps.size())
        return tricrt_fail(TRIC_ERROR_ARGUMENT, call.name, "there are too many tensor maps");
      parameters.push_back(&maps[mapCount]);
      tricrt_TRY(tricrt_encode(&call, &maps[mapCount++], extra.map->elementBytes,
                               extra.map->swizzleBytes, extra.map->box.size(),
                               extra.map->box.data(), extra.map->steps.data(),
                               frame.read(registers).data()));
    }
    return tricrt_launch(&call, each.index, frame[each.own->blocks[0]], frame[each.own->blocks[1]],
                         parameters.data());
  }

  const EntryPoint &entry;
  const PreparedEntry &prepared;
  FusedCode::Frame frame;
  /// The size of each tensor, by parameter.
  llvm::SmallVector<uint64_t, 24> bytes;
  /// By step.
  llvm::SmallVector<uint64_t, 4> programs;
  llvm::SmallVector<Picked, 4> picked;
  llvm::SmallVector<tricrt_scratch, 4> buffers;
};

} // namespace

void useDriver(void *(*lookup)(const char *name)) {
  // Asking for the GPU's architecture may have opened its driver already.
  if (std::exchange(tricrt_driver.lookup, lookup) != lookup)
    tricrt_driver.ready = 0;
}

llvm::Expected<int> currentArch() {
  tricrt_call call = tricrt_start("the GPU", nullptr, nullptr);
  int arch = 0;
  tric_status status = tricrt_enter(&call);
  status = tricrt_finish(&call, status == TRIC_OK ? tricrt_find_arch(&call, &arch) : status);
  if (llvm::Error error = toError(status))
    return error;
  return arch;
}

llvm::Expected<std::vector<int64_t>> shapeOf(const EntryPoint &entry, const Parameter &tensor,
                                             std::span<const uint64_t> arguments, uint64_t numSms) {
  llvm::SmallVector<uint64_t, 6> sizes;
  for (const Size &size : tensor.sizes)
    sizes.push_back(size.value.evaluate(arguments, numSms).front());
  uint64_t bytes;
  if (llvm::Error error =
          toError(tricrt_measure(entry.name.c_str(), tensor.name.c_str(), byteWidth(tensor.type),
                                 sizes.size(), sizes.data(), &bytes)))
    return error;
  return std::vector<int64_t>(sizes.begin(), sizes.end());
}

llvm::Expected<std::vector<std::array<int64_t, 3>>>
checkArguments(const EntryPoint &entry, std::span<const uint64_t> arguments, uint64_t numSms) {
  PreparedEntry prepared(entry);
  Launch launch(entry, prepared, arguments, numSms);
  if (llvm::Error error = toError(launch.check()))
    return error;
  return launch.grids();
}

llvm::Expected<DeviceBuffer> DeviceBuffer::copyOf(std::span<const char> bytes) {
  // Even an empty array gets an address, since a pointer parameter may not be null.
  void *memory = nullptr;
  if (llvm::Error error = toError(tric_malloc(&memory, std::max<size_t>(bytes.size(), 1))))
    return error;
  DeviceBuffer buffer;
  buffer.memory.reset(memory);
  if (llvm::Error error = toError(tric_upload(memory, bytes.data(), bytes.size())))
    return error;
  return buffer;
}

llvm::Error DeviceBuffer::copyTo(std::span<char> bytes) const {
  return toError(tric_download(bytes.data(), memory.get(), bytes.size()));
}

void DeviceBuffer::Free::operator()(void *memory) const { tric_free(memory); }

struct LoadedImage::State {
  const Image *source;
  std::string targetName;
  /// By entry point: its computations, and the index of its first kernel.
  std::vector<std::pair<PreparedEntry, int>> entries;
  std::vector<tricrt_kernel> kernels;
  std::vector<void *> handles;
  tricrt_loaded loaded;
  tricrt_image image;
  uint64_t numSms;
};

LoadedImage::LoadedImage(const Image &image) : state(std::make_unique<State>()) {
  state->source = &image;
  state->targetName = image.target->name;
  for (const EntryPoint &entry : image.entryPoints) {
    state->entries.emplace_back(PreparedEntry(entry), state->kernels.size());
    for (const Variant *variant : entry.variants())
      state->kernels.push_back(
          {variant->symbol.c_str(), variant->name.c_str(), variant->threads, variant->sharedBytes});
  }
  state->handles.resize(state->kernels.size());
  state->image = {state->targetName.c_str(),
                  image.leastArch(),
                  image.mostArch(),
                  image.code.c_str(),
                  static_cast<int>(state->kernels.size()),
                  state->kernels.data(),
                  state->handles.data(),
                  &state->loaded};
}

LoadedImage::LoadedImage(LoadedImage &&) noexcept = default;
LoadedImage::~LoadedImage() = default;

llvm::Expected<LoadedImage> LoadedImage::load(const Image &image) {
  LoadedImage loaded(image);
  tricrt_call call = tricrt_start("the GPU", nullptr, &loaded.state->image);
  if (llvm::Error error = toError(tricrt_finish(&call, tricrt_connect(&call))))
    return error;
  loaded.state->numSms = call.sms;
  return loaded;
}

uint64_t LoadedImage::numSms() const { return state->numSms; }

llvm::Error LoadedImage::launch(const EntryPoint &entry, std::span<const uint64_t> arguments,
                                void *stream) {
  const auto &[prepared, index] = state->entries[&entry - state->source->entryPoints.data()];
  tricrt_call call =
      tricrt_start(entry.name.c_str(), static_cast<tric_stream>(stream), &state->image);
  tric_status status = tricrt_connect(&call);
  if (status == TRIC_OK)
    status = Launch(entry, prepared, arguments, call.sms).run(call, index);
  return toError(tricrt_finish(&call, status));
}

llvm::Error LoadedImage::synchronize() { return toError(tric_synchronize(nullptr)); }

} // namespace tric::plan
