// Calls a launch function that a stub defines, to scale a column into a row. Returns the last result.
memref.global "private" constant @source : memref<3x2xf32> = dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]>

func.func private @scale(index, index, index, memref<3xf32, strided<[2], offset: 1>>, memref<3xf32>) -> i32
    attributes {llvm.emit_c_interface}

func.func @main() -> i32 {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %source = memref.get_global @source : memref<3x2xf32>
  %column = memref.reinterpret_cast %source to offset: [1], sizes: [3], strides: [2]
      : memref<3x2xf32> to memref<3xf32, strided<[2], offset: 1>>
  %row = memref.alloca() : memref<3xf32>
  %status = func.call @scale(%one, %one, %one, %column, %row)
      : (index, index, index, memref<3xf32, strided<[2], offset: 1>>, memref<3xf32>) -> i32
  %last = memref.load %row[%two] : memref<3xf32>
  %whole = arith.fptosi %last : f32 to i32
  %result = arith.addi %whole, %status : i32
  return %result : i32
}
