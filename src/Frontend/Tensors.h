// Tensors over memory, and the places in them that are read and written.

#ifndef TRIC_FRONTEND_TENSORS_H
#define TRIC_FRONTEND_TENSORS_H

#include "Indexing.h"

namespace tric::frontend {

//===--- Tensors.cpp ---===//

/// A tensor over a pointer. It is contiguous and row-major if there are no `strides`.
Tensor makeTensor(Emitter &e, const Array &pointer, ArrayRef<mlir::Value> sizes,
                  ArrayRef<mlir::Value> strides = {});
/// `tensor.at[subscripts]`
Tensor windowOf(Emitter &e, const Tensor &tensor, ArrayRef<Subscript> subscripts);
/// `tensor.reshape(shape)`. With `checked`, it asserts that the total is the same.
Tensor reshapeTensor(Emitter &e, const Value &tensor, const Value &shape, bool checked);
/// The same elements in the one form that all tensors of a rank can take, so that control flow can
/// choose between them part by part: no offsets or steps, and a `first` on each axis.
Tensor normalize(Emitter &e, const Tensor &tensor);

//===--- Places.cpp ---===//

/// Some elements of a tensor. The selection has an entry for each axis in memory.
struct Place {
  Tensor tensor;
  Selection selection;
};
Place placeIn(Emitter &e, const Tensor &tensor, ArrayRef<Subscript> subscripts);

/// Pointers, and a mask of those that may be used. A null mask is all of them.
struct Addresses {
  Array pointers;
  mlir::Value mask;
};
Addresses addressesOf(Emitter &e, const Place &place);

/// `mask` and `other` may be `None`.
Array load(Emitter &e, const Place &place, const Value &mask, const Value &other);
Array load(Emitter &e, Addresses from, const Value &mask, const Value &other);
void store(Emitter &e, const Place &place, const Value &value, const Value &mask);
void store(Emitter &e, Addresses to, const Value &value, const Value &mask);

/// Null for `None` or `True`.
mlir::Value toMask(Emitter &e, const Value &mask);
void checkWritable(Emitter &e, Permission permission);

} // namespace tric::frontend

#endif
