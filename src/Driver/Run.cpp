// `tric run`: one entry point, on arguments from the command line.

#include "Arguments.h"
#include "Compiler.h"
#include "Interpret.h"
#include "Messages.h"
#include "OutputFiles.h"
#include "tric/Plan/Launch.h"
#include "tric/Simulator/Simulator.h"
#include "tric/Support/Npy.h"

#include "llvm/Support/Format.h"

#include <cmath>

using namespace mlir;

namespace tric {
namespace {

bool isOutput(const plan::Parameter &parameter) { return parameter.access != plan::Access::In; }

std::string formatElement(const Array &array, size_t i) {
  if (array.type == ElementType::Bool)
    return array.bitsAt(i) ? "True" : "False";
  if (isInteger(array.type))
    return isSigned(array.type) ? std::to_string(static_cast<int64_t>(array.bitsAt(i)))
                                : std::to_string(array.bitsAt(i));
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.6g", array.numberAt(i));
  return std::isnan(array.numberAt(i)) ? "nan" : text;
}

/// Prints a line such as `Y: f32[2, 3] = [1, 2, 3, 4, 5, 6]`. A long array gets statistics too.
void summarize(llvm::raw_ostream &os, StringRef name, const Array &array) {
  constexpr size_t shown = 8;
  size_t count = array.size();
  os << name << ": " << nameOf(array.type) << formatShape(array.shape) << " = [";
  for (size_t i = 0; i < std::min(count, shown); ++i)
    os << (i ? ", " : "") << formatElement(array, i);
  if (count <= shown) {
    os << "]\n";
    return;
  }
  double least = INFINITY, most = -INFINITY, sum = 0;
  size_t nans = 0;
  for (size_t i = 0; i < count; ++i) {
    double number = array.numberAt(i);
    nans += std::isnan(number);
    least = std::fmin(least, number);
    most = std::fmax(most, number);
    sum += std::isnan(number) ? 0 : number;
  }
  os << ", ...]";
  if (nans < count)
    os << llvm::format(", min %.6g, max %.6g, mean %.6g", least, most, sum / (count - nans));
  if (nans)
    os << ", " << nans << " NaN";
  os << '\n';
}

class RunCommand {
public:
  RunCommand(const CompileOptions &options, const RunOptions &runOptions)
      : options(options), runOptions(runOptions), compiler(options, diags) {}

  bool run() {
    const Target *target = chooseExecutorAndTarget();
    if (!target)
      return false;
    bool interprets = executor == Executor::Interpreter;
    module = compiler.read(*target, options.checked || interprets);
    std::optional<plan::Image> planned = module ? compiler.plan(*module, interprets) : std::nullopt;
    if (!planned)
      return false;
    image = std::move(*planned);
    if (!compiler.checkOneEntryPoint(image) || !checkSaves())
      return false;
    if (interprets ? !interpret() : !runOnDevice())
      return false;
    for (auto [parameter, array] : llvm::zip_equal(entry().parameters, arguments.arrays))
      if (isOutput(parameter))
        summarize(llvm::outs(), parameter.name, array);
    if (runOptions.counters)
      llvm::outs() << sim::counterReport();
    return save();
  }

private:
  const plan::EntryPoint &entry() const { return image.entryPoints.front(); }

  /// Reports an error, which the simulator can tell better if it came from there.
  bool check(llvm::Error error) {
    if (!error)
      return true;
    if (executor != Executor::Simulator || sim::lastFault().empty())
      return fail(diags, std::move(error));
    llvm::consumeError(std::move(error));
    llvm::errs() << sim::lastFault();
    return false;
  }

  const Target *chooseExecutorAndTarget() {
    executor = runOptions.executor.value_or(Executor::Gpu);
    std::vector<const Target *> targets = compiler.targets(executor == Executor::Gpu);
    if (targets.empty())
      return nullptr;
    if (executor == Executor::Gpu) {
      llvm::Expected<int> arch = plan::currentArch();
      if (!arch && runOptions.executor)
        return check(arch.takeError()), nullptr;
      for (const Target *target : arch ? targets : std::vector<const Target *>())
        if (plan::Image{target}.runsOn(*arch))
          return target;
      if (runOptions.executor)
        return targets.front();
      llvm::errs() << "tric: running in the interpreter, since there is no GPU"
                   << (arch ? " for " + std::string(targets.front()->name) : "") << '\n';
      llvm::consumeError(arch.takeError());
      executor = Executor::Interpreter;
    }
    simulation = sim::optionsFromEnvironment();
    simulation.arch = targets.front()->arch;
    simulation.seed = runOptions.seed.value_or(simulation.seed);
    simulation.counters |= runOptions.counters;
    sim::configure(simulation);
    return targets.front();
  }

  bool checkSaves() {
    for (const auto &[name, path] : runOptions.saves) {
      llvm::Expected<size_t> index = findParameter(entry(), name);
      if (!index)
        return fail(diags, index.takeError());
      if (!entry().parameters[*index].isMemory())
        return fail(diags, "cannot save '" + name + "', which is not a tensor or a pointer");
    }
    return true;
  }

  bool bind(uint64_t numSms) {
    return check(bindArguments(entry(), runOptions.arguments, numSms, runOptions.seed.value_or(0))
                     .moveInto(arguments));
  }

  /// The interpreter has as many SMs as the simulator, so that their results compare.
  bool interpret() {
    if (options.report)
      return fail(diags, "--report describes GPU code, and the interpreter runs none");
    if (!bind(simulation.numSms))
      return false;
    placeForInterpreter(entry(), arguments);
    SmallVector<tile::KernelOp> steps;
    for (const std::string &name :
         compiler.chosenSteps(*image.target, entry().name, arguments.values, simulation.numSms))
      steps.push_back(module->lookupSymbol<tile::KernelOp>(name));
    return tric::interpret(entry(), steps, arguments, simulation.numSms, diags);
  }

  bool runOnDevice() {
    bool simulated = executor == Executor::Simulator;
    Build build{*module, &image};
    Goal goal = !simulated || options.verbose || options.report ? Goal::Cubin : Goal::Ptx;
    if (!compiler.build(build, goal, simulated || options.lineInfo))
      return false;
    if (simulated) {
      image.code = build.ptx;
      plan::useDriver(sim::driverSymbol);
    }
    llvm::Expected<plan::LoadedImage> loaded = plan::LoadedImage::load(image);
    if (!check(loaded.takeError()) || !bind(loaded->numSms()))
      return false;

    std::vector<plan::DeviceBuffer> buffers(arguments.arrays.size());
    for (auto [i, parameter] : llvm::enumerate(entry().parameters)) {
      if (!parameter.isMemory())
        continue;
      if (!check(plan::DeviceBuffer::copyOf(arguments.arrays[i].bytes).moveInto(buffers[i])))
        return false;
      arguments.values[i] = buffers[i].address();
    }
    llvm::outs().flush();
    if (!check(loaded->launch(entry(), arguments.values)) || !check(loaded->synchronize()))
      return false;
    std::fflush(stdout);
    for (auto [i, parameter] : llvm::enumerate(entry().parameters))
      if (isOutput(parameter) && !check(buffers[i].copyTo(arguments.arrays[i].bytes)))
        return false;
    return true;
  }

  bool save() {
    std::vector<OutputFile> files;
    for (const auto &[name, path] : runOptions.saves) {
      size_t i = llvm::cantFail(findParameter(entry(), name));
      const Array &array = arguments.arrays[i];
      auto npy = arguments.columnMajor[i] ? formatNpy(array.reversedAxes()) : formatNpy(array);
      if (!check(std::move(npy).moveInto(files.emplace_back(OutputFile{path}).contents)))
        return false;
    }
    return check(writeFiles(files, compiler.filesRead()));
  }

  const CompileOptions &options;
  const RunOptions &runOptions;
  Diagnostics diags;
  Compiler compiler;
  Executor executor = Executor::Interpreter;
  sim::Options simulation;
  OwningOpRef<ModuleOp> module;
  plan::Image image;
  Arguments arguments;
};

} // namespace

bool run(const CompileOptions &options, const RunOptions &runOptions) {
  return RunCommand(options, runOptions).run();
}

} // namespace tric
