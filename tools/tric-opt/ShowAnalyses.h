#ifndef TRIC_OPT_SHOWANALYSES_H
#define TRIC_OPT_SHOWANALYSES_H

namespace tric {

/// Adds `--tile-show-analyses`, which writes what the analyses know into attributes.
void registerShowAnalyses();

} // namespace tric

#endif
