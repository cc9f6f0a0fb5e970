//! Texels between memory and colours: bytes, then channels, then red, green, blue and alpha.

use spirv::{ImageChannelDataType as Channel, ImageChannelOrder as Order};

use super::descriptor::{ImageFields, look_up};
use crate::abi::{Format, Source};
use crate::builtin::TexelRules;
use crate::library::call::{Call, Refusal};
use crate::library::convert::{self, Normalized};
use crate::library::math::relaxed;
use crate::library::{Expr, integer};
use crate::llvm::Type;

/// How a channel holds its value.
#[derive(Clone, Copy)]
enum Encoding {
    Normalized(Normalized),
    Srgb,
    Float(u32),
    Int { bits: u32, signed: bool },
}

/// Stands for the channel type of the sRGB orders, which SPIR-V has no number for.
const SRGB: u32 = 0xFF;

/// The encodings of float colours and of integer ones. The last serves an image of the other kind,
/// for which the result is undefined.
const FLOAT_ENCODINGS: &[(u32, Encoding)] = &[
    (Channel::SnormInt8 as u32, Encoding::Normalized(Normalized::signed(8))),
    (Channel::SnormInt16 as u32, Encoding::Normalized(Normalized::signed(16))),
    (Channel::UnormInt8 as u32, Encoding::Normalized(Normalized::unsigned(8))),
    (Channel::UnormInt16 as u32, Encoding::Normalized(Normalized::unsigned(16))),
    (SRGB, Encoding::Srgb),
    (Channel::HalfFloat as u32, Encoding::Float(16)),
    (Channel::Float as u32, Encoding::Float(32)),
];
const INT_ENCODINGS: &[(u32, Encoding)] = &[
    (Channel::SignedInt8 as u32, Encoding::Int { bits: 8, signed: true }),
    (Channel::SignedInt16 as u32, Encoding::Int { bits: 16, signed: true }),
    (Channel::UnsignedInt8 as u32, Encoding::Int { bits: 8, signed: false }),
    (Channel::UnsignedInt16 as u32, Encoding::Int { bits: 16, signed: false }),
    (Channel::UnsignedInt32 as u32, Encoding::Int { bits: 32, signed: false }),
];

/// Each size of texel in bytes, with the width and count of the words that it moves as.
const SIZES: &[(u32, (u32, u32))] =
    &[(16, (32, 4)), (8, (32, 2)), (4, (32, 1)), (2, (16, 1)), (1, (8, 1))];

const BYTE: Normalized = Normalized::unsigned(8);

impl Encoding {
    fn bits(self) -> u32 {
        match self {
            Self::Normalized(Normalized { bits, .. })
            | Self::Float(bits)
            | Self::Int { bits, .. } => bits,
            Self::Srgb => 8,
        }
    }

    fn decode(self, code: Expr<'_>, is_alpha: bool) -> Expr<'_> {
        match self {
            Self::Normalized(normalized) => normalized.decode(code),
            Self::Srgb if is_alpha => BYTE.decode(code),
            Self::Srgb => {
                let x = BYTE.decode(code);
                let curved = relaxed::pow([x.mad(1.0 / 1.055, 0.055 / 1.055), x.constant(2.4)]);
                curved.unless(x.le(0.04045), x * (1.0 / 12.92)).unless(x.eq(1.0), x)
            }
            Self::Float(_) => code.as_float().to_float(32),
            Self::Int { signed, .. } => code.with_sign(signed).to_int(32),
        }
    }

    fn encode(self, x: Expr<'_>, is_alpha: bool, rules: TexelRules) -> Expr<'_> {
        match self {
            Self::Normalized(normalized) if rules.is_opencl => normalized.encode_saturating(x),
            Self::Normalized(normalized) => normalized.encode(x),
            Self::Srgb if is_alpha => BYTE.encode(x),
            Self::Srgb => {
                let curved = relaxed::pow([x, x.constant(1.0 / 2.4)]).mad(1.055, -0.055);
                BYTE.encode(curved.unless(x.le(0.003_130_8), x * 12.92))
            }
            Self::Float(bits) => x.to_float(bits).bits(),
            Self::Int { bits, signed } => convert::saturate(x.with_sign(signed), bits, signed),
        }
    }
}

/// How a texel holds its channels.
#[derive(Clone, Copy)]
enum Layout {
    Alike(Encoding),
    /// Normalised, in one word, with these widths from the highest bits down.
    Packed(&'static [u32]),
}

impl Layout {
    /// Four channels, from a texel's four words.
    fn decode<'a>(self, words: &[Expr<'a>]) -> Vec<Expr<'a>> {
        match self {
            Self::Alike(encoding) => {
                let codes = words.iter().flat_map(|&word| integer::split(word, encoding.bits()));
                (0..4).zip(codes).map(|(at, code)| encoding.decode(code, at == 3)).collect()
            }
            Self::Packed(widths) => {
                let field = |at: usize| {
                    let (below, one) =
                        (widths[at + 1..].iter().sum::<u32>(), (1 << widths[at]) - 1);
                    ((words[0] >> i64::from(below)) & one).with_sign(true).to_float(32) / one as f64
                };
                let mut channels: Vec<_> = (0..widths.len()).map(field).collect();
                channels.resize(4, channels[0].constant(1.0));
                channels
            }
        }
    }

    /// The words that hold four channels.
    fn encode<'a>(self, channels: [Expr<'a>; 4], rules: TexelRules) -> Vec<Expr<'a>> {
        match self {
            Self::Alike(encoding) => {
                let codes = [0, 1, 2, 3].map(|at| encoding.encode(channels[at], at == 3, rules));
                let word = |codes| integer::join(codes, 32);
                codes.chunks(32 / encoding.bits() as usize).map(word).collect()
            }
            Self::Packed(widths) => {
                let append = |word: Expr<'a>, (&bits, x)| {
                    (word << i64::from(bits)) | Normalized::unsigned(bits).encode_wide(x)
                };
                vec![widths.iter().zip(channels).fold(channels[0].body.i32(0), append)]
            }
        }
    }
}

/// The value at a place that is known only at run time; past the end, the last one.
pub fn choose<'a>(place: Expr<'a>, values: &[Expr<'a>]) -> Expr<'a> {
    let (&last, others) = values.split_last().expect("there is a value to choose");
    (0_i64..).zip(others).fold(last, |chosen, (at, &value)| chosen.unless(place.eq(at), value))
}

/// An image's texels, seen as floats or as `i32`s.
#[derive(Clone, Copy)]
pub struct Texels<'a> {
    order: Expr<'a>,
    encoding: Expr<'a>,
    bytes: Expr<'a>,
    pub are_floats: bool,
    rules: TexelRules,
}

impl<'a> Texels<'a> {
    pub fn new(call: Call<'a>, image: &ImageFields<'a>, colour: Type<'a>) -> Result<Self, Refusal> {
        if colour.bits().ok_or(Refusal::Types)? > 32 {
            return Err(Refusal::Feature("texels of 64 bits".into()));
        }
        let is_srgb = image.order.eq(Order::sRGBA as i64) | image.order.eq(Order::sBGRA as i64);
        Ok(Self {
            order: image.order,
            encoding: image.channel.unless(is_srgb, i64::from(SRGB)),
            bytes: image.texel_bytes,
            are_floats: colour.scalar().is_float(),
            rules: call.builtin.texels,
        })
    }

    fn number(self, value: i32) -> Expr<'a> {
        let int = self.order.body.i32(value);
        if self.are_floats { int.to_float(32) } else { int }
    }

    pub fn zero(self) -> Expr<'a> {
        self.number(0)
    }

    fn by_encoding(self, arm: impl FnMut(Layout) -> Vec<Expr<'a>>) -> Vec<Expr<'a>> {
        let (packed, alike) = if self.are_floats {
            (&Format::PACKED[..], FLOAT_ENCODINGS)
        } else {
            (&[][..], INT_ENCODINGS)
        };
        let packed =
            packed.iter().map(|&(channel, widths)| (channel as u32, Layout::Packed(widths)));
        let alike = alike.iter().map(|&(channel, encoding)| (channel, Layout::Alike(encoding)));
        self.order.body.switch(self.encoding, &packed.chain(alike).collect::<Vec<_>>(), arm)
    }

    /// Four channels of each of these texels; those that the format lacks are zero.
    pub fn load(self, addresses: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let body = self.order.body;
        let words = body.switch(self.bytes, SIZES, |(bits, count)| {
            let ty = body.context().int(bits);
            let texel = |address: &Expr<'a>| {
                let stored = if count > 1 { ty.vector(count) } else { ty };
                let loaded = address.load(stored);
                loaded.value.set_volatile(self.rules.is_shared);
                let mut words = loaded.unsigned().to_int(32).members();
                words.resize(4, body.i32(0));
                words
            };
            addresses.iter().flat_map(texel).collect()
        });
        self.by_encoding(|layout| words.chunks(4).flat_map(|words| layout.decode(words)).collect())
    }

    /// Red, green, blue and alpha, from four channels.
    pub fn colour(self, channels: &[Expr<'a>]) -> [Expr<'a>; 4] {
        let choices = [channels, &[self.number(0), self.number(1)]].concat();
        let place = |source| match source {
            Source::Channel(place) => u32::from(place),
            Source::Zero => 4,
            Source::One => 5,
        };
        [0, 1, 2, 3].map(|component| {
            let places = Format::ORDERS.map(|(order, from)| (order as u32, place(from[component])));
            choose(look_up(self.order, places), &choices)
        })
    }

    /// Whether its values lie from 0 to 1.
    pub fn is_normalized(self) -> Expr<'a> {
        self.encoding.eq(Channel::UnormInt8 as i64) | self.encoding.eq(Channel::UnormInt16 as i64)
    }

    /// The channels that hold red, green, blue and alpha.
    pub fn channels(self, components: &[Expr<'a>]) -> [Expr<'a>; 4] {
        [0, 1, 2, 3].map(|channel| {
            let component = |from: [Source; 4]| {
                from.iter().position(|&source| source == Source::Channel(channel)).unwrap_or(0)
            };
            let places = Format::ORDERS.map(|(order, from)| (order as u32, component(from) as u32));
            choose(look_up(self.order, places), components)
        })
    }

    pub fn store(self, address: Expr<'a>, colour: Expr<'a>) {
        let body = self.order.body;
        let mut components = colour.to(self.zero().ty().shaped_like(colour.ty())).members();
        components.resize(4, self.zero());
        let channels = self.channels(&components);
        let words = self.by_encoding(|layout| {
            let mut words = layout.encode(channels, self.rules);
            words.resize(4, body.i32(0));
            words
        });
        body.switch(self.bytes, SIZES, |(bits, count)| {
            let store = address.store(body.vector(&words[..count as usize]).to_int(bits));
            store.set_volatile(self.rules.is_shared);
            Vec::new()
        });
    }
}
