// Compiles the candidates of `@tune` on other threads, while the first ones are being timed.

#ifndef TRIC_DRIVER_CANDIDATES_H
#define TRIC_DRIVER_CANDIDATES_H

#include "Bench.h"

#include "llvm/Support/thread.h"

#include <atomic>
#include <future>

namespace tric {

struct Candidate {
  Configuration configuration;
  /// Nothing if it did not compile, and then `objection` says why.
  std::optional<plan::Image> image;
  std::string objection;
  std::optional<plan::LoadedImage> loaded;
};

class Candidates {
public:
  /// `defaults` is what `compiler` built, and becomes the first candidate.
  Candidates(const Compiler &compiler, const CompileOptions &options, const TimedDevice &device,
             plan::Image defaults);
  ~Candidates();

  size_t size() const { return candidates.size(); }
  /// Waits until it has been compiled.
  Candidate &operator[](size_t index);

private:
  void compile(Candidate &candidate) const;

  const Compiler &parent;
  const CompileOptions &options;
  const TimedDevice &device;
  std::string entry;
  std::vector<Candidate> candidates;
  std::vector<std::promise<void>> promises;
  std::vector<std::future<void>> compiled;
  std::atomic<size_t> next = 1;
  std::vector<llvm::thread> workers;
};

} // namespace tric

#endif
