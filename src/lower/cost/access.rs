//! The price of each form of an access: a count of what `emit/memory` writes for it.

use super::Price;
use crate::cpu::{CACHE_LINE, Prices};
use crate::lower::Job;
use crate::lower::analysis::{InterleaveGroup, Stride};
use crate::lower::choices::{AccessForm, Scattered, Windows};

/// The share of gangs in which a likely stride fails its test.
const SELDOM: f64 = 1.0 / 16.0;
/// A gather of 64-bit pairs costs this many of 32-bit words: it is two instructions, each for half of the
/// lanes.
const PAIR: f64 = 1.5;
/// What each costs to compile, in instructions: a gather with the arithmetic of its addresses; a shuffle,
/// which is slow to select; the access of one lane; and a loop over the live lanes, without its body.
const GATHER_SIZE: f64 = 8.0;
const SHUFFLE_SIZE: f64 = 3.0;
const LANE_SIZE: f64 = 6.0;
const LOOP_SIZE: f64 = 12.0;

/// An interleave group, at a place in vector code.
#[derive(Clone, Copy)]
pub struct AccessSite<'a, 'c> {
    pub group: &'a InterleaveGroup<'c>,
    /// No lane is dead there.
    pub has_all_lanes: bool,
}

impl AccessSite<'_, '_> {
    /// Whether each lane's address is that of lane 0 and a constant.
    pub fn has_constant_offsets(self) -> bool {
        self.has_all_lanes && matches!(self.group.stride, Stride::Exact(_) | Stride::Pattern(_))
    }
}

pub fn form_price<'c>(job: &Job<'c, '_>, site: AccessSite<'_, 'c>, form: &AccessForm) -> Price {
    let pricer = Pricer { job, prices: job.cpu.prices(), site, lanes: job.lanes.into() };
    let moving = match form {
        &AccessForm::Run(stride) => pricer.run(stride),
        &AccessForm::Tested { stride, otherwise } => pricer.tested(stride, otherwise),
        AccessForm::Windows(windows) => pricer.windows(windows),
        &AccessForm::Near { registers, otherwise } => pricer.near(registers, otherwise),
        &AccessForm::Scattered(form) => pricer.scattered(form),
    };
    moving + pricer.packing()
}

struct Pricer<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    prices: &'a Prices,
    site: AccessSite<'a, 'c>,
    lanes: f64,
}

impl Pricer<'_, '_, '_> {
    fn used_fields(&self) -> f64 {
        self.site.group.used_fields().count() as f64
    }

    /// The registers that one field of all lanes takes.
    fn registers(&self) -> f64 {
        (self.site.group.field_bytes as f64 * 8.0 * self.lanes
            / f64::from(self.job.cpu.vector_bits))
        .ceil()
    }

    /// The load or the store of one vector, with its address.
    fn vector(&self) -> Price {
        let timing = if self.site.group.is_store { self.prices.store } else { self.prices.load };
        Price { size: 2.0, ..Price::from(timing) * self.registers() }
    }

    fn shuffles(&self, count: f64) -> Price {
        Price { size: SHUFFLE_SIZE, ..self.prices.shuffle.into() } * (count * self.registers())
    }

    /// The shuffles between the order of memory and a vector for each used field, where a lane has
    /// `fields` fields.
    fn transposition(&self, fields: f64) -> Price {
        self.shuffles(f64::min(fields * fields.log2().ceil(), self.used_fields() * (fields - 1.0)))
    }

    /// A shift and a truncation for each member that shares its field with others.
    fn packing(&self) -> Price {
        let members = self.site.group.members.len() as f64;
        Price::from(self.prices.integer)
            * if members > self.used_fields() { 2.0 * members } else { 0.0 }
    }

    fn run(&self, stride: i64) -> Price {
        let group = self.site.group;
        if stride == 0 {
            return self.vector() * self.used_fields();
        }
        let fields = (stride.unsigned_abs() / group.field_bytes) as f64;
        let reversals = if stride < 0 { self.used_fields() } else { 0.0 };
        let whole = self.vector() * fields + self.transposition(fields) + self.shuffles(reversals);
        if self.site.has_all_lanes {
            return whole;
        }
        match self.job.cpu.masks_memory(group.field_bytes) {
            true if fields > 1.0 => whole + self.shuffles(fields),
            true => whole,
            false => whole + self.unless_seldom(Scattered::Loop),
        }
    }

    /// A test of a mask, and the form that runs when it fails.
    fn unless_seldom(&self, form: Scattered) -> Price {
        let Price { cycles, size, .. } = self.scattered(form);
        Price { cycles: self.prices.mask_test + cycles * SELDOM, latency: 0.0, size }
    }

    fn tested(&self, stride: i64, otherwise: Scattered) -> Price {
        let test = Price::from(self.prices.shuffle) + self.prices.compare.into();
        Price { latency: 0.0, ..test } + self.run(stride) + self.unless_seldom(otherwise)
    }

    fn windows(&self, windows: &Windows) -> Price {
        let count = windows.starts.len() as f64;
        let mask_shuffles = if self.site.has_all_lanes { 0.0 } else { count };
        self.vector() * count + self.shuffles(count.max(self.used_fields()) + mask_shuffles)
    }

    fn scattered(&self, form: Scattered) -> Price {
        let (group, prices) = (self.site.group, self.prices);
        let fields = group.is_used.len() as f64;
        let arithmetic = |count: f64| Price::from(prices.integer) * count;
        let price = match form {
            Scattered::Gather => {
                let piece = |fields: usize| match fields {
                    1 => self.gather(),
                    _ => self.gather() * PAIR + self.shuffles(2.0),
                };
                group
                    .gathered_pieces()
                    .iter()
                    .fold(Price::default(), |all, it| all + piece(it.len()))
            }
            Scattered::GatherWords => {
                self.gather() * group.bytes().div_ceil(4) as f64
                    + arithmetic(2.0 * self.used_fields())
            }
            Scattered::GatherAround => (self.gather() + arithmetic(6.0)) * self.used_fields(),
            Scattered::Table => self.table(),
            Scattered::Lanes => {
                let spared = if self.site.has_constant_offsets() { prices.lane_move } else { 0.0 };
                // A dead lane's store is diverted, so each lane needs a whole address.
                let diverts = group.is_store && !self.site.has_all_lanes;
                let added = if diverts { prices.lane_move } else { 0.0 };
                let lane = Price {
                    cycles: prices.lane_access() - spared + added,
                    latency: 0.0,
                    size: LANE_SIZE,
                };
                lane * self.lanes
                    + self.transposition(group.is_used.len().next_power_of_two() as f64)
            }
            Scattered::Loop => {
                let cycles = (prices.lane_loop + 2.0 * fields * prices.scalar_access) * self.lanes;
                Price { cycles, latency: 0.0, size: LOOP_SIZE + 4.0 * fields }
            }
        };
        let is_predictable = group.stride.expected().is_some() || form == Scattered::Table;
        let is_far = group.stride.expected().is_some_and(|it| it.unsigned_abs() >= CACHE_LINE);
        let lines = Price {
            cycles: if is_far { prices.cache_line * self.lanes } else { 0.0 },
            ..Price::default()
        };
        Price {
            latency: if is_predictable { prices.load.latency } else { prices.scattered_latency },
            ..price + lines
        }
    }

    /// The loads of the table run beside the permutes, so they only add to the size.
    fn table(&self) -> Price {
        let bytes = self.site.group.table.map_or(0, |it| it.bytes);
        let registers = bytes.div_ceil((self.job.cpu.vector_bits / 8).into()) as u32;
        Price { size: registers.into(), ..Price::default() } + self.look_up(registers, true)
    }

    fn near(&self, registers: u32, otherwise: Option<Scattered>) -> Price {
        let loads = Price::from(self.prices.load) * registers.into();
        let test = |otherwise| {
            let bounds = Price::from(self.prices.shuffle) * 4.0;
            let masks = Price::from(self.prices.compare) * (registers + 1).into();
            bounds + masks + self.unless_seldom(otherwise)
        };
        let all = loads
            + self.look_up(registers, self.site.group.is_aligned())
            + otherwise.map(test).unwrap_or_default();
        Price { latency: self.prices.load.latency + self.prices.shuffle.latency, ..all }
    }

    /// Picks each lane's fields from registers.
    fn look_up(&self, registers: u32, is_aligned: bool) -> Price {
        let (group, prices) = (self.site.group, self.prices);
        let permutes = f64::from(registers.div_ceil(if self.job.cpu.has_avx512 { 2 } else { 1 }));
        let choice = Price::from(prices.integer) * (permutes - 1.0 + 2.0 * permutes.log2().ceil());
        let is_whole = is_aligned && group.field_bytes >= 4;
        let shifts = Price::from(prices.integer) * if is_whole { 1.0 } else { 4.0 };
        let words = match group.straddles_words(is_aligned) {
            true => (group.bytes().div_ceil(4) + 1) as f64,
            false => self.used_fields() * group.field_bytes.div_ceil(4) as f64,
        };
        (Price::from(prices.shuffle) * permutes + choice + shifts) * words
    }

    /// One gather or scatter, with its offsets and its mask.
    fn gather(&self) -> Price {
        let lane = if self.site.group.is_store {
            self.prices.scatter_lane
        } else {
            self.prices.gather_lane
        };
        Price {
            cycles: lane.unwrap_or(f64::INFINITY) * self.lanes + 4.0 * self.prices.integer.cycles,
            latency: 0.0,
            size: GATHER_SIZE,
        }
    }
}
