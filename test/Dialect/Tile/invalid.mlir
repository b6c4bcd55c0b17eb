// RUN: tric-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{argument 0 has no 'tile.param'}}
tile.kernel @k(%n: i64) {
  tile.grid %n, %n, %n
}

// -----

// expected-error @below {{argument 'n' must be 'i32'}}
tile.kernel @k(%n: i64 {tile.param = #tile.param<"n", in scalar "i32">}) {
  tile.grid %n, %n, %n
}

// -----

// expected-error @below {{'long' is not an element type}}
tile.kernel @k(%n: i64 {tile.param = #tile.param<"n", in scalar "long">}) {
  tile.grid %n, %n, %n
}

// -----

// expected-error @below {{needs exactly one 'tile.grid'}}
tile.kernel @k(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  tile.grid %n, %n, %n
}

// -----

// expected-error @below {{must have 1, 2, 4, 8, 12, 16 or 32 warps}}
tile.kernel @k(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) attributes {warps = 3 : i32} {
  tile.grid %n, %n, %n
}

// -----

%n = arith.constant 1 : i64
// expected-error @below {{needs a range that is not empty and fits its type}}
%0 = tile.bounded %n from 2 to 1 : i64

// -----

%h = arith.constant 1 : i8
// expected-error @below {{needs a range that is not empty and fits its type}}
%0 = tile.bounded %h from 0 to 128 : i8

// -----

%n = arith.constant 1 : i64
// expected-error @below {{needs one flag for each value, and one text more}}
tile.print ["a"] unsigned [false], %n : i64

// -----

%b = arith.constant true
// expected-error @below {{expects parent op 'tile.kernel'}}
tile.require %b, "text"

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
// expected-error @below {{needs one size and one stride for each axis}}
%0 = tile.tensor %p[%n] strides[%n] : !tile.tensor<2, f32>

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%t = tile.tensor %p[%n, %n] strides[%n, %n] : !tile.tensor<2, f32>
// expected-error @below {{must have the tensor's element type}}
%0 = tile.load %t[%n, %n] axes [] steps [] : !tile.tensor<2, f32> -> f16

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%t = tile.tensor %p[%n, %n] strides[%n, %n] : !tile.tensor<2, f32>
// expected-error @below {{needs one offset for each axis of the tensor}}
%0 = tile.load %t[%n] axes [] steps [] : !tile.tensor<2, f32> -> f32

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%t = tile.tensor %p[%n, %n] strides[%n, %n] : !tile.tensor<2, f32>
// expected-error @below {{needs one axis and one step for each axis of the tile}}
%0 = tile.load %t[%n, %n] axes [0] steps [1] : !tile.tensor<2, f32> -> tensor<4x4xf32>

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%t = tile.tensor %p[%n, %n] strides[%n, %n] : !tile.tensor<2, f32>
// expected-error @below {{cannot walk axis 1}}
%0 = tile.load %t[%n, %n] axes [1, 1] steps [1, 1] : !tile.tensor<2, f32> -> tensor<4x4xf32>

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%t = tile.tensor %p[%n, %n] strides[%n, %n] : !tile.tensor<2, f32>
// expected-error @below {{cannot walk axis -1}}
%0 = tile.load %t[%n, %n] axes [-1] steps [1] : !tile.tensor<2, f32> -> tensor<4xf32>

// -----

%n = arith.constant 1 : i64
%m = arith.constant dense<1.0> : tensor<4x2xf32>
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%t = tile.tensor %p[%n, %n] strides[%n, %n] : !tile.tensor<2, f32>
// expected-error @below {{needs positive steps}}
tile.store %t[%n, %n] axes [0, 1] steps [1, 0], %m : !tile.tensor<2, f32>, tensor<4x2xf32>

// -----

%n = arith.constant 1 : i64
%i = tile.iota : tensor<4xi64>
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
// expected-error @below {{if an operand is non-scalar, then there must be at least one non-scalar result}}
%0 = tile.addptr %p, %i : !tile.ptr<f32>, tensor<4xi64>

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%q = tile.splat %p : tensor<4x!tile.ptr<f32>>
// expected-error @below {{needs offsets of the pointers' shape}}
%0 = tile.addptr %q, %n : tensor<4x!tile.ptr<f32>>, i64

// -----

%n = arith.constant 1 : i64
// expected-error @below {{needs a pointer on one side}}
%0 = tile.ptr_cast %n : i64 -> i64

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
// expected-error @below {{needs a value, unless it is a load}}
%0 = tile.atomic add relaxed %p : !tile.ptr<f32>

// -----

%n = arith.constant 1 : i64
%f = arith.constant 1.0 : f32
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
// expected-error @below {{has an expected value if and only if it is a cas}}
%0 = tile.atomic add relaxed %p, %f expected %f : !tile.ptr<f32>

// -----

%n = arith.constant 1 : i64
%f = arith.constant 1.0 : f32
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
// expected-error @below {{does not exist for 'f32'}}
%0 = tile.atomic xor relaxed %p, %f : !tile.ptr<f32>

// -----

// expected-error @below {{must have rank 1}}
%0 = tile.iota : tensor<2x2xi64>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{must keep the rank}}
%0 = tile.broadcast %i : tensor<4xi64> -> tensor<4x4xi64>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{can only repeat axes of size 1}}
%0 = tile.broadcast %i : tensor<4xi64> -> tensor<8xi64>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{must keep the number of elements}}
%0 = tile.reshape %i : tensor<4xi64> -> tensor<3xi64>

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{must name each axis once}}
%0 = tile.permute %m [1, 1] : tensor<4x2xf32> -> tensor<2x2xf32>

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{must have the source's shape in that order}}
%0 = tile.permute %m [1, 0] : tensor<4x2xf32> -> tensor<4x2xf32>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{needs one offset, step and size for each axis}}
%0 = tile.slice %i [0, 0] steps [1] : tensor<4xi64> -> tensor<2xi64>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{must lie inside the source}}
%0 = tile.slice %i [1] steps [3] : tensor<4xi64> -> tensor<2xi64>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{has no such axis}}
%0 = tile.concat %i, %i axis 1 : tensor<4xi64>, tensor<4xi64> -> tensor<8xi64>

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
%s = arith.constant dense<1.0> : tensor<4x4xf32>
// expected-error @below {{needs sources that agree on the other axes}}
%0 = tile.concat %m, %s axis 0 : tensor<4x2xf32>, tensor<4x4xf32> -> tensor<8x4xf32>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{must be as long as its sources together}}
%0 = tile.concat %i, %i axis 0 : tensor<4xi64>, tensor<4xi64> -> tensor<9xi64>

// -----

%n = arith.constant 1 : i64
%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{needs one index for each axis}}
%0 = tile.take %m[%n] : (tensor<4x2xf32>, i64) -> f32

// -----

%n = arith.constant 1 : i64
%i = tile.iota : tensor<4xi64>
// expected-error @below {{must keep the element type}}
%0 = tile.take %i[%n] : (tensor<4xi64>, i64) -> f32

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{needs indices of the result's shape}}
%0 = tile.take %i[%i] : (tensor<4xi64>, tensor<4xi64>) -> i64

// -----

%n = arith.constant 1 : i64
// expected-error @below {{needs a float on one side}}
%0 = tile.convert %n : i64 -> i32

// -----

%f = arith.constant 1.0 : f32
// expected-error @below {{does not take i1}}
%0 = tile.convert %f : f32 -> i1

// -----

%f = arith.constant 1.0 : f32
// expected-error @below {{takes 2 operands}}
%0 = tile.approx div %f : f32

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{needs operands that all have rank 2, or all rank 3}}
%0 = tile.dot %i, %i, %i : tensor<4xi64>, tensor<4xi64> -> tensor<4xi64>

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
%s = arith.constant dense<1.0> : tensor<4x4xf32>
// expected-error @below {{needs the shapes [M, K], [K, N] and [M, N]}}
%0 = tile.dot %m, %s, %s : tensor<4x2xf32>, tensor<4x4xf32> -> tensor<4x4xf32>

// -----

%s = arith.constant dense<1.0> : tensor<4x4xf32>
%w = arith.constant dense<1.0> : tensor<4x4xf16>
// expected-error @below {{needs operands of one type}}
%0 = tile.dot %w, %s, %s : tensor<4x4xf16>, tensor<4x4xf32> -> tensor<4x4xf32>

// -----

%w = arith.constant dense<1.0> : tensor<4x4xf16>
// expected-error @below {{cannot add products of 'f16' to 'f16'}}
%0 = tile.dot %w, %w, %w : tensor<4x4xf16>, tensor<4x4xf16> -> tensor<4x4xf16>

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{needs ascending axes of its source}}
%0 = tile.reduce commutative %m axes [1, 0] : (tensor<4x2xf32>) -> f32 {
^bb0(%x: f32, %y: f32):
  tile.yield %x : f32
}

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{must be commutative to have several axes}}
%0 = tile.reduce %m axes [0, 1] : (tensor<4x2xf32>) -> f32 {
^bb0(%x: f32, %y: f32):
  tile.yield %x : f32
}

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{has a result of the wrong shape or element type}}
%0 = tile.reduce %m axes [0] : (tensor<4x2xf32>) -> tensor<4xf32> {
^bb0(%x: f32, %y: f32):
  tile.yield %x : f32
}

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{needs one result for each source}}
%0 = tile.reduce %m, %m axes [0] : (tensor<4x2xf32>, tensor<4x2xf32>) -> tensor<2xf32> {
^bb0(%x: f32, %y: f32):
  tile.yield %x : f32
}

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
%s = arith.constant dense<1.0> : tensor<4x4xf32>
// expected-error @below {{needs sources of one shape}}
%0:2 = tile.reduce %m, %s axes [1] : (tensor<4x2xf32>, tensor<4x4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
^bb0(%x: f32, %y: f32):
  tile.yield %x : f32
}

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{needs a combiner that takes two elements and yields one}}
%0 = tile.scan %i axis 0 : (tensor<4xi64>) -> tensor<4xi64> {
^bb0(%x: f32, %y: f32):
  tile.yield %x : f32
}

// -----

%m = arith.constant dense<1.0> : tensor<4x2xf32>
// expected-error @below {{has no such axis}}
%0 = tile.scan %m axis 2 : (tensor<4x2xf32>) -> tensor<4x2xf32> {
^bb0(%x: f32, %y: f32):
  tile.yield %x : f32
}

// -----

%n = arith.constant 1 : i64
%p = tile.ptr_cast %n : i64 -> !tile.ptr<f32>
%q = tile.splat %p : tensor<4x!tile.ptr<f32>>
// expected-error @below {{cannot sort pointers}}
%0:2 = tile.sort %q axis 0 : tensor<4x!tile.ptr<f32>>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{has no such axis}}
%0:2 = tile.sort %i axis 1 : tensor<4xi64>

// -----

%i = tile.iota : tensor<4xi64>
// expected-error @below {{must have rank 1}}
%0 = tile.histogram %i : tensor<4xi64> -> tensor<2x2xi32>
