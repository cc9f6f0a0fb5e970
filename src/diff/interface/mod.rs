//! Compares what two modules declare, as lists of named facts.

mod resources;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, LinkageType, StorageClass};

use super::key::PartPlace;
use super::{DiffOptions, namesake};
use crate::abi::{Part, Stage};
use crate::model::{EntryPoint, Id, Module, Quirk, Type, TypeId, spell};

/// Which changes of a fact a client could notice. The others are only remarked on.
#[derive(Clone, Copy)]
struct Matters {
    if_changed: bool,
    if_dropped: bool,
    if_added: bool,
}

const ESSENTIAL: Matters = Matters { if_changed: true, if_dropped: true, if_added: true };
const REMARK: Matters = Matters { if_changed: false, if_dropped: false, if_added: false };
/// It must agree where both have it.
const OPTIONAL: Matters = Matters { if_changed: true, ..REMARK };

/// What decides how a value gets from one stage to the next.
const QUALIFIERS: [Decoration; 6] = {
    use Decoration::*;
    [Flat, NoPerspective, Centroid, Sample, Patch, Invariant]
};
const LAYOUT: [Decoration; 9] = {
    use Decoration::*;
    [Offset, ArrayStride, MatrixStride, RowMajor, CPacked, Location, Component, BuiltIn, Flat]
};

struct Fact {
    shown: String,
    /// What is compared. Names, which the text may hold, are no part of it.
    digest: u64,
    matters: Matters,
}

/// Each change, and whether it matters. With `ran_all`, a run would have shown if something that the
/// second module dropped had been needed.
pub(super) fn compare(
    modules: [&Module; 2],
    options: &DiffOptions,
    ran_all: bool,
) -> Vec<(bool, String)> {
    let [first, mut second] =
        [0, 1].map(|at| InterfaceFacts::of(modules[at], modules[1 - at], options, ran_all));
    let mut changes = Vec::new();
    for (what, old) in first {
        match second.remove(&what) {
            Some(new) if new.digest == old.digest => {}
            Some(new) if new.shown == old.shown => {
                changes.push((
                    old.matters.if_changed,
                    format!("{what} is {} in both, but laid out differently", old.shown),
                ));
            }
            Some(new) => changes.push((
                old.matters.if_changed,
                format!("{what} was {}, and is {}", old.shown, new.shown),
            )),
            None => {
                changes.push((old.matters.if_dropped, format!("{what} ({}) is dropped", old.shown)))
            }
        }
    }
    changes.extend(resources::compare(modules, options, ran_all));
    for (what, new) in second {
        changes.push((new.matters.if_added, format!("{what} ({}) is added", new.shown)));
    }
    changes
}

struct InterfaceFacts<'m> {
    module: &'m Module,
    digests: FxHashMap<TypeId, u64>,
    facts: BTreeMap<String, Fact>,
    ran_all: bool,
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

impl<'m> InterfaceFacts<'m> {
    fn of(
        module: &'m Module,
        other: &Module,
        options: &DiffOptions,
        ran_all: bool,
    ) -> BTreeMap<String, Fact> {
        let (digests, facts) = Default::default();
        let mut this = Self { module, digests, facts, ran_all };
        for record in &module.types {
            this.digests.insert(record.id, this.structure(record.id));
        }
        this.text(
            "the addressing model".into(),
            format!("{:?}", module.addressing),
            if module.is_kernel() { ESSENTIAL } else { REMARK },
        );
        this.text("the memory model".into(), format!("{:?}", module.memory_model), REMARK);
        for entry in
            module.entry_points.iter().filter(|it| options.entry.is_none_or(|name| name == it.name))
        {
            let what = format!("{:?} entry point {}", entry.model, entry.name);
            let count = module.function(entry.function).parameters.len();
            this.text(what, format!("one with {count} parameters"), ESSENTIAL);
            if namesake(other, entry).is_some() {
                this.entry_point(entry);
            }
        }
        let matters = Matters { if_dropped: !ran_all, ..OPTIONAL };
        for it in module.reflect().spec_constants.iter().filter(|_| !options.is_specialized) {
            this.text(
                format!("specialisation constant {}", it.id),
                format!("{} {}", it.ty, it.value),
                matters,
            );
        }
        this.symbols();
        this.facts
    }

    fn add(&mut self, what: String, shown: String, digest: u64, matters: Matters) {
        self.facts.insert(what, Fact { shown, digest, matters });
    }

    fn text(&mut self, what: String, shown: String, matters: Matters) {
        let digest = hash(&shown);
        self.add(what, shown, digest, matters);
    }

    fn name(&mut self, what: &str, id: Id) {
        if let Some(name) = self.module.name(id) {
            self.text(format!("the name of {what}"), name.into(), REMARK);
        }
    }

    /// A digest of a type whose parts have theirs. What a pointer points at is left out.
    fn structure(&self, ty: TypeId) -> u64 {
        let module = self.module;
        let of = |part: &TypeId| self.digests.get(part).copied();
        let member = |(index, part)| {
            (of(part), LAYOUT.map(|kind| module.member_decoration(ty, index, kind)))
        };
        let whole = module.ty(ty);
        let parts = match whole {
            Type::Struct { members } => hash((0..).zip(members).map(member).collect::<Vec<_>>()),
            Type::Pointer { storage, .. } => hash(storage),
            Type::Function { result, parameters } => {
                hash((of(result), parameters.iter().map(of).collect::<Vec<_>>()))
            }
            Type::Image(it) => hash((
                of(&it.sampled_type),
                it.dim,
                it.depth,
                it.arrayed,
                it.multisampled,
                it.sampled,
                it.format,
                it.access,
            )),
            Type::SampledImage { image } | Type::VmeImage { image } => hash(of(image)),
            _ if let Some(element) = whole.part(0) => hash((of(&element), whole.part_count())),
            _ => hash(whole),
        };
        hash((std::mem::discriminant(whole), parts, LAYOUT.map(|kind| module.decoration(ty, kind))))
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        let (module, name) = (self.module, &entry.name);
        for (index, &id) in module.function(entry.function).parameters.iter().enumerate() {
            self.parameter(format!("parameter {index} of {name}"), id);
        }
        if let Some(size) = module.group_size(entry) {
            self.text(format!("the group size of {name}"), format!("{size:?}"), ESSENTIAL);
        }
        for mode in module.modes_of(entry.function) {
            let (values, matters) = match mode.kind {
                ExecutionMode::LocalSize => continue,
                // Producers infer these from the code.
                ExecutionMode::ContractionOff | ExecutionMode::FPFastMathDefault => {
                    (&[][..], REMARK)
                }
                _ => (&mode.values[..], ESSENTIAL),
            };
            let shown = if values.is_empty() { "set".into() } else { format!("{values:?}") };
            self.text(format!("the mode {:?} of {name}", mode.kind), shown, matters);
        }
        let key = |part: &Part| (part.variable, part.path.clone());
        let used: FxHashSet<_> =
            Stage::parts(module, entry).unwrap_or_default().iter().map(key).collect();
        for variable in entry.interface.iter().filter_map(|&id| module.variable(id)) {
            for part in Part::all_of(module, variable).unwrap_or_default() {
                self.port(entry, &part, used.contains(&key(&part)));
            }
        }
    }

    fn parameter(&mut self, what: String, id: Id) {
        let (module, passed) = (self.module, self.module.passed_type(id));
        self.name(&what, id);
        let is_byte =
            |&ty: &TypeId| matches!(module.ty(ty), Type::Int { width: 8, .. } | Type::Void);
        if let Some(pointee) = module.pointee(passed).filter(|it| !is_byte(it)) {
            // A pointer to bytes has no such fact, and so matches any.
            self.add(
                format!("what {what} points at"),
                spell(module, pointee),
                self.digests[&pointee],
                OPTIONAL,
            );
        }
        let attribute = |(kind, operands): (Decoration, &[u32])| match (kind, operands) {
            (Decoration::FuncParamAttr, &[it])
                if let Some(it) = FunctionParameterAttribute::from_u32(it) =>
            {
                format!("{it:?}")
            }
            (_, []) => format!("{kind:?}"),
            _ => format!("{kind:?} {operands:?}"),
        };
        let mut attributes: Vec<_> = module.decorations(id).map(attribute).collect();
        attributes.sort();
        if !attributes.is_empty() {
            self.text(format!("the set of attributes of {what}"), attributes.join(", "), REMARK);
        }
        self.add(what, spell(module, passed), self.digests[&passed], ESSENTIAL);
    }

    /// An input or an output of a stage. A member of a block is like a variable of its own.
    fn port(&mut self, entry: &EntryPoint, part: &Part, is_used: bool) {
        let (module, storage) = (self.module, part.storage);
        let place = match PartPlace::of(module, part) {
            PartPlace::Location { location, component, index } => {
                let finer =
                    [("Component", component), ("Index", index)].into_iter().filter(|it| it.1 != 0);
                let finer: String =
                    finer.map(|(kind, number)| format!(", {kind} {number}")).collect();
                format!("at location {location}{finer}")
            }
            // No client provides a built-in input, and a block of built-ins may list unused ones.
            PartPlace::BuiltIn(_)
                if let (Some(built_in), StorageClass::Output, true) =
                    (part.built_in(module), storage, is_used) =>
            {
                format!("{built_in:?}")
            }
            _ => return,
        };
        let what = format!("{storage:?} {place} of {}", entry.name);
        // Only the stage that reads a value interpolates it.
        let counts = |kind| {
            entry.model == spirv::ExecutionModel::Fragment && storage == StorageClass::Input
                || matches!(kind, Decoration::Patch | Decoration::Invariant)
        };
        let qualifiers =
            QUALIFIERS.iter().filter(|&&kind| counts(kind) && part.has_decoration(module, kind));
        let qualifiers: String = qualifiers.map(|kind| format!("{kind:?} ")).collect();
        let numbers = match part.scalar(module) {
            // A built-in has the same bits with either sign.
            Some(scalar) if part.location.is_none() && !scalar.is_float() => {
                format!("{}-bit integer", scalar.bits())
            }
            scalar => scalar.map_or_else(|| spell(module, part.ty), |it| it.to_string()),
        };
        let is_missed = is_used && (storage == StorageClass::Output || !self.ran_all);
        if module.name(part.variable).is_some() {
            self.text(format!("the name of {what}"), part.name(module), REMARK);
        }
        let matters = Matters { if_changed: is_used, if_dropped: is_missed, if_added: is_used };
        let digest = hash((&qualifiers, &numbers, part.room(module, entry.model)));
        self.add(what, format!("{qualifiers}{} × {numbers}", part.numbers), digest, matters);
    }

    fn symbols(&mut self) {
        let module = self.module;
        let entries: FxHashSet<_> = module.entry_points.iter().map(|it| it.name.as_str()).collect();
        let functions = module.functions.iter().map(|function| (function.id, Some(function.ty)));
        let variables = module.variables.iter().filter(|it| module.built_in(it.id).is_none());
        for (id, ty) in functions.chain(variables.map(|it| (it.id, it.contents))) {
            let Some(((name, linkage), ty)) = module.linkage(id).zip(ty) else { continue };
            let is_kernel = module.allows(Quirk::ExportedKernelBody)
                && entries.contains(name.trim_start_matches("__clang_ocl_kern_imp_"));
            let (kind, matters) = match linkage {
                LinkageType::Import => ("import", REMARK),
                _ if is_kernel => ("export", REMARK),
                LinkageType::Export => ("export", Matters { if_added: false, ..ESSENTIAL }),
                _ => ("export", OPTIONAL),
            };
            self.add(format!("the {kind} {name}"), spell(module, ty), self.digests[&ty], matters);
        }
    }
}
