//! Collects what describes other instructions: capabilities, entry points, names and decorations.

use std::cmp::Ordering;
use std::ops::Range;

use rspirv::dr;
use rspirv::grammar::OperandQuantifier;
use rustc_hash::FxHashMap;
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, MemoryModel, Op, SourceLanguage,
};

use super::{check_form, known};
use crate::model::grammar::takes_ids;
use crate::model::{
    Annotation, Definition, EntryPoint, Id, InstructionSet, Module, Quirk, TypeId, decode_string,
};
use crate::{Error, Limits, Result};

/// SPIR-V's own limit is the number of kinds of decoration, which is far lower.
const MOST_DECORATIONS: u64 = 1024;

struct Preamble<'m> {
    module: &'m mut Module,
    has_memory_model: bool,
    /// The offsets of the instructions that apply decoration groups.
    group_uses: Vec<u32>,
}

/// Returns the offsets of the other instructions outside functions, and of each `OpFunction`.
pub(super) fn read(module: &mut Module) -> Result<Vec<u32>> {
    let mut preamble = Preamble { module, has_memory_model: false, group_uses: Vec::new() };
    let (mut offset, mut in_function, mut rest) = (Module::HEADER_WORDS, false, Vec::new());
    while let Some(word) = preamble.module.words.get(offset as usize) {
        let opcode = word & 0xffff;
        if in_function {
            in_function = opcode != Op::FunctionEnd as u32;
        } else if !preamble.take(offset).map_err(|error| preamble.module.blame(offset, error))? {
            in_function = opcode == Op::Function as u32;
            rest.push(offset);
        }
        offset = preamble.module.next_offset(offset);
    }
    if !preamble.has_memory_model {
        return Err(Error::invalid("the module has no OpMemoryModel; it may be cut off"));
    }
    preamble.expand_groups()?;
    sort_annotations(module);
    check_annotation_counts(module)?;
    Ok(rest)
}

/// Checks the `count` operands that `op` gives a decoration or an execution mode.
pub(super) fn check_parameters(op: Op, enumerant: dr::Operand, count: usize) -> Result<()> {
    let parameters = enumerant.additional_operands();
    let needed = parameters.iter().filter(|it| it.quantifier == OperandQuantifier::One).count();
    if count < needed {
        return Err(Error::invalid("an operand is missing"));
    }
    let gives_ids = matches!(op, Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId);
    if gives_ids && count > 0 && !takes_ids(enumerant) {
        return Err(Error::invalid("it gives ids where numbers are due"));
    }
    Ok(())
}

impl Preamble<'_> {
    /// Records the instruction at `offset`, if it belongs to the preamble.
    fn take(&mut self, offset: u32) -> Result<bool> {
        let module = &mut *self.module;
        let instruction = module.instruction_at(offset);
        if !matches!(instruction.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            check_form(module, instruction)?;
        }
        match (instruction.op, instruction.result) {
            (Op::Capability, _) => {
                if let Some(capability) = Capability::from_u32(instruction.word(0))
                    && !module.has_capability(capability)
                {
                    module.capabilities.push(capability);
                }
            }
            (Op::Extension, _) => module.extensions.push(instruction.string(0).0),
            (Op::MemoryModel, _) => {
                if std::mem::replace(&mut self.has_memory_model, true) {
                    return Err(Error::invalid("the module has a memory model already"));
                }
                let (addressing, memory) = (instruction.word(0), instruction.word(1));
                module.addressing = known(AddressingModel::from_u32(addressing));
                module.memory_model = known(MemoryModel::from_u32(memory));
            }
            (Op::EntryPoint, _) => {
                let (name, interface) = instruction.string(2);
                let interface = interface.iter().copied().map(Id);
                let interface = interface.filter(|&id| !is_stale(module, id)).collect();
                let model = known(ExecutionModel::from_u32(instruction.word(0)));
                module.entry_points.push(EntryPoint {
                    name,
                    model,
                    function: instruction.id(1),
                    interface,
                    offset,
                });
            }
            (Op::Source, _) => {
                let language = SourceLanguage::from_u32(instruction.word(0))
                    .unwrap_or(SourceLanguage::Unknown);
                module.source = module.source.or(Some((language, instruction.word(1))));
            }
            (Op::ExtInstImport | Op::String, Some(id)) => {
                let (text, _) = instruction.string(0);
                module.ids[id.index()].definition = match instruction.op {
                    Op::String => Definition::String,
                    _ => Definition::InstructionSet(InstructionSet::named(&text)),
                };
                module.ids[id.index()].text = intern(module, &text);
            }
            (Op::Name | Op::MemberName, _) => name(module, offset),
            (Op::DecorationGroup, Some(id)) => {
                module.ids[id.index()].definition = Definition::Other
            }
            (Op::GroupDecorate | Op::GroupMemberDecorate, _) => self.group_uses.push(offset),
            (op, _) if op.is_annotation() => decorate(module, offset)?,
            (Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed, _) => {}
            (Op::Line | Op::NoLine | Op::Nop, _) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives each target of a decoration group the group's decorations.
    fn expand_groups(self) -> Result<()> {
        let Self { module, group_uses, .. } = self;
        if group_uses.is_empty() {
            return Ok(());
        }
        let is_group =
            |id| module.defining(id).is_some_and(|group| group.op == Op::DecorationGroup);
        let mut groups: FxHashMap<Id, Vec<&Annotation>> = FxHashMap::default();
        for annotation in module.annotations.iter().filter(|annotation| is_group(annotation.target))
        {
            groups.entry(annotation.target).or_default().push(annotation);
        }
        let (mut expanded, mut count) = (Vec::new(), 0);
        for offset in group_uses {
            let instruction = module.instruction_at(offset);
            let group = instruction.id(0);
            if !is_group(group) {
                let error = Error::invalid(format_args!("{group} is not a decoration group"));
                return Err(module.blame(offset, error));
            }
            let decorations = groups.get(&group).map_or(&[][..], Vec::as_slice);
            let targets = instruction.operands[1..]
                .chunks(if instruction.op == Op::GroupDecorate { 1 } else { 2 });
            let size: usize = decorations.iter().map(|one| one.operands.len().max(1)).sum();
            // A use without targets counts as one, since summing the sizes above has taken time.
            count += targets.len().max(1) * size;
            Limits::check(
                "the number of decorations from groups",
                count as u64,
                module.limits.group_decorations,
            )
            .map_err(|error| module.blame(offset, error))?;
            for target in targets {
                let (target, member) = (Id(target[0]), target.get(1).copied());
                expanded.extend(decorations.iter().map(|&one| Annotation {
                    target,
                    member,
                    ..one.clone()
                }));
            }
        }
        module.annotations.append(&mut expanded);
        Ok(())
    }
}

fn intern(module: &mut Module, text: &str) -> Range<u32> {
    let start = module.text.len() as u32;
    module.text.push_str(text);
    start..module.text.len() as u32
}

/// Whether `id` is not defined, so that what describes it is dropped.
fn is_stale(module: &Module, id: Id) -> bool {
    module.allows(Quirk::StaleReferences) && module.defining(id).is_none()
}

/// Records a name. A string and an instruction set keep their own text in its place.
fn name(module: &mut Module, offset: u32) {
    let instruction = module.instruction_at(offset);
    let target = instruction.id(0);
    if instruction.op == Op::MemberName {
        let (member, (text, _)) = (instruction.word(1), instruction.string(2));
        let text = intern(module, &text);
        module.member_names.insert((TypeId(target.0), member), text);
    } else if module
        .defining(target)
        .is_some_and(|named| !matches!(named.op, Op::String | Op::ExtInstImport))
    {
        let (text, _) = decode_string(&instruction.operands[1..]);
        module.ids[target.index()].text = intern(module, &text);
    }
}

fn decorate(module: &mut Module, offset: u32) -> Result<()> {
    let instruction = module.instruction_at(offset);
    let (member, kind_index) = match instruction.op {
        Op::Decorate | Op::DecorateId | Op::DecorateString => (None, 1),
        _ => (Some(instruction.word(1)), 2),
    };
    let target = instruction.id(0);
    let Some(kind) = Decoration::from_u32(instruction.word(kind_index)) else {
        if module.defining(target).is_some_and(|it| it.op == Op::DecorationGroup) {
            return Err(Error::unsupported("this decoration on a group"));
        }
        let all = module.unlisted.entry(target).or_default();
        all.push(offset);
        return Limits::check(
            "the number of decorations of one id",
            all.len() as u64,
            MOST_DECORATIONS,
        );
    };
    let operands = offset + kind_index as u32 + 2..module.next_offset(offset);
    check_parameters(instruction.op, kind.into(), operands.len())?;
    module.annotations.push(Annotation { target, member, kind, operands });
    Ok(())
}

/// Drops repeats and the decorations of undefined ids, and records where each id's decorations start.
fn sort_annotations(module: &mut Module) {
    let mut annotations = std::mem::take(&mut module.annotations);
    annotations.retain(|annotation| !is_stale(module, annotation.target));
    let key = |a: &Annotation| (a.target, a.member, a.kind as u32);
    let operands = |annotation: &Annotation| module.annotation_operands(annotation);
    // The copies that a group makes share their operands, which may be long: those need no comparing.
    let order = |a: &Annotation, b: &Annotation| {
        key(a).cmp(&key(b)).then_with(|| {
            if a.operands == b.operands { Ordering::Equal } else { operands(a).cmp(operands(b)) }
        })
    };
    annotations.sort_unstable_by(order);
    annotations.dedup_by(|a, b| order(a, b).is_eq());
    for (index, annotation) in annotations.iter().enumerate().rev() {
        module.ids[annotation.target.index()].annotations = index as u32 + 1;
    }
    module.annotations = annotations;
}

/// Later stages scan an id's decorations at each of its uses, so without a limit time would be quadratic.
fn check_annotation_counts(module: &Module) -> Result<()> {
    let mut runs = module.annotations.chunk_by(|a, b| (a.target, a.member) == (b.target, b.member));
    runs.try_for_each(|run| {
        Limits::check("the number of decorations of one id", run.len() as u64, MOST_DECORATIONS)
            .map_err(|error| module.blame_id(run[0].target, error))
    })
}
