// The interpreter knows no PTX, so it hands each `asm` to the simulator.

#ifndef TRIC_DRIVER_SIMULATEDASM_H
#define TRIC_DRIVER_SIMULATEDASM_H

#include "tric/Interpreter/Interpreter.h"

namespace tric {

/// It switches this process to the simulated driver, when it is first called.
interp::AsmExecutor makeSimulatedAsmExecutor();

} // namespace tric

#endif
