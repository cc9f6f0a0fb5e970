// Adds the square of each element of a constant matrix to another, twice. Returns the sum of the results.
module attributes {
  gpu.container_module,
  spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>
} {
  memref.global "private" constant @roots : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
  memref.global "private" @totals : memref<2x3xi32> = dense<100>

  gpu.module @device {
    gpu.func @add_squares(%roots: memref<2x3xi32>, %totals: memref<2x3xi32>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [3, 1, 1]>} {
      %row = gpu.block_id y
      %column = gpu.thread_id x
      %root = memref.load %roots[%row, %column] : memref<2x3xi32>
      %old = memref.load %totals[%row, %column] : memref<2x3xi32>
      %square = arith.muli %root, %root : i32
      %new = arith.addi %old, %square : i32
      memref.store %new, %totals[%row, %column] : memref<2x3xi32>
      gpu.return
    }
  }

  func.func @main() -> i32 {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %two = arith.constant 2 : index
    %three = arith.constant 3 : index
    %roots = memref.get_global @roots : memref<2x3xi32>
    %totals = memref.get_global @totals : memref<2x3xi32>
    scf.for %round = %zero to %two step %one {
      gpu.launch_func @device::@add_squares blocks in (%one, %two, %one) threads in (%three, %one, %one)
          args(%roots : memref<2x3xi32>, %totals : memref<2x3xi32>)
    }
    %nothing = arith.constant 0 : i32
    %sum = scf.for %column = %zero to %three step %one iter_args(%so_far = %nothing) -> i32 {
      %upper = memref.load %totals[%zero, %column] : memref<2x3xi32>
      %lower = memref.load %totals[%one, %column] : memref<2x3xi32>
      %both = arith.addi %upper, %lower : i32
      %next = arith.addi %so_far, %both : i32
      scf.yield %next : i32
    }
    return %sum : i32
  }
}
