// `tric tune`: checks and times each candidate on each problem, and writes the winners.

#include "Candidates.h"
#include "Compare.h"
#include "Messages.h"
#include "OutputFiles.h"
#include "TuningFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

namespace tric {
namespace {

constexpr double budgetMicroseconds = 25'000;
/// A candidate must beat the defaults by more than noise, since each winner adds code.
constexpr double margin = 0.99;

/// Each combination of the values that are listed with commas.
Expected<std::vector<Assignments>> problemsOf(const plan::EntryPoint &entry,
                                              const Assignments &given) {
  constexpr size_t mostProblems = 4096;
  std::vector<Assignments> all(1);
  for (const auto &[name, list] : given) {
    Expected<size_t> index = findParameter(entry, name);
    if (!index)
      return index.takeError();
    llvm::SmallVector<StringRef> values;
    StringRef(list).split(values, ',', entry.parameters[*index].isMemory() ? 0 : -1);
    if (all.size() * values.size() > mostProblems)
      return llvm::createStringError("the lists make more than 4,096 problems");
    for (const Assignments &start : std::exchange(all, {}))
      for (StringRef value : values)
        all.emplace_back(start).emplace_back(name, value);
  }
  return all;
}

std::map<std::string, int64_t> sizesOf(const plan::EntryPoint &entry, const Arguments &arguments) {
  std::map<std::string, int64_t> sizes;
  for (auto [parameter, bits] : llvm::zip_equal(entry.parameters, arguments.values))
    if (describesProblem(parameter))
      sizes[parameter.name] =
          llvm::SignExtend64(bits, isSigned(parameter.type) ? 8 * byteWidth(parameter.type) : 64);
  return sizes;
}

class Tuner {
public:
  Tuner(const Compiler &compiler, const TuneOptions &options, TimedDevice &device,
        Candidates &candidates, std::string output)
      : compiler(compiler), options(options), device(device), candidates(candidates),
        entry(candidates[0].image->entryPoints.front()), output(std::move(output)) {}

  Error run() {
    if (uint64_t bytes = 0; !llvm::sys::fs::file_size(output, bytes) && bytes)
      if (Error error = readTuningFile(output).moveInto(results))
        return error;
    Expected<std::vector<Assignments>> problems = problemsOf(entry, options.arguments);
    if (!problems)
      return problems.takeError();
    if (Error error = load(candidates[0]))
      return error;
    llvm::errs() << formatv("tuning '{0}' on {1}: the defaults and {2} candidates\n", entry.name,
                            device.timer.deviceName(), candidates.size() - 1);
    if (device.simulation)
      llvm::errs() << "the simulator counts instructions, which is no real time\n";
    size_t unsolved = 0;
    for (auto [i, problem] : llvm::enumerate(*problems)) {
      llvm::errs() << formatv("problem {0} of {1}\n", i + 1, problems->size());
      Expected<bool> solved = tune(problem);
      if (!solved)
        return solved.takeError();
      unsolved += !*solved;
    }
    if (unsolved)
      return llvm::createStringError("no candidate runs %zu of the problems", unsolved);
    return Error::success();
  }

private:
  /// How far one problem has come.
  struct Contest {
    Workload workload;
    TuningResult result;
    /// The outputs of the defaults; or, where those cannot run, of the first candidate that can.
    std::optional<std::vector<Array>> expected;
    std::optional<double> best, standard;
  };

  static Error load(Candidate &candidate) {
    if (!candidate.image)
      return llvm::createStringError(candidate.objection);
    if (candidate.loaded)
      return Error::success();
    Expected<plan::LoadedImage> loaded = plan::LoadedImage::load(*candidate.image);
    if (loaded)
      candidate.loaded.emplace(std::move(*loaded));
    return loaded.takeError();
  }

  Expected<Timing> attempt(Contest &contest, Candidate &candidate) {
    if (Error error = load(candidate))
      return error;
    const plan::EntryPoint &own = candidate.image->entryPoints.front();
    Expected<std::vector<Array>> outputs = contest.workload.run(*candidate.loaded, own);
    if (!outputs)
      return outputs.takeError();
    if (!contest.expected)
      contest.expected = std::move(*outputs);
    else if (Error error = compareOutputs(entry, *contest.expected, *outputs))
      return error;
    return contest.workload.time(*candidate.loaded, own, budgetMicroseconds);
  }

  /// Gives one candidate its turn. An error ends the whole run.
  Error enter(Contest &contest, size_t index) {
    Candidate &candidate = candidates[index];
    std::string label = describe(candidate.configuration);
    std::string line = formatv("  [{0}/{1}] {2}: ", index, candidates.size() - 1, label);
    Expected<Timing> timing = attempt(contest, candidate);
    if (!timing) {
      llvm::errs() << line + "dropped: " + device.explain(timing.takeError()) + "\n";
      // After a fault in a kernel, the driver refuses all further work in this process.
      if (llvm::errorToBool(candidates[0].loaded->synchronize()))
        return llvm::createStringError("the GPU cannot go on after the fault with " + label +
                                       "; find it with 'tric run --on interp'");
      return Error::success();
    }
    double time = timing->median;
    bool leads =
        !contest.best || time < *contest.best * (contest.result.winner.empty() ? margin : 1);
    llvm::errs() << line + device.formatTime(time) + (leads ? ", the best so far\n" : "\n");
    if (index == 0)
      contest.standard = time;
    if (!leads)
      return Error::success();
    contest.best = time;
    contest.result.winner = candidate.configuration;
    return save(contest, /*complete=*/false);
  }

  /// Whether some candidate ran.
  Expected<bool> tune(const Assignments &problem) {
    Expected<Arguments> arguments =
        bindArguments(entry, problem, candidates[0].loaded->numSms(), options.seed.value_or(0));
    if (!arguments)
      return arguments.takeError();
    TuningResult result{entry.name, device.target->arch, sizesOf(entry, *arguments)};
    Expected<Workload> workload = Workload::upload(device, entry, std::move(*arguments));
    if (!workload)
      return workload.takeError();
    Contest contest{std::move(*workload), std::move(result)};
    for (size_t i = 0; i < candidates.size(); ++i)
      if (Error error = enter(contest, i))
        return error;
    if (contest.best)
      if (Error error = save(contest, /*complete=*/true))
        return error;
    summarize(contest);
    return contest.best.has_value();
  }

  void summarize(const Contest &contest) {
    llvm::raw_ostream &os = llvm::outs();
    os << entry.name;
    for (const auto &[name, size] : contest.result.problem)
      os << ' ' << name << '=' << size;
    if (!contest.best)
      os << ": no candidate runs";
    else
      os << ": " << device.formatTime(*contest.best) << " with " << describe(contest.result.winner);
    if (contest.best && !contest.standard)
      os << "; the defaults do not run, so results were checked against the first that does";
    else if (contest.best && !contest.result.winner.empty())
      os << ", against " << device.formatTime(*contest.standard) << " with the defaults";
    os << '\n';
    os.flush();
  }

  /// Puts the leader in place of any earlier result for this problem, and writes the file.
  Error save(const Contest &contest, bool complete) {
    TuningResult result = contest.result;
    result.notes = llvm::json::Object{{"device", device.timer.deviceName()},
                                      {"time", device.formatTime(*contest.best)},
                                      {"complete", complete}};
    if (contest.standard)
      result.notes["time_with_defaults"] = device.formatTime(*contest.standard);
    auto earlier = llvm::find_if(results, [&](const TuningResult &other) {
      return other.kernel == result.kernel && other.arch == result.arch &&
             other.problem == result.problem;
    });
    (earlier == results.end() ? results.emplace_back() : *earlier) = std::move(result);
    return writeFiles(OutputFile{output, formatTuningFile(results)}, compiler.filesRead());
  }

  const Compiler &compiler;
  const TuneOptions &options;
  TimedDevice &device;
  Candidates &candidates;
  const plan::EntryPoint &entry;
  std::string output;
  std::vector<TuningResult> results;
};

} // namespace

bool tune(const CompileOptions &options, const TuneOptions &tuneOptions) {
  Diagnostics diags;
  Compiler compiler(options, diags);
  std::optional<TimedDevice> device = TimedDevice::open(compiler, tuneOptions, diags);
  if (!device)
    return false;
  mlir::OwningOpRef<mlir::ModuleOp> module = compiler.read(*device->target, options.checked);
  std::optional<plan::Image> image = device->build(compiler, module.get(), options);
  if (!image)
    return false;
  if (const std::string &name = image->entryPoints.front().name;
      compiler.tuningSpace(name).empty()) {
    diags.report(Severity::Error)
        << "'" << name << "' has nothing to tune" << hint
        << "list candidates above the kernel, as in '@tune(warps=[4, 8])'; what the command "
           "line or an export sets is not tuned";
    return false;
  }

  std::string output = tuneOptions.output;
  if (output.empty())
    output = (options.input == "-" ? "kernels" : llvm::sys::path::stem(options.input).str()) +
             ".tuning.json";
  Candidates candidates(compiler, options, *device, std::move(*image));
  Error error = Tuner(compiler, tuneOptions, *device, candidates, output).run();
  return !error || fail(diags, device->explain(std::move(error)));
}

} // namespace tric
