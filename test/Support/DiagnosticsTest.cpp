#include "tric/Support/Diag.h"

#include <gtest/gtest.h>

namespace tric {
namespace {

struct DiagnosticsTest : testing::Test {
  std::string text;
  llvm::raw_string_ostream out{text};
  Diagnostics diags{out};
  const SourceFile &file = diags.addFile("k.tri", "\xEF\xBB\xBF"
                                                  "a\r\n\t\"é\" + name\rb");
};

TEST_F(DiagnosticsTest, ColumnsCountCharactersAndAnyLineEndCounts) {
  uint32_t name = file.text().find("name");
  EXPECT_EQ(file.positionOf(name).line, 2u);
  EXPECT_EQ(file.positionOf(name).column, 8u);
  EXPECT_EQ(file.offsetOf({2, 8}), name);
  EXPECT_EQ(file.line(3), "b");
}

TEST_F(DiagnosticsTest, ASpanWithNoEndUnderlinesItsWord) {
  diags.report(Severity::Remark, {"k.tri", {2, 8}, {}}) << "text" << hint << "advice";
  EXPECT_EQ(text, "k.tri:2:8: remark: text\n\t\"é\" + name\n\t      ^~~~\nhint: advice\n");
  EXPECT_FALSE(diags.hasErrors());
}

TEST_F(DiagnosticsTest, AFileThatWasNotAddedIsNotQuoted) {
  diags.report(Severity::Error, {"other.tri", {9, 2}, {9, 5}}) << "text";
  diags.report(Severity::Error) << "nowhere";
  EXPECT_EQ(text, "other.tri:9:2: error: text\ntric: error: nowhere\n");
  EXPECT_EQ(diags.errorCount(), 2u);
}

TEST_F(DiagnosticsTest, ARepeatedMessageIsPrintedOnce) {
  for (int i = 0; i < 3; ++i)
    diags.report(Severity::Warning) << "again";
  EXPECT_EQ(text, "tric: warning: again\n");
}

TEST_F(DiagnosticsTest, ALongLineIsQuotedAroundTheSpan) {
  std::string filler(5000, ' ');
  diags.addFile("long.tri", filler + "x" + filler);
  diags.report(Severity::Error, {"long.tri", {1, 5001}, {}}) << "text";
  EXPECT_LT(text.size(), 500u);
  size_t quoted = text.find('\n') + 1, marks = text.find('\n', quoted) + 1;
  EXPECT_EQ(text.find('x', quoted) - quoted, text.find('^') - marks);
}

} // namespace
} // namespace tric
