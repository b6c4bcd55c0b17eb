#include "tric/Simulator/Simulator.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace tric::sim {
namespace {

template <class T>
bool parseNumber(std::string_view text, uint64_t least, uint64_t most, T &value) {
  uint64_t number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least || number > most)
    return false;
  value = number;
  return true;
}

template <class Parse>
void read(const char *name, const char *expected, Parse parse) {
  const char *text = std::getenv(name);
  if (text && *text && !parse(std::string_view(text)))
    std::fprintf(stderr, "warning: %s=%s is ignored; it must be %s\n", name, text, expected);
}

} // namespace

Options optionsFromEnvironment(Options options) {
  read("TRIC_SIM_SEED", "a number",
       [&](std::string_view text) { return parseNumber(text, 0, UINT64_MAX, options.seed); });
  read("TRIC_SIM_SMS", "1 to 1024",
       [&](std::string_view text) { return parseNumber(text, 1, 1024, options.numSms); });
  read("TRIC_SIM_COUNTERS", "0 or 1",
       [&](std::string_view text) { return parseNumber(text, 0, 1, options.counters); });
  read("TRIC_SIM_ARCH", "an architecture such as sm_90", [&](std::string_view text) {
    text.remove_prefix(text.starts_with("sm_") ? 3 : 0);
    text.remove_suffix(text.ends_with('a'));
    return parseNumber(text, 80, 999, options.arch);
  });
  read("TRIC_SIM_COMPLETION", "late or random", [&](std::string_view text) {
    if (text != "late" && text != "random")
      return false;
    options.completion = text == "late" ? Completion::Late : Completion::Random;
    return true;
  });
  return options;
}

} // namespace tric::sim
