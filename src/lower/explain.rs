//! An account of a plan, in words.

use std::collections::{BTreeMap, BTreeSet};

use super::Job;
use super::analysis::{Roots, callee, elementwise};
use super::choices::{AccessForm, Gang, GroupAccess, LaneAxis, Scattered, UpdateForm};
use super::finish::Effort;
use super::plan::{Plan, Region, ScalarReason, Version};
use super::record::Storage;
use crate::error::printable;
use crate::library;
use crate::llvm::{Effect, Opcode, Value};
use crate::primitive::Input;

pub(super) fn explain<'c>(
    job: &Job<'c, '_>,
    plan: &Plan<'c>,
    scalar_reason: Option<ScalarReason>,
    effort: Effort,
) -> String {
    let mut lines = vec![headline(plan, scalar_reason)];
    if !job.geometry.visibility.groups {
        lines.push(
            "no groups: the kernel cannot tell its group, so whole rows of the grid run at once"
                .into(),
        );
    }
    if job.geometry.visibility.sub_groups {
        lines.push(format!("sub-groups of {}", job.lanes));
    }
    lines.extend(memory(job, plan));
    for (id, region) in &plan.regions {
        let Gang { columns, rows } = region.gang();
        lines.push(format!("region {id}: {columns} by {rows} vectors"));
        if job.lanes > 1 {
            lines.extend(versions(job, region));
        }
    }
    for callee in &plan.callees {
        lines.push(format!("{} stays a call", printable(&callee.item.function.name())));
        lines.extend(remarks(job, callee).filter(|_| job.lanes > 1));
    }
    if effort == Effort::Plain {
        lines.push("the result is not optimised, because LLVM's passes broke it".into());
    }
    lines.push(format!("plan: {}\n", plan.choices));
    lines.join("\n")
}

fn headline(plan: &Plan<'_>, scalar_reason: Option<ScalarReason>) -> String {
    let reason = match scalar_reason {
        Some(ScalarReason::Requested) => "it was asked for",
        Some(ScalarReason::GroupOfOne) => "a group has one work-item",
        Some(ScalarReason::Waits) => {
            "a loop waits on an atomic, and lanes in lockstep could wait for each other"
        }
        Some(ScalarReason::LongVectors) => "the kernel's own vectors fill the registers",
        Some(ScalarReason::Cheaper) => "gathers and idle lanes would cost more than vectors save",
        None => {
            let lanes = plan.choices.lanes;
            let width = lanes as usize * plan.choices.widest_gang().parts();
            let axis = match plan.choices.axis {
                LaneAxis::Linear => "the whole group".into(),
                axis => axis.to_string(),
            };
            return format!("width {width}: vectors of {lanes} lanes along {axis}");
        }
    };
    format!("width 1, because {reason}")
}

fn memory<'c>(job: &Job<'c, '_>, plan: &Plan<'c>) -> Vec<String> {
    let mut lines = Vec::new();
    if plan.has_barriers() {
        let count = |is: fn(&&Storage) -> bool| plan.record.slots.values().filter(is).count();
        lines.push(format!(
            "carried across barriers: {} uniform, {} affine, {} varying",
            count(|it| matches!(it, Storage::Shared)),
            count(|it| matches!(it, Storage::Affine { .. })),
            count(|it| matches!(it, Storage::Varying { .. })),
        ));
    }
    if plan.record.alive.is_some() {
        lines.push("some work-items may return before a barrier, so each part keeps a mask".into());
    }
    for private in plan.scalar.privates.values().filter(|_| job.lanes > 1) {
        let layout =
            if private.stride < private.bytes { "interleaved" } else { "a copy for each lane" };
        lines.push(format!("private memory of {} bytes: {layout}", private.bytes));
    }
    lines
}

fn versions<'c>(job: &Job<'c, '_>, region: &Region<'c>) -> Vec<String> {
    let full_title = match &region.test {
        Some((_, guards)) => format!("interior, where {guards} guards hold"),
        None => "whole gangs".into(),
    };
    let mut lines = Vec::new();
    for (title, version) in
        [(full_title, &region.full), ("edges, under a mask".into(), &region.masked)]
    {
        let Some(version) = version else { continue };
        lines.push(format!("  {title}"));
        lines.extend(remarks(job, version));
    }
    lines
}

fn remarks<'c>(job: &Job<'c, '_>, version: &Version<'c>) -> impl Iterator<Item = String> + use<'c> {
    let roots = Roots::new(job, &version.item, &version.graph);
    let counts = Remarks { job, version, roots }.counted();
    counts
        .into_iter()
        .map(|(remark, places)| format!("    {} {remark}{}", places.len(), cite(&places)))
}

/// The first few source lines of some instructions, as in ` (blur.cl:12, 14)`.
fn cite(instructions: &[Value<'_>]) -> String {
    const MOST_CITED: usize = 6;
    let positions =
        instructions.iter().filter(|it| it.opcode().is_some()).filter_map(|it| it.position());
    let lines: BTreeSet<_> = positions.map(|it| (it.file.name(), it.line)).collect();
    let (mut words, mut last_file) = (Vec::new(), None);
    for (file, line) in lines.iter().take(MOST_CITED) {
        let is_new = last_file.replace(file) != Some(file);
        words.push(if is_new { format!("{}:{line}", printable(file)) } else { line.to_string() });
    }
    words.extend((lines.len() > MOST_CITED).then(|| "...".into()));
    if words.is_empty() { String::new() } else { format!(" ({})", words.join(", ")) }
}

/// What in one version costs more than a vector instruction.
struct Remarks<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    version: &'a Version<'c>,
    roots: Roots<'c>,
}

impl<'c> Remarks<'_, 'c, '_> {
    /// The instructions that each remark is about.
    fn counted(&self) -> BTreeMap<String, Vec<Value<'c>>> {
        let Version { graph, shapes, .. } = self.version;
        let mut all = BTreeMap::<_, Vec<_>>::new();
        let mut count = |remark: String, about| all.entry(remark).or_default().push(about);
        for id in graph.ids() {
            // A branch that has been copied has no source line, but its condition has.
            let divergent = |id| graph.condition(id).filter(|&it| !shapes.shape(it).is_uniform());
            if shapes.control.is_divergent_loop[id]
                && let Some(condition) = graph.loop_blocks(id).filter_map(divergent).last()
            {
                count("divergent loop".into(), condition);
            }
            if let Some(condition) = divergent(id) {
                count("divergent branch".into(), condition);
            }
        }
        for (_, instruction) in graph.instructions() {
            self.of_instruction(instruction).into_iter().for_each(|it| count(it, instruction));
        }
        all
    }

    fn of_instruction(&self, instruction: Value<'c>) -> Option<String> {
        let Some(pointer) = instruction.accessed_pointer() else {
            return self.of_call(instruction);
        };
        let (accesses, object) = (&self.version.accesses, self.object_name(pointer));
        if let Some(access) = accesses.of(instruction) {
            return access.is_led_by(instruction).then(|| self.of_access(access, &object));
        }
        let is_shared = self.version.shapes.shape(pointer).exact() == Some(0);
        Some(match instruction.effect() {
            Effect::Update => match accesses.update(instruction) {
                UpdateForm::Combined(_) => {
                    format!("atomic on {object}, at one address for all lanes")
                }
                UpdateForm::Unrolled | UpdateForm::Loop => {
                    format!("atomic on {object} for each lane")
                }
            },
            _ if !is_shared => format!(
                "access to {object} for each lane: it is atomic, volatile or of an odd type"
            ),
            Effect::Load | Effect::OrderedLoad => format!("scalar load from {object}"),
            _ => format!("scalar store to {object}"),
        })
    }

    fn of_access(&self, access: &GroupAccess<'c>, object: &str) -> String {
        let group = &access.group;
        let (plain, scattered) =
            if group.is_store { ("store to", "scatter to") } else { ("load from", "gather from") };
        match &access.form {
            &AccessForm::Run(stride)
                if stride == group.field_bytes as i64
                    || self.version.whole_vectors.holds(group) =>
            {
                format!("contiguous {plain} {object}")
            }
            AccessForm::Run(stride) => format!("strided {plain} {object}, {stride} bytes apart"),
            AccessForm::Tested { stride, .. } => {
                format!("tested {plain} {object}, {stride} bytes apart in most gangs")
            }
            AccessForm::Windows(windows) => {
                format!("patterned {plain} {object}, in {} pieces", windows.starts.len())
            }
            AccessForm::Near { registers, .. } => {
                format!("near {plain} {object}, as permutes of {registers} registers")
            }
            AccessForm::Scattered(form) => {
                let means = match form {
                    Scattered::Gather | Scattered::GatherWords | Scattered::GatherAround => "",
                    Scattered::Table => ", as permutes of a table",
                    Scattered::Lanes => ", lane by lane",
                    Scattered::Loop => ", in a loop over the lanes",
                };
                match self.version.shapes.shape(group.pointer()).exact() {
                    Some(stride) => {
                        format!("{scattered} {object}{means}: lanes are {stride} bytes apart")
                    }
                    None => format!(
                        "{scattered} {object}{means}: the address is not affine in the lane"
                    ),
                }
            }
        }
    }

    fn of_call(&self, call: Value<'c>) -> Option<String> {
        if let Some(callee) = callee(call) {
            return Some(format!("call of {}", printable(&callee.name())));
        }
        let is_call = call.opcode() == Some(Opcode::Call) && self.job.primitives.of(call).is_none();
        let varies = call.ty().is_void() || self.version.shapes.is_varying(call);
        if !is_call || !varies || elementwise(self.job, call).is_some() {
            return None;
        }
        // The only function that is called through a pointer is the runtime's.
        let name = if call.callee().has_name() { call.callee().name() } else { "printf".into() };
        if library::symbols().iter().any(|&(symbol, _)| symbol == name) {
            return Some(format!(
                "call of {name}, only for lanes that the vector code does not cover"
            ));
        }
        Some(format!("call of {name} for each lane: it has no vector form"))
    }

    fn object_name(&self, pointer: Value<'c>) -> String {
        let Some(root) = self.roots.root(pointer) else { return "memory".into() };
        let input = self.version.item.parameters().find(|&(_, parameter)| parameter == root);
        match input.map(|(input, _)| input) {
            Some(Input::Argument(index) | Input::Texels(index)) => format!("argument {index}"),
            Some(Input::Local(_)) => "local memory".into(),
            Some(Input::Private(_)) => "private memory".into(),
            Some(Input::Program(_)) => "a program variable".into(),
            _ if root.is_constant() => "a constant".into(),
            _ => "memory".into(),
        }
    }
}
