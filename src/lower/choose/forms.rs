//! The form of each access to memory: the cheapest of those that are right for it.

use crate::llvm::{Effect, Value};
use crate::lower::analysis::{
    AddressForm, BlockId, Divergence, Graph, InterleaveGroup, Stride, interleave_groups,
};
use crate::lower::choices::{
    AccessForm, Accesses, FormKind, GroupAccess, Scattered, UpdateForm, Windows,
};
use crate::lower::cost::{self, AccessSite};
use crate::lower::{Job, Rule};
use crate::primitive::{Combiner, Item};

/// With more lanes, updates in straight code would take too long to compile.
const MOST_UNROLLED_UPDATES: u32 = 16;

const MOST_TABLE_REGISTERS: u64 = 16;
const MOST_NEAR_REGISTERS: u64 = 8;
/// Data count as near if they fill one part in so many of memory, as one channel of four does.
const SPARSEST_NEAR: f64 = 4.0;
/// Room for a scale that is not known, such as that of a picture which is halved.
const NEAR_HEADROOM: f64 = 2.0;

pub(super) struct FormChooser<'a, 'c, 'm> {
    pub job: &'a Job<'c, 'm>,
    pub graph: &'a Graph<'c>,
    pub shapes: &'a Divergence<'c>,
    /// No lane is dead when the function starts.
    pub has_all_lanes: bool,
}

impl<'c> FormChooser<'_, 'c, '_> {
    /// `asked` gives the form that is wanted for the group with a number, if it can have that.
    pub fn accesses(
        &self,
        item: &Item<'c>,
        addressing: AddressForm,
        asked: impl Fn(usize) -> Option<FormKind>,
    ) -> Accesses<'c> {
        let mut accesses = Accesses::default();
        let groups = interleave_groups(self.job, item, self.graph, self.shapes, addressing);
        for (number, group) in groups.into_iter().enumerate() {
            let site =
                AccessSite { group: &group, has_all_lanes: self.has_all_lanes_in(group.block) };
            let form = self.cheapest(site, asked(number));
            accesses.push(GroupAccess { group, form });
        }
        for (id, update) in
            self.graph.instructions().filter(|(_, it)| it.effect() == Effect::Update)
        {
            accesses.push_update(update, self.update_form(id, update));
        }
        accesses
    }

    fn has_all_lanes_in(&self, block: BlockId) -> bool {
        self.has_all_lanes && self.shapes.control.has_all_lanes(block)
    }

    fn cheapest(&self, site: AccessSite<'_, 'c>, asked: Option<FormKind>) -> AccessForm {
        let frequency = cost::frequency(self.graph, site.group.block);
        let rank = |form: &AccessForm| {
            let scattered = self.job.constraints.scattered.zip(form.scattered_by());
            let is_unwanted = (
                asked.is_some_and(|kind| kind != form.kind()),
                scattered.is_some_and(|(asked, own)| asked != own),
            );
            (is_unwanted, cost::form_price(self.job, site, form).total(frequency))
        };
        let ranked = self.possible_forms(site).into_iter().map(|form| (rank(&form), form));
        let best = ranked.min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        best.expect("a loop over the lanes is always possible").1
    }

    fn possible_forms(&self, site: AccessSite<'_, 'c>) -> Vec<AccessForm> {
        use Scattered::*;
        let group = site.group;
        let scattered = [Gather, GatherWords, GatherAround, Table, Lanes, Loop].into_iter();
        let scattered = scattered.filter(|&form| self.can_scatter(site, form));
        let mut forms: Vec<_> = scattered.clone().map(AccessForm::Scattered).collect();
        match group.stride {
            Stride::Exact(stride) if self.can_run(group, stride) => {
                forms.push(AccessForm::Run(stride))
            }
            Stride::Likely(stride)
                if self.can_run(group, stride) || stride == 0 && !group.is_store =>
            {
                forms.extend(
                    scattered.clone().map(|otherwise| AccessForm::Tested { stride, otherwise }),
                );
            }
            Stride::Pattern(pattern) => {
                let windows =
                    Windows::new(pattern, group).filter(|it| self.can_use_windows(site, it));
                forms.extend(windows.map(AccessForm::Windows));
            }
            _ => {}
        }
        if let Some(registers) = self.near_registers(group) {
            let near = |otherwise| AccessForm::Near { registers, otherwise };
            match site.has_constant_offsets() {
                true => forms.push(near(None)),
                false if self.may_test_nearness(group.block) => {
                    forms.extend(scattered.map(Some).map(near))
                }
                false => {}
            }
        }
        forms
    }

    /// That test needs all lanes, which a branch on data seldom leaves. And a plan may have asked for another form.
    fn may_test_nearness(&self, block: BlockId) -> bool {
        let masked = std::iter::successors(Some(block), |&id| Some(self.graph[id].dominator))
            .take_while(|&id| !self.shapes.control.has_all_lanes(id));
        let mut conditions = masked.filter_map(|id| self.graph.condition(self.graph[id].dominator));
        self.job.constraints.scattered.is_none()
            && conditions.all(|it| self.shapes.shape(it).expected().is_some())
    }

    /// How many registers hold the data of all lanes, if that is few.
    fn near_registers(&self, group: &InterleaveGroup<'c>) -> Option<u32> {
        let bytes = match group.stride {
            Stride::Pattern(pattern) => group.span(pattern),
            _ => {
                let bytes = group.bytes() as f64;
                let drift = group.drift.filter(|&drift| drift <= SPARSEST_NEAR * bytes)?;
                (drift.max(bytes) * f64::from(self.job.lanes) * NEAR_HEADROOM) as u64
            }
        };
        let registers = bytes.div_ceil((self.job.cpu.vector_bits / 8).into());
        (self.can_permute() && !group.is_store && registers <= MOST_NEAR_REGISTERS)
            .then_some(registers as u32)
    }

    /// Whether one instruction picks a word of a register for each lane.
    fn can_permute(&self) -> bool {
        self.job.cpu.has_permutes() && self.job.lanes * 32 == self.job.cpu.vector_bits
    }

    /// A store that leaves gaps needs a mask, as those may be another work-item's.
    fn can_run(&self, group: &InterleaveGroup<'c>, stride: i64) -> bool {
        let (bytes, fields) = (stride.unsigned_abs(), stride.unsigned_abs() / group.field_bytes);
        let is_dense = bytes == group.bytes() && !group.has_gaps();
        bytes.is_multiple_of(group.field_bytes)
            && bytes >= group.bytes()
            && fields <= InterleaveGroup::MOST_FIELDS.min(self.job.lanes.into())
            && (!group.is_store || is_dense || self.job.cpu.masks_memory(group.field_bytes))
    }

    /// Each element of a window takes its mask bit from one lane, so masking works only if no lanes share
    /// an element. A load with all lanes live needs no mask.
    fn can_use_windows(&self, site: AccessSite<'_, 'c>, windows: &Windows) -> bool {
        let can_mask = self.job.cpu.masks_memory(site.group.field_bytes) && !windows.overlaps;
        can_mask || site.has_all_lanes && !site.group.is_store
    }

    fn can_scatter(&self, site: AccessSite<'_, 'c>, form: Scattered) -> bool {
        let (group, prices) = (site.group, self.job.cpu.prices());
        let has_instruction =
            if group.is_store { prices.scatter_lane } else { prices.gather_lane }.is_some();
        let gathers_narrow = has_instruction && !group.is_store && group.field_bytes < 4;
        match form {
            Scattered::Gather => has_instruction && group.field_bytes >= 4,
            Scattered::GatherWords => gathers_narrow && group.bytes() >= 4,
            Scattered::GatherAround => gathers_narrow && group.bytes() < 4 && group.is_aligned(),
            Scattered::Table => {
                let most = MOST_TABLE_REGISTERS * u64::from(self.job.cpu.vector_bits / 8);
                self.can_permute() && group.table.is_some_and(|table| table.bytes <= most)
            }
            Scattered::Lanes => !group.is_store || !group.has_gaps(),
            Scattered::Loop => true,
        }
    }

    fn update_form(&self, block: BlockId, update: Value<'c>) -> UpdateForm {
        let job = self.job;
        let shares_address =
            job.lanes > 1 && self.shapes.shape(update.operand(0)).exact() == Some(0);
        // Only integers: `old + (a + b)` in floats may be a result that no order of the single updates gives.
        let may_combine = shares_address && update.ty().is_int() && job.uses(Rule::CombineAtomics);
        // A loop over the lanes would double the cost of an update of local memory, which takes no lock.
        // After a locked update, it would have to load the next lane's operands from the stack.
        let may_unroll =
            (2..=MOST_UNROLLED_UPDATES).contains(&job.lanes) && job.uses(Rule::UnrollAtomics);
        match Combiner::of_update(update) {
            Some(combiner) if may_combine => UpdateForm::Combined(combiner),
            _ if may_unroll && self.has_all_lanes_in(block) => UpdateForm::Unrolled,
            _ => UpdateForm::Loop,
        }
    }
}
