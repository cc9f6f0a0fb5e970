//! Runs each built-in alone, against a reference written in Rust.

mod atomic;
mod convert;
mod exact;
mod geometry;
mod image;
mod integer;
mod maths;
mod vector;

use half::f16;

use super::{Expr, Features, Routine, define, finish, symbols};
use crate::builtin::{Builtin, Operation};
use crate::cpu::Cpu;
use crate::llvm::{Context, Loaded, Module, Opcode, Type};
use crate::{ErrorKind, Result};

/// References from the C library, which `libm` declares without signatures.
#[allow(unsafe_code, clashing_extern_declarations)]
mod c {
    unsafe extern "C" {
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
        pub safe fn erf(x: f64) -> f64;
        pub safe fn erfc(x: f64) -> f64;
        pub safe fn frexp(x: f64, n: &mut i32) -> f64;
        pub safe fn ldexp(x: f64, n: i32) -> f64;
        pub safe fn lgamma(x: f64) -> f64;
        pub safe fn logb(x: f64) -> f64;
        pub safe fn remainder(x: f64, y: f64) -> f64;
        pub safe fn tgamma(x: f64) -> f64;
    }
}

/// The host, and those of the older CPUs that it can stand in for, which take other paths.
fn cpus() -> Vec<Cpu> {
    let older = ["x86-64-v3", "x86-64"].into_iter().filter_map(|name| Cpu::named(name)?.runnable());
    older.chain([Cpu::host()]).collect()
}

fn builtin(operation: Operation) -> Builtin {
    Builtin::plain(operation)
}

/// A type from its spelling: `f32`, the vector `i8x4`, the matrix `f32x3x2` of two columns, the
/// pointer `p`, the struct `f32,i32`, or `void`.
fn parse<'c>(context: &'c Context, text: &str) -> Type<'c> {
    if text.contains(',') {
        let fields: Vec<_> = text.split(',').map(|field| parse(context, field)).collect();
        return context.structure(&fields, false);
    }
    let mut numbers = text[1..].split('x').flat_map(str::parse::<u32>);
    let scalar = match (&text[..1], numbers.next()) {
        ("f", Some(bits)) => context.float(bits),
        ("i", Some(bits)) => context.int(bits),
        ("p", _) => context.pointer(0),
        _ => context.void(),
    };
    let vector = numbers.next().map_or(scalar, |length| scalar.vector(length));
    numbers.next().map_or(vector, |columns| vector.array(columns.into()))
}

/// A value made of the next words.
fn assemble<'a>(
    body: &'a Routine<'a>,
    ty: Type<'a>,
    next: &mut dyn FnMut() -> Expr<'a>,
) -> Expr<'a> {
    if ty.member_count() > 0 {
        let members = (0..ty.member_count() as u32).map(|at| assemble(body, ty.member(at), next));
        return body.compose(ty, &members.collect::<Vec<_>>());
    }
    match ty.bits() {
        Some(bits) => next().to_int(bits).bitcast(ty),
        None => body.expr(body.ir.cast(Opcode::IntToPtr, next().value, ty)),
    }
}

/// A value's scalars, each in a word.
fn flatten(value: Expr<'_>) -> Vec<Expr<'_>> {
    let (ty, body) = (value.ty(), value.body);
    match ty.bits() {
        _ if ty.is_void() => Vec::new(),
        _ if ty.member_count() > 0 => value.members().into_iter().flat_map(flatten).collect(),
        Some(_) => vec![value.bits().unsigned().to_int(64)],
        None => {
            vec![body.expr(body.ir.cast(Opcode::PtrToInt, value.value, body.context().int(64)))]
        }
    }
}

/// A built-in as machine code, which takes and gives each scalar's bits in a word.
struct Compiled {
    code: Loaded,
    inputs: usize,
    outputs: usize,
}

impl Compiled {
    fn new(operation: Operation, signature: &str) -> Self {
        Self::on(&Cpu::host(), &builtin(operation), signature)
    }

    fn on(cpu: &Cpu, builtin: &Builtin, signature: &str) -> Self {
        Self::attempt(cpu, builtin, signature).unwrap()
    }

    /// The signature reads `f32 i32 -> f32`.
    fn attempt(cpu: &Cpu, builtin: &Builtin, signature: &str) -> Result<Self> {
        let (context, machine) = (&Context::new(), cpu.machine().unwrap());
        let module = Module::new(context, "test", &machine.triple(), &machine.layout());
        let (parameters, result) = signature.split_once("-> ").unwrap();
        let types: Vec<_> = parameters.split_whitespace().map(|ty| parse(context, ty)).collect();
        let callee = module.add_function("builtin", parse(context, result).function(&types, false));
        let features = &Features::of_vector_code(cpu, &module);
        define(&module, callee, builtin, features)?;
        // As the vectoriser would, for one lane.
        let builder = crate::llvm::Builder::new(context);
        for call in callee.instructions().collect::<Vec<_>>() {
            if let Some(instruction) = features.avx512.and_then(|it| it.called_by(call)) {
                builder.before(call);
                call.replace_by(instruction.emit(&builder, &call.arguments().collect::<Vec<_>>()));
            }
        }

        let (word, pointer) = (context.int(64), context.pointer(0));
        let run = module.add_function("run", context.void().function(&[pointer], false));
        let body = Routine::new(context, run, features);
        let slot = |index: usize| body.expr(run.parameter(0)).step(word, body.i32(index as i32));
        let mut inputs = 0;
        let mut next = || {
            inputs += 1;
            slot(inputs - 1).load(word)
        };
        let arguments: Vec<_> =
            types.iter().map(|&ty| assemble(&body, ty, &mut next).value).collect();
        let results = flatten(body.expr(body.ir.call(callee, &arguments)));
        results.iter().enumerate().for_each(|(index, &result)| _ = slot(index).store(result));
        body.ir.ret(None);

        finish(&module, cpu);
        module.verify().unwrap();
        let code =
            Loaded::new(&[machine.object(&module).unwrap()], "run", &symbols(), false).unwrap();
        Ok(Self { code, inputs, outputs: results.len() })
    }

    #[allow(unsafe_code)]
    fn call(&self, inputs: &[u64]) -> Vec<u64> {
        assert_eq!(inputs.len(), self.inputs);
        let mut words = inputs.to_vec();
        words.resize(self.inputs.max(self.outputs), 0);
        // SAFETY: `run` has this signature and touches only these words, and what the tests'
        // pointers among them point at.
        unsafe {
            let run: extern "C" fn(*mut u64) = std::mem::transmute(self.code.address());
            run(words.as_mut_ptr());
        }
        words.truncate(self.outputs);
        words
    }

    /// A call whose scalars are all floats of one format.
    fn call_floats(&self, format: Float, inputs: &[f64]) -> Vec<f64> {
        let inputs: Vec<_> = inputs.iter().map(|&x| format.encode(x)).collect();
        self.call(&inputs).into_iter().map(|bits| format.decode(bits)).collect()
    }
}

fn address<T: ?Sized>(place: &mut T) -> u64 {
    std::ptr::from_mut(place).expose_provenance() as u64
}

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Float {
    bits: u32,
    mantissa: i32,
    bias: i32,
}

const HALF: Float = Float { bits: 16, mantissa: 10, bias: 15 };
const SINGLE: Float = Float { bits: 32, mantissa: 23, bias: 127 };
const DOUBLE: Float = Float { bits: 64, mantissa: 52, bias: 1023 };
const FLOATS: [Float; 3] = [HALF, SINGLE, DOUBLE];

impl Float {
    /// A signature with this format in place of each `T`.
    fn spell(self, signature: &str) -> String {
        signature.replace('T', &format!("f{}", self.bits))
    }

    fn encode(self, x: f64) -> u64 {
        match self.bits {
            // The crate would round twice.
            16 => f16::from_f64(self.round_by(x, f64::round_ties_even)).to_bits().into(),
            32 => (x as f32).to_bits().into(),
            _ => x.to_bits(),
        }
    }

    fn decode(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn round(self, x: f64) -> f64 {
        self.decode(self.encode(x))
    }

    /// `x` cut to this precision by a function that rounds to whole numbers.
    fn round_by(self, x: f64, round: impl Fn(f64) -> f64) -> f64 {
        if x.is_finite() { round(x / self.ulp(x)) * self.ulp(x) } else { x }
    }

    fn largest(self) -> f64 {
        self.decode(self.encode(f64::INFINITY) - 1)
    }

    /// The gap between this format's numbers near `x`.
    fn ulp(self, x: f64) -> f64 {
        let exponent = (x.abs().to_bits() >> 52) as i32 - 1023;
        f64::from(exponent.clamp(1 - self.bias, self.bias) - self.mantissa).exp2()
    }

    /// The numbers at which functions tend to go wrong.
    fn edges(self) -> Vec<f64> {
        let (one, whole) = (self.encode(1.0), f64::from(self.mantissa).exp2());
        let by_bits = [1, 3, 1 << self.mantissa, one - 1, one + 1, self.encode(0.5) - 1];
        let plain = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 128.0, whole - 0.5, whole + 1.0];
        let sizes = by_bits.map(|bits| self.decode(bits)).into_iter().chain(plain);
        let sizes = sizes.chain([self.largest(), f64::INFINITY, f64::NAN]);
        sizes.flat_map(|size| [size, -size]).collect()
    }

    /// Any number of this format, or a moderate one, or one near 1 or a multiple of π/2.
    fn sample(self, random: &mut Random) -> f64 {
        let (kind, unit, scale) = (random.next() % 8, random.unit() * 2.0 - 1.0, random.unit());
        self.round(match kind {
            0 | 1 => self.decode(random.next()),
            2 => 1.0 + unit * (-scale * f64::from(self.mantissa)).exp2(),
            3 => (unit * (scale * 24.0).exp2()).round() * std::f64::consts::FRAC_PI_2,
            4 => unit * f64::from(self.bias + self.mantissa),
            5 => unit * (scale * 20.0).exp2(),
            _ => unit * (scale * 3.0).exp2(),
        })
    }

    /// Every combination of edges for up to two operands, and then seeded samples.
    fn operands(self, count: usize) -> Vec<Vec<f64>> {
        let (edges, mut random) = (self.edges(), Random(count as u64));
        let combination = |index: usize| {
            (0..count as u32)
                .map(|at| edges[index / edges.len().pow(at % 2) % edges.len()])
                .collect()
        };
        let mut all: Vec<_> = (0..edges.len().pow(count.min(2) as u32)).map(combination).collect();
        all.extend((0..samples()).map(|_| (0..count).map(|_| self.sample(&mut random)).collect()));
        all
    }
}

/// How many random inputs a function gets; `SPIRL_SAMPLES` asks for a deeper sweep.
fn samples() -> usize {
    std::env::var("SPIRL_SAMPLES").map_or(2000, |count| count.parse().unwrap())
}

/// Equal, with the sign of zero, or both NaN.
fn same(x: f64, y: f64) -> bool {
    x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan()
}

/// The low bits of a word as a signed or an unsigned number.
fn number(word: u64, bits: u32, signed: bool) -> i128 {
    let top = word << (64 - bits);
    (if signed { i128::from(top as i64) } else { i128::from(top) }) >> (64 - bits)
}

/// The least and the greatest integer of a type.
fn range(bits: u32, signed: bool) -> (i128, i128) {
    let end = 1_i128 << (bits - u32::from(signed));
    (if signed { -end } else { 0 }, end - 1)
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn unit(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// An integer of any size, and often one at an end of its range.
    fn integer(&mut self, bits: u32) -> u64 {
        let (any, shift) = (self.next(), self.next() % 64);
        let word = match self.next() % 4 {
            0 => (any % 5).wrapping_sub(2).wrapping_add((shift % 2) << (bits - 1)),
            1 => (any as i64 >> shift) as u64,
            _ => any,
        };
        number(word, bits, false) as u64
    }
}

#[test]
fn refusals_name_the_instruction() {
    use spirv::{GlslStd450Op, OpenclStd100Op};
    let refusal = |operation, signature| {
        let error = Compiled::attempt(&Cpu::host(), &builtin(operation), signature).err().unwrap();
        (error.kind(), error.to_string())
    };
    let text = "running GLSL.std.450 InterpolateAtCentroid is not supported".to_owned();
    let centroid = Operation::Glsl(GlslStd450Op::InterpolateAtCentroid);
    assert_eq!(refusal(centroid, "p -> f32"), (ErrorKind::Unsupported, text));
    let text = "OpenCL.std exp cannot have the type float (i32)".to_owned();
    assert_eq!(
        refusal(Operation::OpenCl(OpenclStd100Op::exp), "i32 -> f32"),
        (ErrorKind::Invalid, text)
    );
}

#[test]
fn no_signature_makes_a_built_in_panic() {
    use spirv::{Dim, GlslStd450Op, Op, OpenclStd100Op};
    const TYPES: [&str; 14] = [
        "f16", "f32", "f64", "i1", "i8", "i32", "i64", "p", "p,p", "f32x2", "f32x4", "i32x3",
        "f32x2x2", "i32,i32",
    ];
    let (cpu, context, mut random) = (Cpu::host(), &Context::new(), Random(1));
    let operations = (0..300).chain(4427..4456).flat_map(|number| {
        let core = Op::from_u32(number + if number < 20 { 300 } else { 0 }).map(Operation::Core);
        let opencl = OpenclStd100Op::from_u32(number).map(Operation::OpenCl);
        [core, opencl, GlslStd450Op::from_u32(number).map(Operation::Glsl)]
    });
    let image =
        Some(crate::builtin::ImageShape { dim: Dim::Dim2D, arrayed: false, multisampled: false });
    let mut accepted = 0;
    for operation in operations.flatten() {
        for _ in 0..samples() / 50 {
            let module = Module::new(context, "test", "", "");
            let (count, usual) = (random.next() % 5, random.next());
            let mut ty = |_| {
                let pick = if random.next().is_multiple_of(2) { usual } else { random.next() };
                parse(context, TYPES[pick as usize % TYPES.len()])
            };
            let ty = ty(0).function(&(0..count).map(&mut ty).collect::<Vec<_>>(), false);
            let builtin = Builtin { image, ..builtin(operation) };
            if define(
                &module,
                module.add_function("f", ty),
                &builtin,
                &Features::of_vector_code(&cpu, &module),
            )
            .is_ok()
            {
                module.verify().unwrap();
                accepted += 1;
            }
        }
    }
    assert!(accepted > 0);
}
