// tric's command line.

#ifndef TRIC_TOOLS_COMMANDLINE_H
#define TRIC_TOOLS_COMMANDLINE_H

#include "tric/Driver/Driver.h"

#include <variant>

namespace tric {

struct Command {
  CompileOptions options;
  std::variant<OutputOptions, RunOptions, BenchOptions, TuneOptions> job;
};

/// The command to carry out; or the exit status, after printing help, the version or a mistake.
std::variant<Command, int> parseCommandLine(int argc, const char *const *argv);

} // namespace tric

#endif
