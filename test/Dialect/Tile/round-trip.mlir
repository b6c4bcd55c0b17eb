// Every operation prints as it was written, and parses back from that and from the generic form.
// RUN: tric-opt %s | tric-opt | FileCheck %s
// RUN: tric-opt %s --mlir-print-op-generic | tric-opt | FileCheck %s

// CHECK-LABEL: tile.kernel @launch(
// CHECK-SAME:    !tile.ptr<f16> {tile.param = #tile.param<"X", inout strided "f16">}
// CHECK-SAME:    attributes {cluster = 2 : i32, doc = "Text.", entry = "e", persistent = true, stages = 3 : i32, variant = "fast", warps = 8 : i32}
// CHECK:      tile.num_sms
// CHECK-NEXT: tile.grid %arg2, %arg2, %0
// CHECK-NEXT: tile.extent %arg0[%arg2] : !tile.ptr<f16>
// CHECK-NEXT: arith.cmpi
// CHECK-NEXT: tile.require %1, "too long"
// CHECK-NEXT: tile.guard %1, "N is small"
// CHECK-NEXT: tile.assert %1, "wrong"
// CHECK-NEXT: tile.assume %1
// CHECK-NEXT: tile.program_id 2
// CHECK-NEXT: tile.num_programs 1
// CHECK-NEXT: tile.multiple_of %arg0, 16 : !tile.ptr<f16>
// CHECK-NEXT: tile.bounded %arg2 from -4 to 9 : i64
// CHECK-NEXT: tile.print ["a", ""] unsigned [true], %2 : i64
// CHECK-NEXT: tile.print ["b"] unsigned []
tile.kernel @launch(%x: !tile.ptr<f16> {tile.param = #tile.param<"X", inout strided "f16">},
                    %s: i64 {tile.param = #tile.param<"X", in stride "i64">},
                    %n: i64 {tile.param = #tile.param<"N", in size "i64">})
    attributes {doc = "Text.", warps = 8 : i32, stages = 3 : i32, cluster = 2 : i32, persistent = true,
                entry = "e", variant = "fast"} {
  %sms = tile.num_sms
  tile.grid %n, %n, %sms
  tile.extent %x[%n] : !tile.ptr<f16>
  %small = arith.cmpi slt, %n, %sms : i64
  tile.require %small, "too long"
  tile.guard %small, "N is small"
  tile.assert %small, "wrong"
  tile.assume %small
  %id = tile.program_id 2
  %count = tile.num_programs 1
  %aligned = tile.multiple_of %x, 16 : !tile.ptr<f16>
  %bounded = tile.bounded %n from -4 to 9 : i64
  tile.print ["a", ""] unsigned [true], %id : i64
  tile.print ["b"] unsigned []
}

// CHECK-LABEL: tile.kernel @memory(
// CHECK:      %[[T:.*]] = tile.tensor %arg0[%arg1, %arg1] strides[%arg1, %arg1] : !tile.tensor<2, i32>
// CHECK-NEXT: tile.load %[[T]][%arg1, %arg1] axes [] steps [] : !tile.tensor<2, i32> -> i32
// CHECK-NEXT: tile.load %[[T]][%arg1, %arg1] axes [1, -1] steps [2, 1] mask %{{.*}} other %{{.*}} : !tile.tensor<2, i32> -> tensor<3x1xi32>
// CHECK-NEXT: tile.store %[[T]][%arg1, %arg1] axes [0, 1] steps [1, 1], %{{.*}} mask %{{.*}} : !tile.tensor<2, i32>, tensor<3x1xi32>
// CHECK-NEXT: tile.splat %arg0 : tensor<3x1x!tile.ptr<i32>>
// CHECK-NEXT: %[[P:.*]] = tile.addptr %{{.*}}, %{{.*}} : tensor<3x1x!tile.ptr<i32>>, tensor<3x1xi32>
// CHECK-NEXT: tile.ptr_cast %arg0 : !tile.ptr<i32> -> i64
// CHECK-NEXT: tile.gather %[[P]] mask %{{.*}} other %{{.*}} : tensor<3x1x!tile.ptr<i32>>
// CHECK-NEXT: tile.scatter %[[P]], %{{.*}} mask %{{.*}} : tensor<3x1x!tile.ptr<i32>>
// CHECK-NEXT: tile.atomic load acquire %arg0 : !tile.ptr<i32>
// CHECK-NEXT: tile.atomic cas acq_rel system %[[P]], %{{.*}} expected %{{.*}} mask %{{.*}} : tensor<3x1x!tile.ptr<i32>>
tile.kernel @memory(%p: !tile.ptr<i32> {tile.param = #tile.param<"p", out pointer "u32">},
                    %n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %m = arith.constant dense<true> : tensor<3x1xi1>
  %v = arith.constant dense<7> : tensor<3x1xi32>
  %t = tile.tensor %p[%n, %n] strides[%n, %n] : !tile.tensor<2, i32>
  %one = tile.load %t[%n, %n] axes [] steps [] : !tile.tensor<2, i32> -> i32
  %many = tile.load %t[%n, %n] axes [1, -1] steps [2, 1] mask %m other %v : !tile.tensor<2, i32> -> tensor<3x1xi32>
  tile.store %t[%n, %n] axes [0, 1] steps [1, 1], %many mask %m : !tile.tensor<2, i32>, tensor<3x1xi32>
  %all = tile.splat %p : tensor<3x1x!tile.ptr<i32>>
  %moved = tile.addptr %all, %v : tensor<3x1x!tile.ptr<i32>>, tensor<3x1xi32>
  %address = tile.ptr_cast %p : !tile.ptr<i32> -> i64
  %read = tile.gather %moved mask %m other %v : tensor<3x1x!tile.ptr<i32>>
  tile.scatter %moved, %read mask %m : tensor<3x1x!tile.ptr<i32>>
  %flag = tile.atomic load acquire %p : !tile.ptr<i32>
  %old = tile.atomic cas acq_rel system %moved, %v expected %read mask %m : tensor<3x1x!tile.ptr<i32>>
}

// CHECK-LABEL: tile.kernel @shapes(
// CHECK:      %0 = tile.iota : tensor<6xi64>
// CHECK-NEXT: %1 = tile.reshape %0 : tensor<6xi64> -> tensor<6x1xi64>
// CHECK-NEXT: %2 = tile.broadcast %1 : tensor<6x1xi64> -> tensor<6x5xi64>
// CHECK-NEXT: %3 = tile.permute %2 [1, 0] : tensor<6x5xi64> -> tensor<5x6xi64>
// CHECK-NEXT: %4 = tile.slice %0 [5] steps [-2] : tensor<6xi64> -> tensor<3xi64>
// CHECK-NEXT: %5 = tile.concat %0, %4 axis 0 : tensor<6xi64>, tensor<3xi64> -> tensor<9xi64>
// CHECK-NEXT: %6 = tile.take %3[%4, %4] : (tensor<5x6xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
tile.kernel @shapes(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %0 = tile.iota : tensor<6xi64>
  %1 = tile.reshape %0 : tensor<6xi64> -> tensor<6x1xi64>
  %2 = tile.broadcast %1 : tensor<6x1xi64> -> tensor<6x5xi64>
  %3 = tile.permute %2 [1, 0] : tensor<6x5xi64> -> tensor<5x6xi64>
  %4 = tile.slice %0 [5] steps [-2] : tensor<6xi64> -> tensor<3xi64>
  %5 = tile.concat %0, %4 axis 0 : tensor<6xi64>, tensor<3xi64> -> tensor<9xi64>
  %6 = tile.take %3[%4, %4] : (tensor<5x6xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<3xi64>
}

// CHECK-LABEL: tile.kernel @compute(
// CHECK:      tile.convert unsigned %arg0 : i64 -> f32
// CHECK-NEXT: tile.floordiv %arg0, %arg0 : i64
// CHECK-NEXT: tile.floormod %arg0, %arg0 : i64
// CHECK-NEXT: tile.approx div %{{.*}}, %{{.*}} : f32
// CHECK-NEXT: tile.asm "mov.b32 $0, $1;", "=r,f"(%{{.*}}) : (f32) -> i32
// CHECK-NEXT: tile.dot %{{[a-z_0-9]*}}, %{{.*}}, %{{.*}} precision tf32 : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
// CHECK-NEXT: tile.dot %{{[a-z_0-9]*}}, unsigned %{{.*}}, %{{.*}} : tensor<4x4xi8>, tensor<4x4xi8> -> tensor<4x4xi32>
// CHECK-NEXT: tile.reduce commutative %{{.*}} axes [0, 1] : (tensor<4x4xf32>) -> f32 {
// CHECK:        tile.yield %{{.*}} : f32
// CHECK:      tile.scan reverse %{{.*}} axis 1 : (tensor<4x4xf32>) -> tensor<4x4xf32> {
// CHECK:      tile.sort descending unsigned %{{.*}} axis 0 : tensor<4x4xi32>
// CHECK-NEXT: tile.histogram %{{.*}} : tensor<4x4xi32> -> tensor<10xi32>
tile.kernel @compute(%n: i64 {tile.param = #tile.param<"n", in scalar "i64">}) {
  tile.grid %n, %n, %n
  %floats = arith.constant dense<1.0> : tensor<4x4xf32>
  %bytes = arith.constant dense<1> : tensor<4x4xi8>
  %words = arith.constant dense<1> : tensor<4x4xi32>
  %f = tile.convert unsigned %n : i64 -> f32
  %quotient = tile.floordiv %n, %n : i64
  %rest = tile.floormod %n, %n : i64
  %ratio = tile.approx div %f, %f : f32
  %bits = tile.asm "mov.b32 $0, $1;", "=r,f"(%f) : (f32) -> i32
  %real = tile.dot %floats, %floats, %floats precision tf32 : tensor<4x4xf32>, tensor<4x4xf32> -> tensor<4x4xf32>
  %whole = tile.dot %bytes, unsigned %bytes, %words : tensor<4x4xi8>, tensor<4x4xi8> -> tensor<4x4xi32>
  %sum = tile.reduce commutative %floats axes [0, 1] : (tensor<4x4xf32>) -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  %last = tile.scan reverse %floats axis 1 : (tensor<4x4xf32>) -> tensor<4x4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  %values, %indices = tile.sort descending unsigned %words axis 0 : tensor<4x4xi32>
  %counts = tile.histogram %words : tensor<4x4xi32> -> tensor<10xi32>
}
