#include "Messages.h"

using namespace mlir;

namespace tric {
namespace {

/// The places that a location names, from the innermost call outward.
void collectSpans(Location location, std::vector<FileSpan> &spans) {
  if (auto range = dyn_cast<FileLineColRange>(location)) {
    FileSpan span{range.getFilename().str(), {range.getStartLine(), range.getStartColumn()}};
    if (range.getEndLine() != range.getStartLine() || range.getEndColumn() > range.getStartColumn())
      span.end = {range.getEndLine(), range.getEndColumn()};
    spans.push_back(std::move(span));
  } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
    collectSpans(call.getCallee(), spans);
    collectSpans(call.getCaller(), spans);
  } else if (auto named = dyn_cast<NameLoc>(location)) {
    collectSpans(named.getChildLoc(), spans);
  } else if (auto fused = dyn_cast<FusedLoc>(location)) {
    size_t before = spans.size();
    for (Location part : fused.getLocations())
      if (spans.size() == before)
        collectSpans(part, spans);
  }
}

} // namespace

FileSpan spanOf(Location location) {
  std::vector<FileSpan> spans;
  collectSpans(location, spans);
  return spans.empty() ? FileSpan() : spans.front();
}

tric::Diagnostic reportAt(Diagnostics &diags, Severity severity, Location location,
                          const llvm::Twine &text) {
  std::vector<FileSpan> spans;
  collectSpans(location, spans);
  tric::Diagnostic message = diags.report(severity, spans.empty() ? FileSpan() : spans.front());
  message << text;
  for (size_t i = 1; i < spans.size(); ++i)
    message << note(spans[i]) << "called from here";
  return message;
}

void forward(Diagnostics &diags, mlir::Diagnostic &diagnostic) {
  Severity severity = diagnostic.getSeverity() == DiagnosticSeverity::Error     ? Severity::Error
                      : diagnostic.getSeverity() == DiagnosticSeverity::Warning ? Severity::Warning
                                                                                : Severity::Remark;
  tric::Diagnostic message = reportAt(diags, severity, diagnostic.getLocation(), diagnostic.str());
  for (mlir::Diagnostic &extra : diagnostic.getNotes()) {
    std::string text = extra.str();
    if (StringRef rest = text; rest.consume_front("hint: "))
      message << hint << rest;
    else
      message << note(spanOf(extra.getLocation())) << text;
  }
}

bool fail(Diagnostics &diags, const llvm::Twine &text) {
  diags.report(Severity::Error) << text;
  return false;
}

bool fail(Diagnostics &diags, llvm::Error error) {
  return fail(diags, llvm::toString(std::move(error)));
}

} // namespace tric
