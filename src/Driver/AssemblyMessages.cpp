#include "AssemblyMessages.h"

#include "Messages.h"
#include "Report.h"
#include "tric/Dialect/Tile/Tile.h"
#include "tric/Scheduler/Scheduler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace tric {
namespace {

/// The whole of the inline PTX that holds a line, or else that line.
StringRef ptxAround(StringRef ptx, unsigned line) {
  if (line == 0)
    return "";
  StringRef rest = ptx;
  while (--line)
    rest = rest.split('\n').second;
  StringRef own = rest.split('\n').first;
  // Without its semicolon, an instruction is found to be wrong only after the block has ended.
  size_t at = ptx.size() - rest.size(), begin = ptx.take_front(at).rfind("// begin inline asm");
  if (begin == StringRef::npos)
    return own;
  size_t end = ptx.find("// end inline asm", begin);
  StringRef between = ptx.slice(end, at);
  return between.contains(';') ? own : ptx.slice(begin, end);
}

/// Whether `ptx` is `text` with its operands filled in.
bool cameFrom(StringRef ptx, StringRef text) {
  for (StringRef piece : llvm::split(text, '$')) {
    if (piece.starts_with('{') && piece.data() != text.data())
      piece = piece.split('}').second;
    piece = piece.ltrim("0123456789").trim();
    size_t at = ptx.find(piece);
    if (at == StringRef::npos)
      return false;
    ptx = ptx.drop_front(at + piece.size());
  }
  return true;
}

void printUsage(const plan::EntryPoint &entry, const plan::Variant &variant, const Target &target,
                const emit::KernelUsage &usage) {
  llvm::errs() << llvm::formatv(
      "{0} ({1}, {2}): {3} threads, {4} registers, {5} bytes of shared memory, {6} bytes of stack, "
      "{7} bytes spilled\n",
      entry.name, variant.name, target.name, variant.threads, usage.registers, variant.sharedBytes,
      usage.stackBytes, usage.spillStoreBytes);
  for (const std::string &note : usage.notes)
    llvm::errs() << "  ptxas: " << note << '\n';
}

void warnOfSpill(Location location, const plan::EntryPoint &entry, const plan::Variant &variant,
                 unsigned bytes, Diagnostics &diags) {
  std::string which = entry.variants().size() > 1 ? " in its variant '" + variant.name + "'" : "";
  reportAt(diags, Severity::Warning, location,
           llvm::formatv("'{0}' needs more registers than a thread has{1}, and spills {2} bytes "
                         "to slower memory",
                         entry.name, which, bytes))
      << hint << "use smaller tiles, or spread them over more warps";
}

} // namespace

void reportRejection(ModuleOp module, StringRef complaint, StringRef ptx, Diagnostics &diags) {
  tile::AsmOp culprit;
  module.walk([&](tile::AsmOp op) {
    if (!culprit && (ptx.empty() || cameFrom(ptx, op.getText())))
      culprit = op;
  });
  if (culprit)
    reportAt(diags, Severity::Error, culprit.getLoc(),
             "the PTX in this 'asm' is not valid: " + complaint.trim());
  else
    diags.report(Severity::Error) << "internal error: tric made invalid GPU code: "
                                  << complaint.trim() << note() << "in: " << ptx.trim() << hint
                                  << "please report this, with the source; -O0 may avoid it";
}

bool reportAssembly(ModuleOp module, const plan::Image &image, emit::Assembly &assembly,
                    const CompileOptions &options, raw_ostream &report, Diagnostics &diags) {
  if (assembly.cubin.empty()) {
    reportRejection(module, assembly.rejection, ptxAround(image.code, assembly.rejectedLine),
                    diags);
    return false;
  }

  SymbolTable kernels(module);
  for (const plan::EntryPoint &entry : image.entryPoints) {
    bool warned = false;
    std::vector<const plan::Variant *> variants = entry.variants();
    for (const plan::Variant &variant : llvm::make_pointee_range(variants)) {
      const emit::KernelUsage &usage = assembly.usage[variant.symbol];
      if (options.verbose)
        printUsage(entry, variant, *image.target, usage);
      if (options.report)
        printReport(report, entry, variant, kernels.lookup<tile::KernelOp>(variant.symbol), usage);
      // A few words are nothing to act on for an author who did not pick the tiles.
      bool isScheduled =
          !scheduler::notesOn(kernels.lookup<tile::KernelOp>(variant.symbol)).empty();
      if (usage.spillStoreBytes > (isScheduled ? 64 : 0) && !std::exchange(warned, true))
        warnOfSpill(kernels.lookup(variant.symbol)->getLoc(), entry, variant, usage.spillStoreBytes,
                    diags);
    }
  }
  return !diags.hasErrors();
}

} // namespace tric
