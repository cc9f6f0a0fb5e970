//! A plan as its callers see it: what they must know to launch it, and an account in words.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Form, Gang, Narrow, Plan, Slot, Version};
use crate::abi::{Interface, SCRATCH_ALIGNMENT};
use crate::llvm::{Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{Effect, accessed, effect, elementwise};
use crate::lower::primitive::{Input, Primitive};

/// The cycles that a group should take, where its size is ours to choose: long enough to hide the
/// cost of handing it out, short enough to share the work evenly.
const GROUP_CYCLES: f64 = 20_000.0;
const FEWEST_GROUPS: u64 = 64;
const LARGEST_GROUP: u64 = 1 << 14;

impl<'c> Plan<'c> {
    pub fn has_barriers(&self) -> bool {
        self.regions.len() > 1
    }

    pub fn widest(&self) -> Gang {
        self.regions
            .iter()
            .map(|it| it.gang())
            .max_by_key(|gang| gang.parts())
            .unwrap_or(Gang::SINGLE)
    }

    /// Where the records start in the scratch memory.
    pub fn records_offset(local_bytes: u64) -> u64 {
        local_bytes.next_multiple_of(SCRATCH_ALIGNMENT)
    }

    pub fn interface(&self, job: &Job<'c, '_>, local_bytes: u64) -> Interface {
        let geometry = &job.geometry;
        let parts_along = |at: usize| {
            let items = geometry.room(self.axes[at])?;
            Some(if at == 0 { items.div_ceil(job.lanes.into()) } else { items })
        };
        let records = match self.has_barriers() {
            true => (0..3).map(parts_along).product(),
            false => Some(self.widest().parts() as u64),
        };
        Interface {
            width: job.lanes * self.widest().parts() as u32,
            sub_group_size: job.lanes,
            group_size: if geometry.sight.groups {
                job.facts.group_size
            } else {
                Some(self.free_group_size(job))
            },
            local_bytes,
            private_bytes: self.record.bytes.div_ceil(job.lanes.into()),
            fixed_scratch: Self::records_offset(local_bytes)
                + records.unwrap_or(0) * self.record.bytes,
            scratch_per_sub_group: if records.is_some() { 0 } else { self.record.bytes },
        }
    }

    /// For a kernel that cannot see its groups: whole gangs, and long rows unless rows share loads.
    fn free_group_size(&self, job: &Job<'c, '_>) -> [u64; 3] {
        let (gang, room) = (self.widest(), |at: usize| job.geometry.room(self.axes[at]));
        let grid = (0..3).map(room).try_fold(1u64, |all, size| all.checked_mul(size?));
        let most =
            grid.map_or(LARGEST_GROUP / 16, |items| (items / FEWEST_GROUPS).min(LARGEST_GROUP));
        let items = ((GROUP_CYCLES / self.cost) as u64).min(most);

        let tile = [job.lanes * gang.columns, gang.rows, 1].map(u64::from);
        let mut size = tile;
        for at in if gang.rows > 1 { [1, 0, 2] } else { [0, 1, 2] } {
            let affordable = items / size.iter().product::<u64>();
            let available =
                room(at).map_or(if at == 0 { u64::MAX } else { 1 }, |it| it.div_ceil(tile[at]));
            size[at] *= affordable.min(available).max(1);
        }
        [0, 1, 2].map(|axis| size[self.axes.iter().position(|&it| it == axis).unwrap_or(0)])
    }

    pub fn explain(&self, job: &Job<'c, '_>, narrow: Option<Narrow>) -> String {
        let width = job.lanes as usize * self.widest().parts();
        let axis =
            if job.geometry.linear { "the whole group" } else { ["x", "y", "z"][self.axes[0]] };
        let mut text = match narrow {
            Some(reason) => format!("width 1, because {reason}\n"),
            None => format!("width {width}: vectors of {} lanes along {axis}\n", job.lanes),
        };
        let mut line = |line: String| _ = writeln!(text, "{line}");
        if !job.geometry.sight.groups {
            line("no groups: the kernel cannot tell its group, so whole rows of the grid run at once".into());
        }
        if self.has_barriers() {
            let count = |is: fn(&&Slot) -> bool| self.record.slots.iter().filter(is).count();
            line(format!(
                "carried across barriers: {} uniform, {} affine, {} varying",
                count(|it| matches!(it, Slot::Shared)),
                count(|it| matches!(it, Slot::Affine { .. })),
                count(|it| matches!(it, Slot::Varying { .. })),
            ));
        }
        if self.record.alive.is_some() {
            line("some work-items may return before a barrier, so each part keeps a mask".into());
        }
        for private in self.cut.privates.iter().filter(|_| job.lanes > 1) {
            let layout =
                if private.stride < private.bytes { "interleaved" } else { "a copy for each lane" };
            line(format!("private memory of {} bytes: {layout}", private.bytes));
        }
        for (index, region) in self.regions.iter().enumerate() {
            let Gang { columns, rows } = region.gang();
            line(format!("region {index}: {columns} by {rows} vectors"));
            let interior = region
                .test
                .as_ref()
                .map(|(_, guards)| format!("interior, where {guards} guards hold"));
            let titles = [interior.unwrap_or("whole gangs".into()), "edges, under a mask".into()];
            for (title, version) in titles.into_iter().zip([&region.whole, &region.edge]) {
                let Some(version) = version.as_ref().filter(|_| job.lanes > 1) else { continue };
                line(format!("  {title}"));
                version
                    .remarks(job)
                    .into_iter()
                    .for_each(|(remark, count)| line(format!("    {count} {remark}")));
            }
        }
        text
    }
}

impl<'c> Version<'c> {
    fn remarks(&self, job: &Job<'c, '_>) -> BTreeMap<String, usize> {
        let loops = self
            .shapes
            .flow
            .divergent_loops
            .iter()
            .filter(|&&it| it)
            .map(|_| "divergent loop".into());
        let conditions = (0..self.graph.end()).filter_map(|id| self.graph.condition(id));
        let branches = conditions
            .filter(|&it| !self.shapes.shape(it).is_uniform())
            .map(|_| "divergent branch".into());
        let others = self.graph.instructions().filter_map(|(_, it)| self.remark(job, it));
        let mut counts = BTreeMap::new();
        loops
            .chain(branches)
            .chain(others)
            .for_each(|remark| *counts.entry(remark).or_default() += 1);
        counts
    }

    fn remark(&self, job: &Job<'c, '_>, instruction: Value<'c>) -> Option<String> {
        let Some((operand, _)) = accessed(instruction) else {
            let is_call = instruction.opcode() == Some(Opcode::Call)
                && job.primitives.of(instruction).is_none();
            let varies =
                instruction.ty().is_void() || self.shapes.shape(instruction).exact().is_none();
            let name = || {
                Some(instruction.callee().name())
                    .filter(|name| !name.is_empty())
                    .unwrap_or("printf".into())
            };
            return (is_call && varies && elementwise(instruction).is_none())
                .then(|| format!("call of {} for each lane: it has no vector form", name()));
        };
        let pointer = instruction.operand(operand);
        let (shape, object) = (self.shapes.shape(pointer), self.object_name(job, pointer));
        let (access, scattered) =
            if operand == 0 { ("load from", "gather from") } else { ("store to", "scatter to") };
        let Some(bundle) = self.bundles.get(&instruction) else {
            return Some(match (effect(instruction), shape.exact()) {
                (Effect::Update, Some(0)) => {
                    format!("atomic on {object}, at one address for all lanes")
                }
                (_, Some(0)) => format!("scalar {access} {object}"),
                _ => format!(
                    "access to {object} for each lane: it is atomic, volatile or of an odd type"
                ),
            });
        };
        let bundle = bundle.as_ref()?;
        Some(match (bundle.form.clone(), shape.exact()) {
            (Form::Run(stride), _)
                if stride == bundle.field_bytes as i64
                    || self.alike.accesses.contains(&instruction) =>
            {
                format!("contiguous {access} {object}")
            }
            (Form::Run(stride), _) => format!("strided {access} {object}, {stride} bytes apart"),
            (Form::Likely(stride), _) => {
                format!("tested {access} {object}, {stride} bytes apart in most gangs")
            }
            (Form::Windows(windows), _) => {
                format!("patterned {access} {object}, in {} pieces", windows.starts.len())
            }
            (Form::Scattered, Some(stride)) => {
                format!("{scattered} {object}: lanes are {stride} bytes apart")
            }
            (Form::Scattered, None) => {
                format!("{scattered} {object}: the address is not affine in the lane")
            }
        })
    }

    fn object_name(&self, job: &Job<'c, '_>, pointer: Value<'c>) -> String {
        let base = |it: &Value<'c>| {
            let steps = it.opcode() == Some(Opcode::GetElementPtr)
                || job.primitives.of(*it) == Some(Primitive::Address);
            steps.then(|| it.operand(0))
        };
        let root = std::iter::successors(Some(pointer), base).last().unwrap_or(pointer);
        match self.scalar.parameters().find(|it| it.1 == root).map(|it| it.0) {
            Some(Input::Argument(index) | Input::Texels(index)) => format!("argument {index}"),
            Some(Input::Local(_)) => "local memory".into(),
            Some(Input::Private(_)) => "private memory".into(),
            Some(Input::Program(_)) => "a program variable".into(),
            _ if root.is_constant() => "a constant".into(),
            _ => "memory".into(),
        }
    }
}
