//! Rewrites IR until SPIR-V has a counterpart for each of its types and instructions.
//!
//! Each file is one step from IR to IR, and [`STEPS`] is the list of them. A step may write what
//! only a later one makes legal: the overflow of an `i64` product becomes a product of `i128`, which
//! `wide` takes apart. What needs a loop or a branch becomes a call of a small helper function, so
//! that no step changes the blocks of the function that it works on.

mod address_spaces;
mod atomics;
mod bitcasts;
mod booleans;
mod brain_floats;
mod builtin_variables;
mod builtins;
mod constants;
mod control;
mod division;
mod escape;
mod flat_pointers;
mod freeze;
mod function_pointers;
mod handles;
mod initializers;
mod intrinsics;
mod memory;
mod memory_types;
mod operands;
mod promote;
mod retype;
mod selects;
mod symbols;
#[cfg(test)]
mod tests;
mod variables;
mod vectors;
mod wide;
mod wide_floats;

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use atomics::float_capability;
pub(super) use intrinsics::extended_instruction;
pub(super) use memory_types::MemoryTypes;

use super::WriteOptions;
use super::builtin_calls::BuiltinCalls;
use super::place::blame;
use super::referents::Referents;
use super::target::Target;
use crate::llvm::{AttributePlace, Builder, Context, Linkage, Module, Opcode, Type, Value};
use crate::{Error, Limits, Result};

/// The parts that a step may make of one instruction before they count toward the limit.
const FREE_PARTS: u64 = 256;

type Step = fn(&Legalizer) -> Result<()>;

/// In their order, each with what it rids the IR of.
const STEPS: &[(&str, Step)] = &[
    // The module as a whole.
    ("aliases, and calls of kernels", symbols::resolve),
    ("attributes of indirect calls", function_pointers::add_thunks),
    ("unreachable blocks", control::remove_unreachable_blocks),
    ("constructors, and initialisers that need code", initializers::defer),
    ("variables of other types", variables::reshape),
    ("variables in other address spaces", variables::relocate),
    ("constant expressions", constants::expand),
    ("built-ins as variables", builtin_variables::replace_loads),
    ("other casts between address spaces", address_spaces::remove_illegal_casts),
    // Calls and accesses.
    ("built-ins by name", builtins::decode),
    ("other intrinsics", intrinsics::expand),
    ("atomic instructions", atomics::replace),
    ("arithmetic on bfloat", brain_floats::expand),
    ("accesses of other types", memory::split_accesses),
    // Types.
    ("other bitcasts", bitcasts::repack),
    ("other vectors", vectors::scalarize),
    ("other allocations", memory::fix_allocations),
    ("operands of other types", operands::resize),
    ("wide conversions", wide_floats::expand),
    ("wide division", division::expand),
    ("odd widths", promote::promote),
    ("wide integers", wide::split),
    ("arithmetic on booleans", booleans::expand),
    // What the steps above have left, or made.
    ("other selects", selects::expand),
    ("new constant expressions", constants::expand),
    ("loop headers that switch", control::separate_loop_headers),
];

/// What is known of legalised IR, beside the IR itself.
pub(super) struct Legal<'c> {
    pub builtins: BuiltinCalls<'c>,
    pub referents: Referents<'c>,
    /// The instructions that fed a `freeze`, whose promises must not be written.
    pub frozen: FxHashSet<Value<'c>>,
}

pub(super) fn legalize<'c>(
    module: &Module<'c>,
    target: Target,
    options: &WriteOptions,
    limits: &Limits,
) -> Result<Legal<'c>> {
    let it = Legalizer::new(module, target, options, limits);
    STEPS.iter().try_for_each(|(_, step)| step(&it))?;
    // These two also leave facts for the walk.
    let frozen = freeze::remove(&it);
    let referents = handles::localize(&it)?;
    Ok(Legal { builtins: it.builtins.take(), referents, frozen })
}

/// What the steps share.
struct Legalizer<'a, 'c> {
    module: &'a Module<'c>,
    context: &'c Context,
    builder: Builder<'c>,
    target: Target,
    options: &'a WriteOptions,
    limits: &'a Limits,
    memory_types: MemoryTypes<'a, 'c>,
    builtins: RefCell<BuiltinCalls<'c>>,
    /// The functions and the constants that steps have added, by name and type.
    helpers: RefCell<FxHashMap<(String, Type<'c>), Value<'c>>>,
    spent_parts: Cell<u64>,
}

impl<'a, 'c> Legalizer<'a, 'c> {
    fn new(
        module: &'a Module<'c>,
        target: Target,
        options: &'a WriteOptions,
        limits: &'a Limits,
    ) -> Self {
        Self {
            module,
            context: module.context,
            builder: Builder::new(module.context),
            target,
            options,
            limits,
            memory_types: MemoryTypes::new(module),
            builtins: RefCell::default(),
            helpers: RefCell::default(),
            spent_parts: Cell::new(0),
        }
    }

    /// The functions that have a body now. A step does not see the helpers that it adds itself.
    fn definitions(&self) -> Vec<Value<'c>> {
        self.module.functions().filter(|function| !function.is_declaration()).collect()
    }

    /// Replaces each instruction that `is_wanted` by what `rewrite` gives, with the builder in its place.
    ///
    /// To keep an instruction, give it back. For one without a result, any other value removes it.
    fn rewrite(
        &self,
        is_wanted: impl Fn(Opcode, Value<'c>) -> bool,
        mut rewrite: impl FnMut(Value<'c>) -> Result<Value<'c>>,
    ) -> Result<()> {
        let is_wanted = |it: &Value<'c>| it.opcode().is_some_and(|opcode| is_wanted(opcode, *it));
        for function in self.definitions() {
            for old in function.instructions().filter(is_wanted).collect::<Vec<_>>() {
                self.builder.in_place_of(old);
                let new = rewrite(old).map_err(|error| blame(old, error))?;
                if new != old {
                    replace(old, new);
                }
            }
        }
        Ok(())
    }

    /// Counts the parts that one instruction is taken apart into.
    fn spend(&self, parts: u64) -> Result<()> {
        self.spend_all(parts.saturating_sub(FREE_PARTS))
    }

    /// Counts parts of which none is free.
    fn spend_all(&self, parts: u64) -> Result<()> {
        self.spent_parts.update(|spent| spent.saturating_add(parts));
        let what = "the number of parts that large values expand to";
        Limits::check(what, self.spent_parts.get(), self.limits.expanded_parts)
    }

    /// Calls the helper function of this name and type. If it is new, `define` writes its body from its
    /// parameters, and gives its result if it has one.
    fn call_helper(
        &self,
        name: &str,
        arguments: &[Value<'c>],
        result: Type<'c>,
        define: impl FnOnce(&Builder<'c>, &[Value<'c>]) -> Result<Option<Value<'c>>>,
    ) -> Result<Value<'c>> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let key = (format!("spirl.{name}"), result.function(&parameters, false));
        if let Some(&known) = self.helpers.borrow().get(&key) {
            return Ok(self.builder.call(known, arguments));
        }
        let function = self.module.add_function(&key.0, key.1);
        function.set_linkage(Linkage::Internal);
        function.add_attribute(AttributePlace::Function, self.context.attribute("alwaysinline", 0));
        let builder = Builder::new(self.context);
        builder.at_end(self.context.append_block(function, ""));
        builder.ret(define(&builder, &function.parameters().collect::<Vec<_>>())?);
        self.helpers.borrow_mut().insert(key, function);
        Ok(self.builder.call(function, arguments))
    }

    /// A store that happens only if the condition holds.
    fn store_if(
        &self,
        condition: Value<'c>,
        value: Value<'c>,
        pointer: Value<'c>,
        alignment: u32,
    ) -> Result<()> {
        let (name, void) = (format!("store_if.{alignment}"), self.context.void());
        self.call_helper(&name, &[condition, value, pointer], void, |b, it| {
            b.when(it[0], || _ = b.store_aligned(it[1], it[2], alignment));
            Ok(None)
        })
        .map(drop)
    }

    /// A new variable in the function that the builder is in.
    fn variable(&self, ty: Type<'c>) -> Value<'c> {
        let builder = Builder::new(self.context);
        builder.at_start(self.builder.block().function());
        builder.alloca(ty)
    }

    /// What a step gives for an instruction that has no result.
    fn nothing(&self) -> Value<'c> {
        self.context.bool(false)
    }

    fn size_type(&self) -> Type<'c> {
        self.target.size_type(self.context)
    }

    /// A pointer moved by a constant number of bytes.
    fn advance(&self, pointer: Value<'c>, bytes: u64) -> Value<'c> {
        if bytes == 0 {
            pointer
        } else {
            self.builder.offset(pointer, self.size_type().const_int(bytes))
        }
    }
}

fn replace<'c>(old: Value<'c>, new: Value<'c>) {
    if old.ty().is_void() {
        return old.erase();
    }
    let name = (old.has_name() && new.opcode().is_some() && !new.has_name()).then(|| old.name());
    old.replace_by(new);
    name.inspect(|name| new.set_name(name));
}

/// For an instruction that an earlier step should have removed.
fn left_over(instruction: Value<'_>) -> Error {
    Error::internal(format_args!(
        "no step has legalised this use of {:?}",
        instruction.operand(0).ty()
    ))
}

/// The alignment of what lies at this offset from an address with this alignment.
fn alignment_at(alignment: u32, offset: u64) -> u32 {
    1 << (u64::from(alignment) | offset).trailing_zeros()
}

/// The width of an integer or a float, or of each in a vector of them.
fn width(value: Value<'_>) -> u32 {
    value.ty().bits().expect("it is a number")
}
