// libtric-sim.so: the simulator under the names of the CUDA driver, for `TRIC_DRIVER`.

#include "tric/Simulator/Simulator.h"

#include <cstdio>

namespace {

/// Takes the options from the environment when the library is loaded, and prints the counters when
/// the program ends.
struct Session {
  Session() { tric::sim::configure(options); }
  ~Session() {
    if (options.counters)
      std::fputs(tric::sim::counterReport().c_str(), stderr);
  }
  tric::sim::Options options = tric::sim::optionsFromEnvironment({.printFaults = true});
} session;

} // namespace

#define TRIC_SIM_FUNCTION(name, parameters, arguments)                                             \
  extern "C" int name parameters {                                                                 \
    static auto *function = reinterpret_cast<decltype(&name)>(tric::sim::driverSymbol(#name));     \
    return function arguments;                                                                     \
  }
#include "tric/Simulator/DriverFunctions.def"
