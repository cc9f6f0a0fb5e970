//! A random launch of a program.

use std::array;

use fastrand::Rng;

use super::arrays::MOST_GROUP_ITEMS;
use super::generate::Program;
use super::language::Language;

#[derive(Clone, Debug)]
pub struct Launch {
    pub cpu: &'static str,
    pub width: Option<u32>,
    /// Choices that any kernel can take, and others that it may refuse.
    pub plan: [String; 2],
    pub dimensions: usize,
    pub size: [u64; 3],
    pub group_size: [u64; 3],
    pub offset: [u64; 3],
    /// The elements of each input array.
    pub length: u64,
    pub scalars: [u32; 2],
    pub aliases: bool,
    /// Otherwise the grid is one group, whose size the compiler does not learn.
    pub gives_group_size: bool,
    /// Otherwise the compiler knows nothing of the buffers.
    pub gives_buffer_sizes: bool,
    /// Whether the guard pages follow the buffers or precede them.
    pub guards_end: bool,
}

fn cpus() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("x86-64", true),
        ("x86-64-v3", is_x86_feature_detected!("avx2")),
        ("x86-64-v4", is_x86_feature_detected!("avx512vl")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [];
    levels.into_iter().filter_map(|(name, runs)| runs.then_some(name)).chain(["native"]).collect()
}

fn plan(rng: &mut Rng, may_set_lanes: bool, least_lanes: u32) -> [String; 2] {
    const RULES: &str = "read-in-place unroll-arrays select-stores interleave-private split-loops unroll-rows \
        interleave-groups whole-vectors combine-atomics unroll-atomics speculate-blocks vectorize-loops widen-masks \
        long-vectors jam-items prefetch promote-narrow optimize-vectors";
    let lanes = format!("{}", least_lanes.max(1 << rng.u32(0..6)));
    let splits = rng.bool();
    let mut maybe =
        |key: &str, values: &str| match rng.choice(values.split_whitespace().collect::<Vec<_>>()) {
            Some(value) if rng.bool() => format!("{key}={value} "),
            _ => String::new(),
        };
    let safe = [
        maybe("without", RULES),
        maybe("without", RULES),
        maybe("calls", if splits { "all" } else { "" }),
        maybe("scattered", "gather lanes"),
        maybe("prefer", "run tested windows near near gather table table lanes loop"),
    ];
    let bold = [
        maybe("lanes", if may_set_lanes { &lanes } else { "" }),
        maybe("parts", "1x1 2x1 3x1 4x1 1x2 2x2 1x3"),
        maybe("axis", "x x x y linear"),
        maybe("versions", "masked both both interior"),
    ];
    [safe.concat(), bold.concat()]
}

impl Launch {
    pub fn new(rng: &mut Rng, program: &Program) -> Self {
        let width = rng.bool().then(|| program.least_width.max(1 << rng.u32(0..7)));
        let lanes = u64::from(width.unwrap_or_else(|| 4 << rng.u32(0..5)));
        let along = [1, 3, lanes.max(2) - 1, lanes, lanes, lanes, lanes + 1, 2 * lanes];
        let (dimensions, mut room) = (rng.choice([1, 1, 2, 2, 3]).unwrap(), MOST_GROUP_ITEMS);
        let group_size = array::from_fn(|axis| {
            let sizes = if axis == 0 { along } else { [1, 2, 2, 3, 4, 4, 8, 16] };
            let size = if axis < dimensions { rng.choice(sizes).unwrap().min(room) } else { 1 };
            room /= size;
            size
        });
        // A shader knows the size of its groups, and runs whole ones from the origin.
        let is_kernel = program.language == Language::OpenCl;
        let gives_group_size = !is_kernel || rng.u8(..6) > 0;
        let [is_ragged, is_offset] = [(); 2].map(|()| is_kernel && rng.u8(..3) == 0);
        let size = array::from_fn(|axis| match axis < dimensions && gives_group_size {
            true => {
                let missing = if is_ragged { rng.u64(..group_size[axis]) } else { 0 };
                group_size[axis] * rng.u64(1..=3 - axis as u64) - missing
            }
            false => group_size[axis],
        });
        let offsets = [0, 1, 5, 250, (1 << 31) - 7, (1 << 32) - 9];
        let mut launch = Self {
            cpu: rng.choice(cpus()).unwrap(),
            width,
            dimensions,
            size,
            group_size,
            offset: array::from_fn(|axis| {
                if is_offset && axis < dimensions { rng.choice(offsets).unwrap() } else { 0 }
            }),
            length: rng.u64(1..3 * size.iter().product::<u64>() + 300),
            scalars: [rng.u32(..8), rng.u32(..=size[0] as u32 + 2)],
            aliases: rng.u8(..3) == 0,
            gives_group_size,
            gives_buffer_sizes: rng.u8(..5) > 0,
            guards_end: rng.bool(),
            plan: if rng.bool() {
                plan(rng, width.is_none(), program.least_width)
            } else {
                Default::default()
            },
        };
        // Few of the callees are large enough to stay calls by themselves.
        if program.has_callees && rng.u8(..8) > 0 {
            launch.plan[0] += "calls=all ";
        }
        launch
    }
}
