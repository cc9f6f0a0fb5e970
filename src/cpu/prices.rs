//! What operations cost on each class of CPU. `lower/cost` adds them up. Its own constants, and the
//! limits on code size in `lower/choose` and `lower/transform`, are not kept for each class.
//!
//! A price is in cycles, for one full register unless it says otherwise. Each has one of these sources:
//!
//! - *mca*: LLVM's scheduling model, from `llvm-mca -instruction-info` for the CPU that is named.
//! - *count*: the instructions that are emitted, at the prices of *mca*.
//! - *fitted*: set so that the planner picks the faster plan in `make bench ONLY=rule/`.

/// CPUs that get the same plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Sse,
    Neon,
    /// Any CPU with AVX2, where code may run on Intel's or on AMD's.
    Avx2,
    Avx2FastGather,
    Avx2SlowGather,
    Avx512FastGather,
    Avx512SlowGather,
    Avx512Zen,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    /// The cycles until the result is ready.
    pub latency: f64,
    /// The reciprocal throughput: the cycles for which it keeps an execution unit busy.
    pub cycles: f64,
}

const fn timing(latency: f64, cycles: f64) -> Timing {
    Timing { latency, cycles }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prices {
    /// An addition, a shift, a blend or the like of integers.
    pub integer: Timing,
    pub multiply: Timing,
    /// Any operation on floats that does not use the divider.
    pub float: Timing,
    pub compare: Timing,
    pub float_divide: Timing,
    pub square_root: Timing,
    /// A division of 32-bit integers, which is done in doubles.
    pub integer_divide: Timing,
    pub shuffle: Timing,
    pub load: Timing,
    pub store: Timing,
    /// For each lane of a gather, if the CPU has the instruction.
    pub gather_lane: Option<f64>,
    /// For each lane of a scatter, if the CPU has the instruction.
    pub scatter_lane: Option<f64>,
    /// The latency of a load at unpredictable addresses, where some lane is likely to miss the L1 cache.
    pub scattered_latency: f64,
    /// The extra cost of each lane, if the lanes' data lie in different cache lines.
    pub cache_line: f64,
    /// Moving one lane into or out of a vector.
    pub lane_move: f64,
    /// One round of a loop over the live lanes, less its body.
    pub lane_loop: f64,
    /// Testing a mask, and branching on it.
    pub mask_test: f64,
    pub scalar_operation: f64,
    pub scalar_access: f64,
    pub scalar_divide: f64,
    /// A call or an atomic, which costs the same for each work-item in vector code.
    pub serial: f64,
    /// What an atomic adds to that if all cores update one place, whose line then moves between them.
    pub contention: f64,
    /// What scalar code loses to misprediction, on average, at a branch that depends on data.
    pub misprediction: f64,
}

impl Prices {
    /// One lane's own load or store: it extracts the offset, accesses memory, and inserts or extracts the
    /// value.
    pub fn lane_access(&self) -> f64 {
        self.scalar_access + 2.0 * self.lane_move
    }
}

/// From `integer` to `store`, *mca* for `skylake`. The other classes are this table with some changes.
const AVX2: Prices = Prices {
    integer: timing(1.0, 0.5),
    multiply: timing(10.0, 1.0),
    float: timing(4.0, 0.5),
    compare: timing(3.0, 0.5),
    float_divide: timing(11.0, 5.0),
    square_root: timing(12.0, 6.0),
    // count: two divisions of doubles.
    integer_divide: timing(28.0, 16.0),
    shuffle: timing(3.0, 1.0),
    load: timing(7.0, 0.5),
    store: timing(1.0, 1.0),
    // fitted, as are all the prices below. This gather costs about as much as a load for each lane.
    gather_lane: Some(1.4),
    scatter_lane: None,
    scattered_latency: 50.0,
    cache_line: 1.0,
    lane_move: 0.5,
    lane_loop: 2.0,
    mask_test: 1.0,
    scalar_operation: 0.3,
    scalar_access: 0.5,
    scalar_divide: 4.0,
    serial: 10.0,
    contention: 50.0,
    misprediction: 1.0,
};

/// count: a register of half the size keeps the divider for half as long.
const SSE: Prices = Prices {
    float_divide: timing(11.0, 2.5),
    square_root: timing(12.0, 3.0),
    integer_divide: timing(22.0, 8.0),
    gather_lane: None,
    ..AVX2
};

/// *mca* for `skylake-avx512`.
const AVX512: Prices = Prices {
    float_divide: timing(18.0, 10.0),
    square_root: timing(20.0, 12.0),
    integer_divide: timing(46.0, 32.0),
    gather_lane: Some(FAST_GATHER),
    scatter_lane: Some(1.0),
    ..AVX2
};

/// *mca* for `skylake-avx512`: 8 cycles for 16 lanes.
const FAST_GATHER: f64 = 0.5;
/// fitted: so high that a load for each lane is chosen instead, even outside a loop.
const SLOW_GATHER: f64 = 3.5;

impl Class {
    pub fn prices(self) -> &'static Prices {
        match self {
            // NEON has no prices of its own. Like SSE, it has 128 bits and no gather, so it takes those of x86.
            Self::Sse | Self::Neon => &SSE,
            Self::Avx2 => &AVX2,
            Self::Avx2FastGather => &Prices { gather_lane: Some(FAST_GATHER), ..AVX2 },
            Self::Avx2SlowGather => &Prices { gather_lane: Some(SLOW_GATHER), ..AVX2 },
            Self::Avx512FastGather => &AVX512,
            Self::Avx512SlowGather => &Prices { gather_lane: Some(SLOW_GATHER), ..AVX512 },
            // A scatter takes twice as long as a gather on a Zen 5.
            Self::Avx512Zen => {
                &Prices { gather_lane: Some(1.4), scatter_lane: Some(2.8), ..AVX512 }
            }
        }
    }

    /// The same CPUs, once their microcode has made gathers several times as dear.
    pub fn with_slow_gathers(self) -> Self {
        match self {
            Self::Avx2 | Self::Avx2FastGather => Self::Avx2SlowGather,
            Self::Avx512FastGather => Self::Avx512SlowGather,
            other => other,
        }
    }
}
