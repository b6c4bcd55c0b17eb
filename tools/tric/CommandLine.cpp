#include "CommandLine.h"

#include "tric/Config.h"

#include <CLI/CLI.hpp>

namespace tric {
namespace {

using Words = std::vector<std::string>;

constexpr int wrongCommandLine = 2;

const std::map<std::string, std::set<Stage>> stageNames = {
    {"ast", {Stage::Ast}},
    {"tile", {Stage::Tile}},
    {"schedule", {Stage::Schedule}},
    {"optimized", {Stage::Optimized}},
    {"gpu", {Stage::Gpu}},
    {"llvm", {Stage::Llvm}},
    {"ptx", {Stage::Ptx}},
    {"main", {Stage::Tile, Stage::Gpu, Stage::Llvm, Stage::Ptx}},
    {"all", {Stage::Tile, Stage::Schedule, Stage::EachPass, Stage::Llvm, Stage::Ptx}}};

const std::map<std::string, Executor> executorNames = {
    {"gpu", Executor::Gpu}, {"interp", Executor::Interpreter}, {"sim", Executor::Simulator}};

/// An option that may be repeated, and takes one word each time.
CLI::Option *addList(CLI::App &app, const std::string &name, Words &words,
                     const std::string &help) {
  return app.add_option(name, words, help)->allow_extra_args(false);
}

CLI::Option *addAssignments(CLI::App &app, const std::string &name, Assignments &assignments,
                            const std::string &help) {
  auto split = [&assignments, name](const Words &words) {
    for (const std::string &word : words) {
      size_t equals = word.find('=');
      if (equals == 0 || equals == std::string::npos)
        throw CLI::ValidationError("'" + word + "' does not have the form NAME=VALUE");
      assignments.emplace_back(word.substr(0, equals), word.substr(equals + 1));
    }
  };
  return app.add_option_function<Words>(name, split, help)
      ->allow_extra_args(name[0] != '-')
      ->type_name("NAME=VALUE");
}

void addSourceOptions(CLI::App &app, CompileOptions &options) {
  app.add_option("input", options.input, "A .tri file, tile IR (.mlir), or - for standard input")
      ->required()
      ->type_name("FILE");
  addAssignments(app, "-D", options.definitions, "Set a compile-time value or a const");
  addList(app, "-I", options.importFolders, "Look for imports here too")->type_name("DIR");
  addList(app, "--kernel", options.kernels, "Keep only the named entry points")
      ->delimiter(',')
      ->type_name("NAME");
  app.add_flag("--allow-unused-definitions", options.allowUnusedDefinitions,
               "Let -D name something that this file does not have");
}

void addCodeOptions(CLI::App &app, CompileOptions &options) {
  Words architectures;
  for (const Target &target : Target::all())
    architectures.emplace_back(target.name);
  architectures.emplace_back("native");
  addList(app, "--arch", options.architectures,
          "The GPUs to compile for (default: " + std::string(Target::standard().name) +
              ", or the GPU that runs it)")
      ->delimiter(',')
      ->type_name("LIST")
      ->check(CLI::IsMember(architectures));
  app.add_option("--warps", options.warps, "The number of computing warps")
      ->type_name("N")
      ->check(CLI::IsMember({1, 2, 4, 8, 12, 16, 32}));
  app.add_option("--stages", options.stages, "The depth of load pipelines")
      ->type_name("N")
      ->check(CLI::Range(1, 64).description(""));
  addList(app, "--tuning", options.tuningFiles, "Use the winners of 'tric tune'")
      ->type_name("FILE");
  app.add_option_function<int>(
         "-O", [&](int level) { options.optimize = level != 0; }, "-O0 runs no optional passes")
      ->type_name("LEVEL")
      ->check(CLI::Range(0, 3).description(""));
  app.add_flag("--checked", options.checked, "Keep asserts, and check hints, at run time");
  app.add_flag("-g", options.lineInfo, "Add source lines, for Nsight and compute-sanitizer");
  app.add_option("--cuda-path", options.cudaPath, "The CUDA toolkit's folder")->type_name("DIR");
}

void addMessageOptions(CLI::App &app, CompileOptions &options, Words &stages) {
  app.add_option_function<std::string>(
         "-W", [&](const std::string &) { options.warningsAreErrors = true; },
         "-Werror makes warnings fail")
      ->type_name("error")
      ->check(CLI::IsMember({"error"}).description(""));
  app.add_flag("-v,--verbose", options.verbose,
               "Print each variant's registers, shared memory and spills");
  app.add_flag("--report", options.report,
               "Print what each variant needs, and the path of each load, store and dot");
  app.add_flag("--dump-ir{main}", stages,
               "Print a stage: ast, tile, schedule, optimized, gpu, llvm, ptx or all. Bare, it "
               "prints tile, gpu, llvm and ptx")
      ->delimiter(',')
      ->check(CLI::IsMember(stageNames).description(""));
  app.add_flag("--verify-each", options.verifyEach)->envname("TRIC_VERIFY")->group("");
  app.add_option("--llvm-passes", options.llvmPasses)->group("");
}

void addOutputOptions(CLI::App &app, OutputOptions &outputs) {
  auto knownKind = [](const std::string &path) {
    bool known = path.ends_with(".cubin") || path.ends_with(".ptx") || path == "-";
    return known ? "" : "the name must end in .cubin or .ptx, or be - for PTX on standard output";
  };
  app.add_option("-o", outputs.output, "A .cubin, with its header beside it; or a .ptx")
      ->type_name("FILE")
      ->check(knownKind);
  app.add_option("--header", outputs.header, "Write the header here")->type_name("FILE");
  app.add_option("--emit-c", outputs.definitions, "Put the header's definitions in a C file")
      ->type_name("FILE");
  app.add_option("--prefix", outputs.prefix, "Start the C names with this")->type_name("TEXT");
  app.add_option("--depfile", outputs.depfile, "Write Make-style dependencies")->type_name("FILE");
  app.add_option("--manifest", outputs.manifest, "Write the launch plan as JSON")
      ->type_name("FILE");
  app.add_option("--used-definitions", outputs.usedDefinitions,
                 "List the -D names that this source has")
      ->type_name("FILE");
}

void addRunOptions(CLI::App &app, RunOptions &run) {
  addAssignments(app, "arguments", run.arguments,
                 "A number for a scalar or size; a .npy file for a tensor or pointer");
  app.add_option_function<std::string>(
         "--on", [&](const std::string &name) { run.executor = executorNames.at(name); },
         "Where to run (default: the GPU if there is one, else the interpreter)")
      ->type_name("WHERE")
      ->check(CLI::IsMember(executorNames));
  addAssignments(app, "--save", run.saves, "Write a tensor after the run")
      ->type_name("NAME=FILE.npy");
  app.add_option("--seed", run.seed, "Seed the random inputs and the simulator's schedule")
      ->type_name("N");
  app.add_flag("--counters", run.counters,
               "With --on sim, print memory sectors and bank conflicts by source line");
}

void addTimingOptions(CLI::App &app, RunOptions &run, const std::string &argumentsHelp) {
  addAssignments(app, "arguments", run.arguments, argumentsHelp);
  app.add_option_function<std::string>(
         "--on", [&](const std::string &name) { run.executor = executorNames.at(name); },
         "Where to run (default: gpu). The simulator counts instructions in place of time")
      ->type_name("WHERE")
      ->check(CLI::IsMember({"gpu", "sim"}));
  app.add_option("--seed", run.seed, "Seed the random inputs and the simulator's schedule")
      ->type_name("N");
}

/// Adds what only this command takes. False if `name` is no command, and so starts a compile.
bool addCommandOptions(CLI::App &app, const std::string &name, Command &command) {
  if (name == "run") {
    app.description("Runs one kernel, and prints a summary of each output.");
    addRunOptions(app, command.job.emplace<RunOptions>());
  } else if (name == "bench") {
    app.description("Prints one kernel's median time, and its bytes per second.");
    addTimingOptions(app, command.job.emplace<BenchOptions>(),
                     "A number for a scalar or size; a .npy file for a tensor or pointer");
  } else if (name == "tune") {
    app.description("Checks and times the candidates of a kernel's @tune, and writes the winners.");
    TuneOptions &tune = command.job.emplace<TuneOptions>();
    addTimingOptions(
        app, tune,
        "As for 'tric run'. Numbers with commas, as in M=512,4096, make several problems");
    app.add_option("-o", tune.output, "The tuning file (default: the input's name, .tuning.json)")
        ->type_name("FILE");
  } else {
    app.description("Compiles GPU kernels to a cubin and a C header.");
    addOutputOptions(app, command.job.emplace<OutputOptions>());
    app.footer("See also 'tric run --help', 'tric bench --help' and 'tric tune --help'.");
    return false;
  }
  app.name("tric " + name);
  return true;
}

/// Refuses options that would be ignored.
void checkCombination(const Command &command) {
  if (const auto *run = std::get_if<RunOptions>(&command.job)) {
    if (run->counters && run->executor != Executor::Simulator)
      throw CLI::ValidationError("--counters needs --on sim");
    return;
  }
  if (const auto *tune = std::get_if<TuneOptions>(&command.job)) {
    const CompileOptions &options = command.options;
    if (!options.tuningFiles.empty() || !options.dumps.empty() || options.report || options.verbose)
      throw CLI::ValidationError(
          "--tuning, --report, --dump-ir and -v are for one build, and 'tric tune' makes many");
    if (tune->output == "-")
      throw CLI::ValidationError("-o needs a file, which is rewritten as results come in");
  }
  if (!std::holds_alternative<OutputOptions>(command.job))
    return;
  const auto &outputs = std::get<OutputOptions>(command.job);
  std::string interfaceFiles = outputs.header + outputs.definitions;
  if (!command.options.dumps.empty() && outputs.output.empty() &&
      !(interfaceFiles + outputs.depfile + outputs.manifest + outputs.usedDefinitions).empty())
    throw CLI::ValidationError("--dump-ir writes no file without -o");
  if (outputs.output == "-" && !outputs.manifest.empty())
    throw CLI::ValidationError("--manifest names the file with the code, so -o needs one");
  if (!outputs.output.empty() && !outputs.output.ends_with(".cubin") && !interfaceFiles.empty())
    throw CLI::ValidationError("a header comes only with a .cubin; for a header that embeds PTX, "
                               "use an --arch that starts with compute_");
}

} // namespace

std::variant<Command, int> parseCommandLine(int argc, const char *const *argv) {
  CLI::App app("", "tric");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app.set_version_flag("--version", std::string("tric ") + config::version);

  Command command;
  Words stages;
  addSourceOptions(app, command.options);
  bool named = addCommandOptions(app, argc > 1 ? argv[1] : "", command);
  addCodeOptions(app, command.options);
  addMessageOptions(app, command.options, stages);
  for (CLI::Option *option : app.get_options())
    if (option->get_expected_max() > 1)
      option->take_all();

  try {
    app.parse(argc - named, argv + named);
    for (const std::string &stage : stages)
      command.options.dumps.insert(stageNames.at(stage).begin(), stageNames.at(stage).end());
    checkCombination(command);
  } catch (const CLI::ParseError &error) {
    if (error.get_exit_code() == 0)
      return app.exit(error);
    std::cerr << "tric: error: " << error.what() << "\nhint: see '" << app.get_name()
              << " --help'\n";
    return wrongCommandLine;
  }
  return command;
}

} // namespace tric
