// Times work on the null stream of the current context, by CUDA events.

#ifndef TRIC_PLAN_TIMER_H
#define TRIC_PLAN_TIMER_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace tric::plan {

class Timer {
public:
  using Step = llvm::function_ref<llvm::Error()>;

  static llvm::Expected<Timer> create();
  Timer(Timer &&) noexcept;
  ~Timer();

  const std::string &deviceName() const;
  /// Enqueues a copy from GPU memory to GPU memory.
  llvm::Error copy(uint64_t to, uint64_t from, size_t bytes);
  /// The microseconds that `work` takes in each of `runs`. Before each come `prepare` and a flush
  /// of the L2 cache, which are not counted. Both steps only enqueue.
  llvm::Expected<std::vector<double>> measure(size_t runs, Step prepare, Step work);

private:
  struct State;
  Timer();
  std::unique_ptr<State> state;
};

} // namespace tric::plan

#endif
