// RUN: tric-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @floor_division
// CHECK-DAG:   %[[QUOTIENT:.*]] = arith.constant -4 : i64
// CHECK-DAG:   %[[REST:.*]] = arith.constant 1 : i64
// CHECK-DAG:   %[[SEVEN:.*]] = arith.constant -7 : i64
// CHECK-DAG:   %[[LEAST:.*]] = arith.constant -9223372036854775808 : i64
// CHECK:       tile.print {{.*}}, %[[QUOTIENT]], %[[REST]], %[[SEVEN]], %[[LEAST]] :
tile.kernel @floor_division(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %seven = arith.constant -7 : i64
  %two = arith.constant 2 : i64
  %zero = arith.constant 0 : i64
  %minus = arith.constant -1 : i64
  %least = arith.constant -9223372036854775808 : i64
  %0 = tile.floordiv %seven, %two : i64
  %1 = tile.floormod %seven, %two : i64
  %2 = tile.floordiv %seven, %zero : i64
  %3 = tile.floordiv %least, %minus : i64
  tile.print ["", "", "", "", ""] unsigned [false, false, false, false], %0, %1, %2, %3 : i64, i64, i64, i64
}

// CHECK-LABEL: @conversions_clamp
// CHECK-DAG:   %[[SMALL:.*]] = arith.constant 4.480000e+02 : f8E4M3FN
// CHECK-DAG:   %[[HALF:.*]] = arith.constant 0x7C00 : f16
// CHECK-DAG:   %[[BYTE:.*]] = arith.constant 127 : i8
// CHECK:       tile.print {{.*}}, %[[SMALL]], %[[HALF]], %[[BYTE]] :
tile.kernel @conversions_clamp(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %big = arith.constant 1.0e6 : f32
  %0 = tile.convert %big : f32 -> f8E4M3FN
  %1 = tile.convert %big : f32 -> f16
  %2 = tile.convert %big : f32 -> i8
  tile.print ["", "", "", ""] unsigned [false, false, false], %0, %1, %2 : f8E4M3FN, f16, i8
}

// A detour through a narrower type rounds, and one through a wider type does not.
// CHECK-LABEL: @conversion_chains
// CHECK:       %[[HALF:.*]] = tile.convert %arg1 : f32 -> f16
// CHECK-NEXT:  %[[ROUNDED:.*]] = tile.convert %[[HALF]] : f16 -> f32
// CHECK-NEXT:  tile.print {{.*}}, %[[ROUNDED]], %[[HALF]] :
tile.kernel @conversion_chains(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">},
                               %x: f32 {tile.param = #tile.param<"x", in scalar "f32">}) {
  tile.grid %n, %n, %n
  %0 = tile.convert %x : f32 -> f16
  %1 = tile.convert %0 : f16 -> f32
  %2 = tile.convert %1 : f32 -> f16
  tile.print ["", "", ""] unsigned [false, false], %1, %2 : f32, f16
}

// CHECK-LABEL: @move_chains
// CHECK:       %[[BOX:.*]] = tile.reshape %{{.*}} : tensor<24xi64> -> tensor<2x3x4xi64>
// CHECK-NEXT:  tile.permute %[[BOX]] [2, 1, 0] : tensor<2x3x4xi64> -> tensor<4x3x2xi64>
// CHECK-NEXT:  tile.print
tile.kernel @move_chains(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %0 = tile.iota : tensor<24xi64>
  %1 = tile.reshape %0 : tensor<24xi64> -> tensor<6x4xi64>
  %2 = tile.reshape %1 : tensor<6x4xi64> -> tensor<2x3x4xi64>
  %3 = tile.permute %2 [1, 2, 0] : tensor<2x3x4xi64> -> tensor<3x4x2xi64>
  %4 = tile.permute %3 [1, 0, 2] : tensor<3x4x2xi64> -> tensor<4x3x2xi64>
  tile.print ["", ""] unsigned [false], %4 : tensor<4x3x2xi64>
}
