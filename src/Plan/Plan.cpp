#include "tric/Plan/Plan.h"

namespace tric::plan {

int Image::mostArch() const {
  // Code for a processor such as sm_90a runs on that one alone. Any other cubin runs on the later
  // GPUs of its generation, and PTX on every later GPU.
  if (target->processor.ends_with('a'))
    return target->arch;
  return target->embedsPtx ? INT32_MAX : target->arch / 10 * 10 + 9;
}

} // namespace tric::plan
