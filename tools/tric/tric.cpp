#include "CommandLine.h"
#include "tric/Support/Threads.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <unistd.h>

static std::string libraryFolder(const char *program) {
  llvm::SmallString<128> folder(
      llvm::sys::fs::getMainExecutable(program, reinterpret_cast<void *>(&libraryFolder)));
  llvm::sys::path::append(folder, "../../share/tric/kernels");
  llvm::sys::path::remove_dots(folder, /*remove_dot_dot=*/true);
  return folder.str().str();
}

static bool carryOut(const tric::Command &command) {
  if (const auto *runOptions = std::get_if<tric::RunOptions>(&command.job))
    return tric::run(command.options, *runOptions);
  if (const auto *benchOptions = std::get_if<tric::BenchOptions>(&command.job))
    return tric::bench(command.options, *benchOptions);
  if (const auto *tuneOptions = std::get_if<tric::TuneOptions>(&command.job))
    return tric::tune(command.options, *tuneOptions);
  return tric::compile(command.options, std::get<tric::OutputOptions>(command.job));
}

/// LLVM's own handler would call it a crash.
[[noreturn]] static void exitOutOfMemory(void *, const char *, bool) {
  llvm::errs() << "tric: error: out of memory; run fewer jobs at once, raise the limit that "
                  "'ulimit -v' shows, or make the problem smaller\n";
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

/// The same for `ulimit -t`.
[[noreturn]] static void exitOutOfTime(int) {
  llvm::errs() << "tric: error: out of processor time; raise the limit that 'ulimit -t' shows\n";
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

/// LLVM's handler passes the signal on to this one, once it has removed the temporary files.
static void exitInterrupted(int number) {
  constexpr std::string_view text =
      "tric: error: interrupted; no output is half written, so run the command again\n";
  std::ignore = ::write(STDERR_FILENO, text.data(), text.size());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

int main(int argc, char **argv) {
  llvm::SmallVector<int> ignored;
  for (int number : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(number, exitInterrupted) == SIG_IGN)
      ignored.push_back(number);
  llvm::InitLLVM init(argc, argv);
  // As under `nohup`. LLVM would remove the files in use, and then let tric go on.
  for (int number : ignored)
    std::signal(number, SIG_IGN);
  llvm::setBugReportMsg("tric: internal error; please report it, with the source and the command "
                        "line. -O0 may avoid it.\n");
  llvm::install_bad_alloc_error_handler(exitOutOfMemory);
  // A write past `ulimit -f` then fails like any other. LLVM's handler would call it a crash.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGXCPU, exitOutOfTime);
  // If the caller ignores this, so does tric, and could then never learn how ptxas ended.
  std::signal(SIGCHLD, SIG_DFL);
  std::variant<tric::Command, int> parsed = tric::parseCommandLine(argc, argv);
  if (const int *status = std::get_if<int>(&parsed))
    return *status;
  auto &command = std::get<tric::Command>(parsed);
  command.options.libraryFolder = libraryFolder(argv[0]);

  bool succeeded = false;
  tric::runWithLargeStack([&] { succeeded = carryOut(command); });
  llvm::outs().flush();
  if (std::error_code problem = llvm::outs().error()) {
    llvm::errs() << "tric: error: cannot write to standard output: " << problem.message() << '\n';
    llvm::outs().clear_error();
    return 1;
  }
  return succeeded ? 0 : 1;
}
