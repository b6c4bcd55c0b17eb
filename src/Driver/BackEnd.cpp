// From GPU IR to PTX and cubins. LLVM and ptxas take nearly all of a compile's time, so they work
// on all kernels and targets at once. Messages and results keep the order of the source.

#include "AssemblyMessages.h"
#include "Compiler.h"
#include "Messages.h"
#include "tric/Dialect/CrashNote.h"
#include "tric/Dialect/Tile/Tile.h"
#include "tric/Emit/JoinPtx.h"
#include "tric/Emit/Ptx.h"
#include "tric/Lowering/Lowering.h"
#include "tric/Support/Threads.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Verifier.h"

using namespace mlir;

namespace tric {
namespace {

/// Kernels on their way through LLVM, which share nothing with other parts.
struct Part {
  Part(Build &build, size_t index, Location location)
      : build(&build), index(index), location(location), backEnd(*build.image->target) {}

  Build *build;
  /// Among the parts of its build.
  size_t index;
  /// Of its first kernel.
  Location location;
  emit::PtxBackEnd backEnd;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;

  std::string optimized, ptx;
  /// A fault in the environment, and LLVM's complaint about the code.
  std::string fault, rejection;
};

std::vector<SmallVector<tile::KernelOp>> divide(ModuleOp module, bool lineInfo) {
  std::vector<SmallVector<tile::KernelOp>> groups(1);
  for (tile::KernelOp kernel : module.getOps<tile::KernelOp>()) {
    if (!lineInfo && !groups.back().empty())
      groups.emplace_back();
    groups.back().push_back(kernel);
  }
  return groups;
}

/// LLVM copies file names into comments, and ptxas takes only ASCII even there.
void makeCommentsAscii(std::string &ptx) {
  bool inComment = false;
  for (size_t i = 1; i < ptx.size(); ++i) {
    inComment = ptx[i] != '\n' && (inComment || (ptx[i] == '/' && ptx[i - 1] == '/'));
    if (inComment && !llvm::isASCII(ptx[i]))
      ptx[i] = '?';
  }
}

void generate(Part &part, const CompileOptions &options) {
  CrashNote working(part.location, "LLVM");
  StringRef passes =
      options.llvmPasses.empty() ? emit::PtxBackEnd::standardPasses : options.llvmPasses.c_str();
  std::unique_ptr<llvm::Module> module = std::move(part.module);
  if (llvm::Error error = part.backEnd.optimize(*module, emit::Toolkit(options.cudaPath), passes)) {
    part.fault = toString(std::move(error));
    return;
  }
  emit::makeJoinable(*module, part.index);
  if (options.dumps.contains(Stage::Llvm))
    llvm::raw_string_ostream(part.optimized) << *module;
  if (llvm::Error error = part.backEnd.emit(*module).moveInto(part.ptx))
    part.rejection = toString(std::move(error));
  makeCommentsAscii(part.ptx);
}

} // namespace

bool Compiler::emitPtx(MutableArrayRef<Build> builds, bool lineInfo) {
  std::deque<Part> parts;
  std::vector<std::pair<unsigned, Part *>> bySize;
  for (Build &build : builds) {
    for (auto [index, kernels] : llvm::enumerate(divide(build.module, lineInfo))) {
      Part &part = parts.emplace_back(
          build, index, kernels.empty() ? build.module.getLoc() : kernels.front().getLoc());
      part.module = lowerToLlvm(kernels, part.context, part.backEnd.dataLayout(), lineInfo);
      if (!part.module || diags.hasErrors())
        return false;
      if (options.dumps.contains(Stage::EachPass))
        llvm::outs() << "// -----// IR Dump After lowering //----- //\n" << *part.module;
      if (options.verifyEach && llvm::verifyModule(*part.module, &llvm::errs()))
        return fail(diags, "internal error: lowering made invalid LLVM IR");
      bySize.emplace_back(part.module->getInstructionCount(), &part);
    }
  }
  llvm::stable_sort(bySize, [](auto &a, auto &b) { return a.first > b.first; });
  forEachInParallel(parts.size(), [&](size_t i) { generate(*bySize[i].second, options); });

  for (Build &build : builds) {
    auto own = llvm::make_filter_range(parts, [&](Part &part) { return part.build == &build; });
    for (Part &part : own)
      if (!part.fault.empty())
        return fail(diags, part.fault);
    dump(Stage::Llvm, [&](raw_ostream &os) {
      for (Part &part : own)
        os << part.optimized;
    });
    for (Part &part : own) {
      if (!part.rejection.empty()) {
        reportRejection(build.module, part.rejection, "", diags);
        return false;
      }
      emit::appendPtx(build.ptx, part.ptx);
    }
    build.image->code = build.ptx;
    dump(Stage::Ptx, [&](raw_ostream &os) { os << build.ptx; });
  }
  return true;
}

bool Compiler::assemble(MutableArrayRef<Build> builds) {
  std::vector<emit::Assembly> assemblies(builds.size());
  std::vector<std::string> faults(builds.size());
  forEachInParallel(builds.size(), [&](size_t i) {
    if (llvm::Error error = emit::assemble(builds[i].ptx, *builds[i].image->target,
                                           emit::Toolkit(options.cudaPath), options.lineInfo)
                                .moveInto(assemblies[i]))
      faults[i] = toString(std::move(error));
  });
  for (auto [build, assembly, fault] : llvm::zip_equal(builds, assemblies, faults)) {
    if (!fault.empty())
      return fail(diags, fault);
    if (!reportAssembly(build.module, *build.image, assembly, options,
                        printsData ? llvm::errs() : llvm::outs(), diags))
      return false;
    build.cubin = std::move(assembly.cubin);
    if (!build.image->target->embedsPtx)
      build.image->code = build.cubin;
  }
  return true;
}

} // namespace tric
