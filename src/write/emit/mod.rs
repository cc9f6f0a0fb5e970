//! Spells legalised IR as SPIR-V, in one walk. Types and constants are declared on first use.

mod assembler;
mod builtin;
mod constant;
mod control;
mod decoration;
mod entry;
mod function;
mod instruction;
mod memory;
mod types;
mod universal_limits;

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Op, Word};

use self::assembler::{Assembler, Section};
use self::entry::Reach;
use self::function::Body;
use super::WriteOptions;
use super::address::Order;
use super::legalize::Legal;
use super::place::blame_symbol;
use super::requirements::Requirements;
use super::target::Target;
use crate::llvm::{self, Context, SourceFile, Type, Value};
use crate::{Error, ErrorKind, Limits, Module, Result, Specialization, parse};

struct Writer<'a, 'c> {
    source: &'a llvm::Module<'c>,
    context: &'c Context,
    legal: &'a Legal<'c>,
    target: Target,
    out: Assembler,
    needs: Requirements<'a>,
    types: FxHashMap<Type<'c>, Word>,
    /// Of symbols and constants.
    ids: FxHashMap<Value<'c>, Word>,
    /// The instruction that declares each type that is an image, a sampler or the like.
    handle_types: FxHashMap<Word, Op>,
    /// The constants that hold an address, and so count as specialisation constants.
    addresses: FxHashSet<Word>,
    /// By `SpecId`, each with its default.
    specialization_constants: FxHashMap<u32, (Word, Value<'c>)>,
    files: FxHashMap<SourceFile<'c>, Word>,
    builtin_variables: FxHashMap<BuiltIn, Word>,
    /// For each function and variable, by id.
    reaches: FxHashMap<Word, Reach>,
    /// The instructions that built-ins have become, whose types are the user's to get right.
    builtin_ops: FxHashSet<Op>,
    has_indirect_calls: OnceCell<bool>,
    body: Body<'c>,
}

pub(super) fn emit<'c>(
    source: &llvm::Module<'c>,
    legal: &Legal<'c>,
    target: Target,
    options: &WriteOptions,
    limits: &Limits,
) -> Result<Module> {
    let mut writer = Writer {
        source,
        context: source.context,
        legal,
        target,
        out: Assembler::default(),
        needs: Requirements::new(options),
        types: FxHashMap::default(),
        ids: FxHashMap::default(),
        handle_types: FxHashMap::default(),
        addresses: FxHashSet::default(),
        specialization_constants: FxHashMap::default(),
        files: FxHashMap::default(),
        builtin_variables: FxHashMap::default(),
        reaches: FxHashMap::default(),
        builtin_ops: FxHashSet::default(),
        has_indirect_calls: OnceCell::new(),
        body: Body::default(),
    };
    writer.describe_source()?;
    let is_needed = |symbol: &Value<'_>| symbol.is_used() || !symbol.is_declaration();
    for variable in Order::of(source).variables.into_iter().filter(is_needed) {
        writer.variable(variable).map_err(|error| blame_symbol(variable, error))?;
    }
    let functions: Vec<_> = source.functions().filter(|it| !it.is_declaration()).collect();
    for &function in &functions {
        writer.function(function).map_err(|error| blame_symbol(function, error))?;
    }
    // Only now is it known which of the others are called, and not just spelled as instructions.
    for function in source.functions().filter(|it| it.is_declaration()) {
        if writer.ids.contains_key(&function) {
            writer.function(function).map_err(|error| blame_symbol(function, error))?;
        }
    }
    writer.entry_points(&functions)?;
    let words = writer.out.finish(&writer.needs, target)?;
    parse::from_words(words, &Specialization::default(), limits)
        .map_err(|error| explain(error, &writer.builtin_ops))
}

/// Says whose fault it is that what was written does not validate.
fn explain(error: Error, builtin_ops: &FxHashSet<Op>) -> Error {
    let opcode = error.place().map(|place| place.opcode.as_str());
    let is_builtin = builtin_ops.iter().any(|op| opcode == Some(&format!("Op{op:?}")));
    match error.kind() {
        ErrorKind::Invalid if is_builtin => {
            error.restated(ErrorKind::Invalid, "a built-in is called wrongly")
        }
        ErrorKind::Invalid => {
            error.restated(ErrorKind::Internal, "internal error: what was written is invalid")
        }
        _ => error,
    }
}

impl Writer<'_, '_> {
    /// Writes an instruction that has no result, or whose result is among `operands`.
    fn write(&mut self, section: Section, op: Op, operands: &[Word]) -> Result<()> {
        self.needs.instruction(op)?;
        self.out.push(section, op, operands)
    }

    /// A type or a constant, each once. Its id comes after `ty`, if there is one.
    fn declare(&mut self, op: Op, ty: Option<Word>, operands: &[Word]) -> Result<Word> {
        self.needs.instruction(op)?;
        self.out.declare(op, ty, operands)
    }
}
