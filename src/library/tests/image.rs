//! Images, against the formulas of the OpenCL specification.

use spirv::SamplerAddressingMode::{
    self as Addressing, Clamp, ClampToEdge, Repeat, RepeatMirrored,
};
use spirv::SamplerFilterMode::{Linear, Nearest};
use spirv::{Dim, ImageChannelDataType as Channel, ImageChannelOrder as Order, ImageOperands, Op};

use super::*;
use crate::abi::{Format, Image, Sampler};
use crate::builtin::ImageShape;

fn instruction(op: Op, dim: Dim, arrayed: bool, operands: ImageOperands) -> Builtin {
    let image = Some(ImageShape { dim, arrayed, multisampled: false });
    Builtin { image, constants: vec![operands.bits()], ..builtin(Operation::Core(op)) }
}

fn compile(op: Op, dim: Dim, arrayed: bool, signature: &str) -> Compiled {
    Compiled::on(&Cpu::host(), &instruction(op, dim, arrayed, ImageOperands::NONE), signature)
}

/// Each order's channels in memory; `i` is all four components and `l` the first three.
const LAYOUTS: [(Order, &str); 13] = [
    (Order::R, "r"),
    (Order::A, "a"),
    (Order::RG, "rg"),
    (Order::RA, "ra"),
    (Order::RGBA, "rgba"),
    (Order::BGRA, "bgra"),
    (Order::ARGB, "argb"),
    (Order::ABGR, "abgr"),
    (Order::Intensity, "i"),
    (Order::Luminance, "l"),
    (Order::Depth, "r"),
    (Order::sRGBA, "rgba"),
    (Order::sBGRA, "bgra"),
];

/// What a channel's bits stand for.
fn value(channel: Channel, bits: u32, code: u64) -> f64 {
    use Channel::*;
    let signed = matches!(channel, SnormInt8 | SnormInt16 | SignedInt8 | SignedInt16 | SignedInt32);
    let whole = number(code, bits, signed) as f64;
    match channel {
        SnormInt8 | SnormInt16 | UnormInt8 | UnormInt16 => {
            (whole / range(bits, signed).1 as f64).max(-1.0)
        }
        HalfFloat => HALF.decode(code),
        Float => SINGLE.decode(code),
        _ => f64::from(whole as i64 as i32),
    }
}

fn colour(order: Order, layout: &str, values: &[f64]) -> [f64; 4] {
    let mut colour = [0.0, 0.0, 0.0, 1.0];
    for (letter, &value) in layout.chars().zip(values) {
        let linear = match order {
            Order::sRGBA | Order::sBGRA if letter != 'a' && value > 0.04045 => {
                ((value + 0.055) / 1.055).powf(2.4)
            }
            Order::sRGBA | Order::sBGRA if letter != 'a' => value / 12.92,
            _ => value,
        };
        let at = "rgba".find(letter).map_or(0..3 + usize::from(letter == 'i'), |at| at..at + 1);
        colour[at].fill(linear);
    }
    colour
}

#[test]
fn every_format_is_read_and_written_back() {
    let [read, write] = [(Op::ImageRead, "p i32 -> Tx4"), (Op::ImageWrite, "p i32 Tx4 -> void")]
        .map(|(op, signature)| {
            ["i32", "f32"].map(|ty| compile(op, Dim::Dim1D, false, &signature.replace('T', ty)))
        });
    let mut random = Random(8);
    for ((order, layout), (channel, bytes)) in
        LAYOUTS.into_iter().flat_map(|order| Format::CHANNELS.map(|channel| (order, channel)))
    {
        let Some(format) = Format::new(order, channel) else { continue };
        let (is_float, bits) = (!format!("{channel:?}").contains("igned"), 8 * bytes);
        let size = layout.len() * bytes as usize;
        for _ in 0..100 {
            let codes: Vec<_> = layout.chars().map(|_| random.integer(bits)).collect();
            let values: Vec<_> = codes.iter().map(|&code| value(channel, bits, code)).collect();
            let texel: Vec<_> = codes
                .iter()
                .flat_map(|code| code.to_le_bytes().into_iter().take(bytes as usize))
                .collect();
            let mut memory = [texel.clone(), vec![0; 2 * size]].concat();
            let mut image = Image::packed(memory.as_mut_ptr(), format, [3, 1, 1], 1);

            let words = read[usize::from(is_float)].call(&[address(&mut image), 0]);
            let got = words
                .iter()
                .map(|&word| if is_float { SINGLE.decode(word) } else { (word as i32).into() });
            for (got, expected) in got.zip(colour(order, layout, &values)) {
                let close =
                    same(got, expected) || (got - expected).abs() < 1e-6 * expected.abs().fract();
                assert!(close, "{format:?} {codes:x?}: {got}, not {expected}");
            }
            // A NaN need not come back as it was, and -1 has two codes.
            if values.iter().all(|x| !x.is_nan() && *x != -1.0) {
                write[usize::from(is_float)]
                    .call(&[&[address(&mut image), 1], &words[..]].concat());
                assert_eq!(memory, [&texel[..], &texel, &vec![0; size]].concat(), "{format:?}");
            }
        }
    }
}

#[test]
fn packed_formats_have_red_in_their_highest_bits() {
    let read = compile(Op::ImageRead, Dim::Dim1D, false, "p i32 -> f32x4");
    let write = compile(Op::ImageWrite, Dim::Dim1D, false, "p i32 f32x4 -> void");
    for (order, channel, texel, colour) in [
        (Order::RGB, Channel::UnormShort565, 0xF845_u32, [1.0, 2.0 / 63.0, 5.0 / 31.0, 1.0]),
        (Order::RGBx, Channel::UnormShort555, 0x7C45, [1.0, 2.0 / 31.0, 5.0 / 31.0, 1.0]),
        (Order::RGB, Channel::UnormInt101010, 0x3FF0_0805, [1.0, 2.0 / 1023.0, 5.0 / 1023.0, 1.0]),
        (Order::RGBA, Channel::UnormInt101010_2, 0xFFC0_2001, [1.0, 2.0 / 1023.0, 0.0, 1.0 / 3.0]),
    ] {
        let format = Format::new(order, channel).unwrap();
        let mut memory = [texel, 0];
        let mut image = Image::packed(memory.as_mut_ptr().cast(), format, [2, 1, 1], 1);
        let words = read.call(&[address(&mut image), 0]);
        assert_eq!(words, colour.map(|x| SINGLE.encode(x)), "{format:?}");
        write.call(&[&[address(&mut image), 1], &words[..]].concat());
        assert_eq!(memory, if texel >> 16 == 0 { [texel * 0x1_0001, 0] } else { [texel; 2] });
        let border = read.call(&[address(&mut image), 2]);
        assert_eq!(SINGLE.decode(border[3]), f64::from(order == Order::RGB), "{format:?}");
    }
}

#[test]
fn writes_saturate_and_stay_inside() {
    let write = compile(Op::ImageWrite, Dim::Dim2D, false, "p i32x2 f32x4 -> void");
    let mut memory = [7_u32; 3];
    let format = Format::new(Order::RGBA, Channel::UnormInt8).unwrap();
    let mut image = Image::packed(memory[1..].as_mut_ptr().cast(), format, [1, 1, 1], 1);
    let colour = [-1.0, 0.5, 9.0, f64::NAN].map(|x| SINGLE.encode(x));
    for [x, y] in [[0, 0], [1, 0], [0, 1], [u64::MAX, 0], [0, u64::MAX]] {
        write.call(&[&[address(&mut image), x, y], &colour[..]].concat());
    }
    assert_eq!(memory, [7, 0x00FF_8000, 7]);
    let read = compile(Op::ImageFetch, Dim::Dim2D, false, "p i32x2 -> f32x4");
    assert_eq!(read.call(&[address(&mut image), 1, 0]), [0; 4]);
}

/// The texels along an axis that a coordinate takes from, with their weights.
fn taps(sampler: Sampler, s: f64, length: i32) -> Vec<(i32, f64)> {
    let width = f64::from(length);
    let u = match sampler.addressing {
        Repeat => (s - s.floor()) * width,
        RepeatMirrored => (s - 2.0 * (s / 2.0).round_ties_even()).abs() * width,
        _ if sampler.normalized => s * width,
        _ => s,
    };
    let address = |index: f64| match sampler.addressing {
        Repeat => (index as i32).rem_euclid(length),
        Clamp => index as i32,
        _ => (index as i32).clamp(0, length - 1),
    };
    let lower = (u - 0.5).floor();
    match sampler.filter {
        Nearest => vec![(address(u.floor()), 1.0)],
        Linear => vec![(address(lower), 1.5 + lower - u), (address(lower + 1.0), u - 0.5 - lower)],
    }
}

/// One channel of floats, 5 by 4 by 3 or in 3 layers, in which no two texels are alike.
struct Picture {
    texels: Vec<f32>,
    image: Image,
}

impl Picture {
    const EXTENT: [i32; 3] = [5, 4, 3];

    fn new(extent: [u32; 3], layers: u32) -> Self {
        let mut texels: Vec<_> = (0..60).map(|at| (at * 37 % 61 + 1) as f32).collect();
        let format = Format::new(Order::R, Channel::Float).unwrap();
        Self { image: Image::packed(texels.as_mut_ptr().cast(), format, extent, layers), texels }
    }

    fn at(&self, position: &[i32]) -> f64 {
        let inside = position.iter().zip(Self::EXTENT).all(|(x, length)| (0..length).contains(x));
        let index = || position.iter().zip([1, 5, 20]).map(|(x, pitch)| x * pitch).sum::<i32>();
        if inside { self.texels[index() as usize].into() } else { 0.0 }
    }

    fn blend(&self, position: &[i32], taps: &[Vec<(i32, f64)>]) -> f64 {
        let Some((axis, others)) = taps.split_first() else { return self.at(position) };
        axis.iter()
            .map(|&(x, weight)| weight * self.blend(&[position, &[x]].concat(), others))
            .sum()
    }

    fn sample(
        &mut self,
        code: &Compiled,
        sampler: Sampler,
        point: &[f64],
        more: &[i32],
    ) -> Vec<f64> {
        let words = [address(&mut self.image), sampler.bits().into()].into_iter();
        let words = words
            .chain(point.iter().map(|&x| SINGLE.encode(x)))
            .chain(more.iter().map(|&x| x as u64));
        code.call(&words.collect::<Vec<_>>()).into_iter().map(|x| SINGLE.decode(x)).collect()
    }
}

fn samplers() -> impl Iterator<Item = Sampler> {
    let modes = [(Addressing::None, false), (ClampToEdge, false), (Clamp, false)].into_iter();
    let modes = modes.chain([ClampToEdge, Clamp, Repeat, RepeatMirrored].map(|mode| (mode, true)));
    modes.flat_map(|(addressing, normalized)| {
        [Nearest, Linear].map(|filter| Sampler { addressing, normalized, filter })
    })
}

#[test]
fn every_sampler_works_on_every_shape() {
    let shapes = [
        (Dim::Dim1D, false, [5, 1, 1], 1, "f32"),
        (Dim::Dim1D, true, [5, 1, 1], 4, "f32x2"),
        (Dim::Dim2D, false, [5, 4, 1], 1, "f32x2"),
        (Dim::Dim2D, true, [5, 4, 1], 3, "f32x3"),
        (Dim::Dim3D, false, [5, 4, 3], 1, "f32x3"),
    ];
    let mut random = Random(9);
    for (dim, arrayed, extent, layers, point) in shapes {
        let code =
            compile(Op::ImageSampleExplicitLod, dim, arrayed, &format!("p,p {point} -> f32x4"));
        let (mut picture, axes) = (Picture::new(extent, layers), code.inputs - 2);
        for sampler in samplers().flat_map(|sampler| [sampler; 200]) {
            // Multiples of 1/16 meet the edges and the centres of texels exactly.
            let point: Vec<_> =
                (0..axes).map(|_| (random.next() % 140) as f64 / 16.0 - 2.5).collect();
            let along = |axis: usize| match (point[axis], Picture::EXTENT[axis]) {
                (layer, count) if arrayed && axis == axes - 1 => {
                    vec![((layer.round_ties_even() as i32).clamp(0, count - 1), 1.0)]
                }
                (s, length) => taps(sampler, s, length),
            };
            let red = picture.blend(&[], &(0..axes).map(along).collect::<Vec<_>>());
            assert_eq!(
                picture.sample(&code, sampler, &point, &[]),
                [red, 0.0, 0.0, 1.0],
                "{dim:?} {sampler:?} {point:?}"
            );
            // Whatever these give, they must not fault.
            picture.sample(&code, sampler, &[f64::NAN, 1e30, f64::NEG_INFINITY][3 - axes..], &[]);
        }
    }
}

#[test]
fn offsets_gathers_and_projections_address_as_vulkan_says() {
    let mut picture = Picture::new([5, 4, 1], 1);
    let with = |op, operands, signature| {
        Compiled::on(&Cpu::host(), &instruction(op, Dim::Dim2D, false, operands), signature)
    };
    let (repeat, centre) =
        (Sampler { addressing: Repeat, normalized: true, filter: Nearest }, [0.3, 0.375]);
    let texels = |picture: &Picture, positions: &[[i32; 2]]| {
        positions.iter().map(|at| picture.at(at)).collect::<Vec<_>>()
    };

    let moved = with(
        Op::ImageSampleExplicitLod,
        ImageOperands::LOD | ImageOperands::CONST_OFFSET,
        "p,p f32x2 f32 i32x2 -> f32",
    );
    assert_eq!(picture.sample(&moved, repeat, &centre, &[0, -8, 7]), texels(&picture, &[[3, 0]]));
    let mirror = Sampler { addressing: RepeatMirrored, ..repeat };
    assert_eq!(picture.sample(&moved, mirror, &centre, &[0, -8, 7]), texels(&picture, &[[3, 0]]));
    assert_eq!(picture.sample(&moved, mirror, &centre, &[0, -4, 4]), texels(&picture, &[[2, 2]]));

    let projected = with(Op::ImageSampleProjImplicitLod, ImageOperands::NONE, "p,p f32x3 -> f32");
    assert_eq!(
        picture.sample(&projected, repeat, &[1.4, 1.25, 2.0], &[]),
        texels(&picture, &[[3, 2]])
    );
    let whole = with(Op::ImageSampleExplicitLod, ImageOperands::NONE, "p,p i32x2 -> f32");
    let edge = Sampler { addressing: ClampToEdge, normalized: false, filter: Nearest };
    assert_eq!(picture.sample(&whole, edge, &[], &[9, 2]), texels(&picture, &[[4, 2]]));

    let gather = with(Op::ImageGather, ImageOperands::NONE, "p,p f32x2 i32 -> f32x4");
    assert_eq!(
        picture.sample(&gather, repeat, &[0.0, 0.5], &[0]),
        texels(&picture, &[[4, 2], [0, 2], [0, 1], [4, 1]])
    );
    assert_eq!(picture.sample(&gather, repeat, &[0.0, 0.5], &[3]), [1.0; 4]);
    let spread =
        with(Op::ImageGather, ImageOperands::CONST_OFFSETS, "p,p f32x2 i32 i32x2x4 -> f32x4");
    let got = picture.sample(&spread, repeat, &[0.2, 0.25], &[0, 0, 0, 2, 0, 0, 2, -1, -1]);
    assert_eq!(got, texels(&picture, &[[0, 0], [2, 0], [0, 2], [4, 3]]));
}

/// The centre of a texel of a cube from -1 to 1, by the table of faces in Vulkan's specification.
fn centre_on_cube(face: usize, right: f64, down: f64) -> [f64; 3] {
    let mut point = [0.0; 3];
    let [(across, right_sign), (up, down_sign)] = [
        [(2, -1.0), (1, -1.0)],
        [(2, 1.0), (1, -1.0)],
        [(0, 1.0), (2, 1.0)],
        [(0, 1.0), (2, -1.0)],
        [(0, 1.0), (1, -1.0)],
        [(0, -1.0), (1, -1.0)],
    ][face];
    point[face / 2] = [1.0, -1.0][face % 2];
    (point[across], point[up]) = (right * right_sign, down * down_sign);
    point
}

#[test]
fn cubes_have_no_seams() {
    let code = compile(Op::ImageSampleExplicitLod, Dim::DimCube, true, "p,p f32x4 -> f32");
    let mut picture = Picture::new([2, 2, 1], 12);
    let [nearest, linear] =
        [Nearest, Linear].map(|filter| Sampler { addressing: Clamp, normalized: true, filter });
    let centres: Vec<_> = (0..24)
        .map(|at| centre_on_cube(at / 4, (at % 2) as f64 - 0.5, (at / 2 % 2) as f64 - 0.5))
        .collect();
    let mut seams = 0;
    for (at, &[x, y, z]) in centres.iter().enumerate() {
        let own = f64::from(picture.texels[24 + at]);
        assert_eq!(picture.sample(&code, nearest, &[3.0 * x, 3.0 * y, 3.0 * z, 7.0], &[]), [own]);
        // Two texels that meet at an edge have their centres √½ apart, and blend equally on it.
        for (other, &[a, b, c]) in centres.iter().enumerate() {
            if (x - a).powi(2) + (y - b).powi(2) + (z - c).powi(2) == 0.5 {
                let on_edge =
                    [(x, a), (y, b), (z, c)].map(|(p, q)| if p == q { p } else { p.signum() });
                let mean = (own + f64::from(picture.texels[24 + other])) / 2.0;
                assert_eq!(
                    picture.sample(&code, linear, &[&on_edge[..], &[1.0]].concat(), &[]),
                    [mean]
                );
                seams += 1;
            }
        }
    }
    assert_eq!(seams, 48);
    for wild in [[0.0; 4], [f64::NAN; 4], [f64::INFINITY; 4]] {
        picture.sample(&code, linear, &wild, &[]);
    }
}

#[test]
fn queries_read_the_descriptor() {
    let mut picture = Picture::new([5, 1, 1], 12);
    let handle = address(&mut picture.image);
    let ask = |op, dim, arrayed, signature| compile(op, dim, arrayed, signature).call(&[handle]);
    assert_eq!(ask(Op::ImageQuerySize, Dim::DimBuffer, false, "p -> i64"), [5]);
    assert_eq!(ask(Op::ImageQuerySize, Dim::Dim2D, true, "p -> i32x3"), [5, 1, 12]);
    assert_eq!(ask(Op::ImageQuerySize, Dim::DimCube, true, "p -> i32x3"), [5, 1, 2]);
    assert_eq!(ask(Op::ImageQueryFormat, Dim::Dim2D, false, "p -> i32"), [Channel::Float as u64]);
    assert_eq!(ask(Op::ImageQueryOrder, Dim::Dim2D, false, "p -> i32"), [Order::R as u64]);
    assert_eq!(ask(Op::ImageQueryLevels, Dim::Dim2D, false, "p -> i32"), [1]);
    let pointer = compile(Op::ImageTexelPointer, Dim::Dim1D, true, "p i32x2 i32 -> p");
    assert_eq!(pointer.call(&[handle, 2, 3, 0]), [address(&mut picture.texels[17])]);
}

#[test]
fn samplers_are_opencls_constants() {
    let constants = vec![Repeat as u32, 1, Linear as u32];
    let constant = Builtin { constants, ..builtin(Operation::Core(Op::ConstantSampler)) };
    assert_eq!(Compiled::on(&Cpu::host(), &constant, "-> p").call(&[]), [0x27]);
}
