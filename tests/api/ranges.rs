//! Ranges of nothing and of more than 2³² work-items are right, or are refused.

use spirl::runtime::{Argument, Grid, Kernel, Memory};
use spirl::{ErrorKind, Module};

use crate::support::{launch, only_kernel, opencl, program, shader};

/// Each work-item adds what it knows to the sums. `groups` is for a kernel that can tell its group.
fn sums(groups: bool) -> Module {
    let in_group = "atom_add(&sums[5], get_group_id(axis) + get_num_groups(axis));
        atom_add(&sums[6], get_local_id(axis) + get_local_size(axis));";
    opencl(&format!(
        "kernel void k(global ulong *sums) {{
            atom_add(&sums[0], 1UL);
            atom_add(&sums[1], get_global_linear_id());
            for (int axis = 0; axis < 3; axis++) {{
                atom_add(&sums[2], get_global_id(axis));
                atom_add(&sums[3], (long)(int)get_global_id(axis));
                atom_add(&sums[4], get_global_id(axis) / 3 + get_global_size(axis) / 5);
                {}
            }}
        }}",
        if groups { in_group } else { "" }
    ))
}

/// Runs the last group of a range that is long along `axis`, and checks the sums.
#[allow(unsafe_code)]
fn check_last_group(kernel: &Kernel, groups: bool, axis: usize, [length, start]: [u64; 2]) {
    let along = |value, others| std::array::from_fn(|it| if it == axis { value } else { others });
    let [size, offset, asked]: [[u64; 3]; 3] = [along(length, 1), along(start, 0), along(24, 1)];
    let grid = Grid::items(&size).with_offset(&offset).with_group_size(&asked);
    let mut found = [0_u64; 7];
    let dispatch = kernel.prepare(grid, &[Argument::buffer(&mut found)]).unwrap();
    let (count, mut scratch) =
        (dispatch.groups(), Memory::zeroed(dispatch.scratch_bytes()).unwrap());
    // SAFETY: the kernel touches only the sums.
    unsafe { dispatch.run_groups(count - 1..count, &mut scratch) }.unwrap();

    let group = dispatch.interface().group_size.unwrap_or(asked)[axis];
    assert_eq!(count, length.div_ceil(group));
    let (first, mut expected) = ((count - 1) * group, [0_u64; 7]);
    for index in first..length {
        let id = start + index;
        // The two short axes each have one group of one work-item.
        let in_group =
            [count.wrapping_mul(2).wrapping_add(1), index - first + (length - first) + 2];
        let parts = [1, index, id, id as i32 as u64, id / 3 + length / 5];
        let parts = parts.into_iter().chain(in_group.into_iter().filter(|_| groups));
        expected.iter_mut().zip(parts).for_each(|(sum, part)| *sum = sum.wrapping_add(part));
    }
    assert_eq!(found, expected, "{length} from {start} along {axis}");
}

#[test]
fn the_last_work_items_of_a_huge_range_have_their_ids() {
    let ranges = [
        [(1 << 31) + 5, 0],
        [(1 << 32) + 5, 0],
        [19, (1 << 32) - 7],
        [(24 << 32) + 29, 1 << 40],
        [(1 << 63) + 5, 0],
        [u64::MAX, 0],
        [19, u64::MAX - 19],
    ];
    for (groups, eager) in [(false, false), (true, false), (true, true)] {
        let kernel = program(sums(groups), |it| it.eager = eager).kernel(None).unwrap();
        for (index, range) in ranges.into_iter().enumerate() {
            // Each eager launch is a compilation.
            let axes = (0..3).filter(|&axis| !eager || axis == index % 3);
            axes.for_each(|axis| check_last_group(&kernel, groups, axis, range));
        }
    }
}

#[test]
fn a_range_of_nothing_does_nothing() {
    let (kernel, mut sums) = (only_kernel(sums(true)), [0_u64; 7]);
    for size in [[0, 5, 5], [5, 0, 1 << 40], [1 << 40, 5, 0]] {
        for grid in [Grid::items(&size), Grid::groups(&size).with_group_size(&[2, 2, 2])] {
            launch(&kernel, grid.with_offset(&[1, 2, 3]), &[Argument::buffer(&mut sums)]);
        }
    }
    assert_eq!(sums, [0; 7]);
}

#[test]
fn a_range_past_64_bits_is_refused() {
    let kernel = only_kernel(opencl("kernel void k(void) {}"));
    for grid in [
        Grid::items(&[1 << 32, 1 << 32]),
        Grid::items(&[1 << 22, 1 << 21, 1 << 21]),
        Grid::groups(&[1 << 62]).with_group_size(&[4]),
        Grid::items(&[1, 2]).with_offset(&[0, u64::MAX - 1]),
    ] {
        let error = kernel.prepare(grid, &[]).unwrap_err();
        assert!(error.problem().contains("does not fit in 64 bits"), "{error}");
    }
}

#[test]
fn a_shaders_ids_do_not_wrap() {
    let source = "layout(local_size_x = 5) in;
        layout(binding = 0) buffer Out { uint most; };
        void main() { atomicMax(most, gl_GlobalInvocationID.x); }";
    let folder = shader(source);
    let line = "run module.spv --groups 1 --bind 0.0=zeros:u32:1 --save 0.0=- --offset";
    assert_eq!(folder.succeed(&format!("{line} 4294967290")), "4294967294\n");
    assert!(folder.fail(&format!("{line} 4294967291")).contains("the end of a shader's range"));

    let shader = only_kernel(Module::parse(&folder.read("module.spv")).unwrap());
    for groups in [[1 << 30, 1, 1], [1, 1 << 32, 1], [1, 1, 1 << 33]] {
        let refusal = shader.prepare(Grid::groups(&groups), &[Argument::buffer(&mut [0])]);
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::Limit);
    }
}
