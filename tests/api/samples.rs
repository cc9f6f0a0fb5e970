//! Each sample against a plain loop.

use std::array;

use spirl::runtime::{Addressing, Argument, Filter, Grid, Image, Sampler};

use crate::support::{launch, only_kernel, sample};

/// Numbers below `limit` with no short pattern.
fn noise(count: usize, limit: u32) -> impl Iterator<Item = u32> {
    (0..count as u32)
        .map(move |index| (index.wrapping_mul(index).wrapping_mul(2_654_435_761) >> 13) % limit)
}

#[test]
fn saxpy() {
    let mut x: Vec<f32> = noise(1001, 100).map(|value| value as f32).collect();
    let mut y = vec![0.25_f32; x.len()];
    let arguments = [
        Argument::Value(&1.5_f32.to_ne_bytes()),
        Argument::buffer(&mut x),
        Argument::buffer(&mut y),
    ];
    launch(&only_kernel(sample("saxpy")), Grid::items(&[1001]), &arguments);
    assert_eq!(y, x.iter().map(|x| 1.5 * x + 0.25).collect::<Vec<_>>());
}

#[test]
fn matmul() {
    const SIDE: usize = 48;
    let [mut a, mut b] =
        [7, 11].map(|limit| Vec::from_iter(noise(SIDE * SIDE, limit).map(|value| value as f32)));
    let mut c = vec![0_f32; SIDE * SIDE];
    let arguments = [&mut a, &mut b, &mut c].map(|matrix| Argument::buffer(matrix));
    launch(&only_kernel(sample("matmul")), Grid::items(&[SIDE as u64; 2]), &arguments);
    let dot =
        |at: usize| (0..SIDE).map(|k| a[at / SIDE * SIDE + k] * b[k * SIDE + at % SIDE]).sum();
    assert_eq!(c, (0..SIDE * SIDE).map(dot).collect::<Vec<f32>>());
}

#[test]
fn histogram() {
    let (mut bytes, mut counts) =
        (Vec::from_iter(noise(9999, 256).map(|value| value as u8)), [0; 256]);
    let arguments = [
        Argument::buffer(&mut bytes),
        Argument::Value(&9999_u32.to_ne_bytes()),
        Argument::buffer(&mut counts),
    ];
    launch(
        &only_kernel(sample("histogram")),
        Grid::items(&[240]).with_group_size(&[40]),
        &arguments,
    );
    assert_eq!(
        counts,
        array::from_fn(|bin| bytes.iter().filter(|&&byte| byte == bin as u8).count() as u32)
    );
}

#[test]
fn mandelbrot() {
    let (width, height, limit) = (96, 64, 40_i32);
    let mut picture = vec![0_u32; width * height];
    let arguments = [Argument::buffer(&mut picture), Argument::Value(&limit.to_ne_bytes())];
    launch(
        &only_kernel(sample("mandelbrot")),
        Grid::items(&[width as u64, height as u64]),
        &arguments,
    );
    let differs = |&(at, pixel): &(usize, &u32)| {
        let scale = 3.2 / width as f64;
        let c = (
            ((at % width) as f64 - 0.7 * width as f64) * scale,
            ((at / width) as f64 - 0.5 * height as f64) * scale,
        );
        let (mut z, mut step) = ((0.0_f64, 0.0_f64), 0);
        while step < limit && z.0.hypot(z.1) < 16.0 {
            (z, step) = ((z.0 * z.0 - z.1 * z.1 + c.0, 2.0 * z.0 * z.1 + c.1), step + 1);
        }
        let angle = 3.0 + 0.15 * (f64::from(step) + 4.0 - z.0.hypot(z.1).powi(2).log2().log2());
        let [r, g, b] = [0.0, 0.6, 1.0]
            .map(|phase| if step < limit { 127.5 + 127.5 * (angle + phase).cos() } else { 0.0 });
        pixel
            .to_le_bytes()
            .iter()
            .zip([r, g, b, 255.0])
            .any(|(&found, expected)| found.abs_diff(expected as u8) > 1)
    };
    // On the set's edge, single and double precision part ways.
    assert!(picture.iter().enumerate().filter(differs).count() < 10);
}

#[test]
fn resize() {
    let (mut source, mut target) = ([0.0_f32, 8.0], [0_f32; 4]);
    let image = |texels: &mut [f32]| {
        let bytes =
            std::ptr::slice_from_raw_parts_mut(texels.as_mut_ptr().cast(), size_of_val(texels));
        Argument::Image(Image::new(bytes, "r32f".parse().unwrap(), [texels.len() as u32, 1, 1]))
    };
    let sampler = Argument::Sampler(Sampler::new(Filter::Linear, Addressing::ClampToEdge, true));
    launch(
        &only_kernel(sample("resize")),
        Grid::items(&[4, 1]),
        &[image(&mut source), sampler, image(&mut target)],
    );
    assert_eq!(target, [0.0, 2.0, 6.0, 8.0]);
}

#[test]
fn life() {
    let (width, height) = (21, 10);
    let mut before = Vec::from_iter(noise(width * height, 2));
    let mut after = vec![9; before.len()];
    let board = [width as u32, height as u32].map(u32::to_ne_bytes);
    let arguments = [
        Argument::buffer(&mut before),
        Argument::buffer(&mut after),
        Argument::Value(board.as_flattened()),
    ];
    launch(&only_kernel(sample("life")), Grid::groups(&[2, 3]), &arguments);
    let lives = |at: usize| {
        let cell = |k: usize| {
            before[(at / width + height + k / 3 - 1) % height * width
                + (at + width + k % 3 - 1) % width]
        };
        let neighbours: u32 = (0..9).filter(|&k| k != 4).map(cell).sum();
        u32::from(neighbours == 3 || (neighbours == 2 && before[at] == 1))
    };
    assert_eq!(after, Vec::from_iter((0..before.len()).map(lives)));
}
