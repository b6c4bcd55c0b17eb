// NumPy's `.npy` files: format versions 1 to 3, either byte order, and C or Fortran order.

#ifndef TRIC_SUPPORT_NPY_H
#define TRIC_SUPPORT_NPY_H

#include "tric/Support/Array.h"

#include <string_view>

namespace tric {

struct NpyFile {
  /// Row-major, whatever the file's order.
  Array array;
  bool fortranOrder = false;
};

/// The error is a clause about the file, such as "it is cut short".
llvm::Expected<NpyFile> parseNpy(std::string_view contents);

/// `bf16` and the 8-bit floats, which NumPy lacks, are written as `float32`.
llvm::Expected<std::string> formatNpy(const Array &array);

} // namespace tric

#endif
