// Stands in until the simulator has sources.

#include "tric/Simulator/Simulator.h"

namespace tric::sim {
Options optionsFromEnvironment(Options defaults) { return defaults; }
void configure(const Options &) {}
void *driverSymbol(const char *) { return nullptr; }
std::string lastFault() { return ""; }
std::string counterReport() { return ""; }
} // namespace tric::sim
