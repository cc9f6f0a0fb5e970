//! The sample of a fragment shader against a plain loop, and the files that `render` writes.

use std::array;

use spirl::runtime::{Argument, Image, Renderer};

use crate::support::{Folder, program, sample};

fn mix(from: f64, to: f64, t: f64) -> f64 {
    from + (to - from) * t
}

fn smoothstep(low: f64, high: f64, x: f64) -> f64 {
    let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn random(x: f64, y: f64) -> f64 {
    let [x, y] = [x, y].map(|corner| corner as i32 as u32);
    let bits = x.wrapping_mul(0x9E37_79B1) ^ y.wrapping_mul(0x85EB_CA77);
    let bits = (bits ^ bits >> 15).wrapping_mul(0x2C1B_3C6D);
    f64::from((bits ^ bits >> 12) & 0xFFFF) / 65535.0
}

fn elevation(mut x: f64, mut y: f64) -> f64 {
    let mut sum = -0.44;
    for octave in 0..5 {
        let (left, top) = (x.floor(), y.floor());
        let row = |y| mix(random(left, y), random(left + 1.0, y), smoothstep(0.0, 1.0, x - left));
        sum += 0.55
            * 0.45_f64.powi(octave)
            * mix(row(top), row(top + 1.0), smoothstep(0.0, 1.0, y - top));
        (x, y) = (1.6 * x - 1.2 * y + 7.0, 1.2 * x + 1.6 * y + 7.0);
    }
    sum
}

/// The colour of a pixel, unless it lies so near a step that rounding decides the side.
fn contours(x: usize, y: usize, rows: usize) -> Option<[f64; 3]> {
    let pixel = 1.0 / rows as f64;
    let place = |n: usize| 3.0 * pixel * (n as f64 + 0.5) + 11.0;
    let at = |x, y| elevation(place(x), place(y));
    let (height, dx, dy) = (at(x, y), at(x | 1, y) - at(x & !1, y), at(x, y | 1) - at(x, y & !1));
    let light = (dx + dy + 4.9 * pixel) / (dx.hypot(dy).hypot(3.5 * pixel) * 3.96_f64.sqrt());
    let level = 25.0 * height;
    let line = 1.0 - ((level - level.round()).abs() / (25.0 * (dx.abs() + dy.abs()))).min(1.0);
    let ink = 1.0 - line * if level.abs() < 0.5 { 0.7 } else { 0.25 };
    let channel = |at: usize| {
        let sea =
            mix([0.62, 0.80, 0.86][at], [0.13, 0.30, 0.50][at], smoothstep(0.0, 0.3, -height));
        let land =
            mix([0.55, 0.70, 0.45][at], [0.93, 0.83, 0.62][at], smoothstep(0.0, 0.25, height));
        let land = mix(land, 0.98, smoothstep(0.3, 0.45, height)) * (0.55 + 0.55 * light);
        ink * if height < 0.0 { sea } else { land }
    };
    let is_near_step = [0.0, 0.5].iter().any(|step| (level.abs() - step).abs() < 1e-3);
    (!is_near_step).then(|| array::from_fn(channel))
}

#[test]
#[allow(unsafe_code)]
fn contours_match_a_plain_loop() {
    const SIZE: [usize; 2] = [101, 57];
    let mut pixels = vec![[0_f32; 4]; SIZE[0] * SIZE[1]];
    let Argument::Buffer(texels) = Argument::buffer(&mut pixels) else { unreachable!() };
    let picture =
        Image::new(texels, "rgba32f".parse().unwrap(), [SIZE[0] as u32, SIZE[1] as u32, 1]);
    let renderer = Renderer::new(&program(sample("contours"), |_| {}), None).unwrap();
    // SAFETY: the shader touches only the picture.
    unsafe { renderer.prepare(&[Argument::Image(picture)]).unwrap().run().unwrap() };
    let mut compared = 0;
    for (index, pixel) in pixels.iter().enumerate() {
        let Some(expected) = contours(index % SIZE[0], index / SIZE[0], SIZE[1]) else { continue };
        let is_close = |at: usize| (f64::from(pixel[at]) - expected[at]).abs() < 2.0 / 255.0;
        assert!((0..3).all(is_close) && pixel[3] == 1.0, "{index}: {pixel:?} for {expected:?}");
        compared += 1;
    }
    assert!(compared > pixels.len() * 99 / 100);
}

#[test]
fn a_png_holds_rounded_colours_or_their_srgb() {
    let source = "#version 450
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(0.2, 2.0, -1.0, 0.2); }";
    let folder = Folder::with_module("frag", source);
    for (option, expected) in [("", [51, 255, 0, 51]), (" --srgb", [124, 255, 0, 51])] {
        folder.succeed(&format!("render module.spv --size 3x1 -o out.png{option}"));
        let decoder = png::Decoder::new(std::io::Cursor::new(folder.read("out.png")));
        let mut bytes = [0; 12];
        decoder.read_info().unwrap().next_frame(&mut bytes).unwrap();
        assert_eq!(bytes[..], expected.repeat(3));
    }
}
