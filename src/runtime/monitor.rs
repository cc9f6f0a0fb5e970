//! Takes the events of checked code that runs on this thread.

use std::ffi::c_void;

use super::Kernel;
use super::bound::BoundCode;
use super::races::RaceFinder;
use crate::abi::{Comparison, Event, Fault};

const MOST_INEQUALITIES: usize = 512;

pub(super) struct Monitor {
    pub races: RaceFinder,
    /// What the instructions that have reported did, in the order of their first reports.
    pub trace: Vec<SiteTrace>,
    /// The first tests for equality that found none.
    pub inequalities: Vec<Inequality>,
    /// By the offset of an instruction, one more than its index in the trace, or 0.
    places: Vec<u32>,
}

/// What a block's terminator or a comparison did in one launch.
#[derive(Clone, Copy)]
pub(crate) struct SiteTrace {
    pub site: u32,
    /// How often a work-item ended the block. A comparison has 0.
    pub count: u64,
    /// For the results false and true, the operands that lay nearest to each other. A switch has a selector
    /// as the left one of the first.
    pub nearest: [Option<Operands>; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct Operands {
    pub left: f64,
    pub right: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Inequality {
    pub bytes: usize,
    /// Of both operands.
    pub bits: [u64; 2],
}

impl Operands {
    /// How far a comparison was from its other result. No NaN comes near.
    pub fn gap(self) -> f64 {
        (self.left - self.right).abs().min(f64::MAX)
    }
}

impl Monitor {
    pub fn new(kernel: &Kernel) -> Self {
        let places = vec![0; kernel.program.module().words.len()];
        Self { races: RaceFinder::default(), trace: Vec::new(), inequalities: Vec::new(), places }
    }

    pub fn clear_trace(&mut self) {
        self.inequalities.clear();
        self.trace.drain(..).for_each(|it| self.places[it.site as usize] = 0);
    }

    /// # Safety
    /// As for [`BoundCode::run`].
    pub unsafe fn run_group(
        &mut self,
        code: &BoundCode,
        group: u64,
        scratch: *mut u8,
    ) -> Option<Fault> {
        self.races.start_group(group);
        // SAFETY: the caller vouches for the launch, and nothing else uses the monitor meanwhile.
        unsafe { code.run_watched(group..group + 1, scratch, self) }
    }

    fn site(&mut self, site: u32) -> &mut SiteTrace {
        let place = &mut self.places[site as usize];
        if *place == 0 {
            self.trace.push(SiteTrace { site, count: 0, nearest: [None; 2] });
            *place = self.trace.len() as u32;
        }
        &mut self.trace[*place as usize - 1]
    }

    /// `operand` gives one of a lane's operands by its index.
    fn take(&mut self, event: Event, site: u32, operand: impl Fn(usize) -> u64) {
        let id = || [0, 1, 2].map(&operand);
        match event {
            Event::Block => self.site(site).count += 1,
            Event::Comparison | Event::Switch => {
                let (bits, Comparison { ty, is_equality, result }) =
                    ([0, 1].map(&operand), Comparison::from_word(operand(2)));
                if is_equality && bits[0] != bits[1] && self.inequalities.len() < MOST_INEQUALITIES
                {
                    self.inequalities
                        .push(Inequality { bytes: ty.bits().div_ceil(8) as usize, bits });
                }
                let new = Operands { left: ty.value(bits[0]), right: ty.value(bits[1]) };
                let nearest = &mut self.site(site).nearest[usize::from(result)];
                if nearest.is_none_or(|old| new.gap() < old.gap()) {
                    *nearest = Some(new);
                }
            }
            Event::Read | Event::Write => {
                self.races.access(id(), site, event == Event::Write, [3, 4, 5, 6].map(&operand));
            }
            Event::Barrier => self.races.barrier(id()),
            Event::SubGroupBarrier => self.races.sub_group_barrier(id()),
        }
    }
}

/// See [`Report`](crate::abi::Report).
pub(super) unsafe extern "C" fn report(
    monitor: *mut c_void,
    event: Event,
    site: u32,
    mut live: u64,
    lanes: u32,
    operands: *const u64,
) {
    // SAFETY: the launch record has a live monitor or null, and only this thread uses it.
    let Some(monitor) = (unsafe { monitor.cast::<Monitor>().as_mut() }) else { return };
    if event == Event::SubGroupBarrier {
        monitor.races.start_sub_group_barrier();
    }
    while live != 0 {
        let lane = live.trailing_zeros() as usize;
        // SAFETY: the code has written each of the event's operands for every lane.
        monitor.take(event, site, |index| unsafe { *operands.add(index * lanes as usize + lane) });
        live &= live - 1;
    }
}
