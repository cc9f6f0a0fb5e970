//! Translates a module into LLVM IR.
//!
//! **Everything is made on first use.** Types and constants are built when an instruction needs
//! them; a function or a variable is declared then, and defined from a list afterwards. A whole
//! module and one entry point differ only in what is asked for at the start.
//!
//! **Two halves.** [`Translator`] knows SPIR-V's ids. [`Output`] knows LLVM, the [`Target`] and
//! the dialect, and spells built-ins without seeing an id.
//!
//! **One `match` routes**, in `instruction/mod.rs`, to a file for each family of instructions. A handler
//! returns a bare error, and the loop over a block adds the place.

mod api;
mod back_end;
mod call;
mod debug;
mod declaration;
mod expansion;
mod instruction;
mod memory;
mod metadata;
mod native;
mod optimize;
mod origin;
mod output;
mod shader;
mod target;
mod undefined;

use std::collections::VecDeque;
use std::fmt::Display;

use rustc_hash::FxHashMap;
use spirv::LinkageType;

pub use api::{Dialect, TranslateOptions, Translation, llvm_version};
pub(crate) use call::host::host_symbol;
pub(crate) use declaration::constructors::{constructors, refuse_constructors};
pub(crate) use instruction::fast_math::FAST_MATH_FLAGS;
pub(crate) use metadata::kernel::MODE_NAMES;
pub(crate) use metadata::loops::{CONTROLS as LOOP_CONTROLS, Takes};
pub(crate) use native::{
    Declared, Entries, Native, Variable, native, native_for_gpu, native_variables, traced,
};
pub(crate) use origin::Origin;
pub(crate) use shader::reconvergence::{MEET, NEVER};
pub(crate) use target::{SPIR_KERNEL, spir_layout};
pub(crate) use undefined::UNSET;

use crate::llvm::{self, Context, Metadata, Type, Value};
use crate::model::{Definition, EntryPoint, Id, Module};
use crate::{Error, Result};
use debug::DebugInfo;
use declaration::specialization::Symbolic;
use expansion::Expansion;
use instruction::body::Body;
use instruction::fast_math::FloatRules;
use memory::layout::Shapes;
use memory::sharing::Sharing;
use output::Output;
use shader::Shader;
use target::Target;

/// How built-ins are written: a [`Dialect`], or the native one that only lowering reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spelling {
    OpenCl {
        version: u8,
    },
    Spirv,
    /// As `Spirv`, but free of what only C needs.
    Shader,
    Native,
}

struct Translator<'m, 'c> {
    source: &'m Module,
    /// Writes into the module of `out`, so it is declared first and dropped first.
    debug: Option<DebugInfo<'c>>,
    out: Output<'c>,
    /// By id.
    types: Vec<Option<Type<'c>>>,
    /// By id.
    values: Vec<Option<Value<'c>>>,
    /// The values that are not in `values` since each use has a cost, with that cost.
    large_values: FxHashMap<Id, (Value<'c>, u64)>,
    /// The functions and variables that are declared and not yet defined.
    pending: VecDeque<Id>,
    /// The variables that are defined or imported.
    variables: Vec<Variable<'c>>,
    /// What the module exports, by symbol.
    exports: FxHashMap<String, Id>,
    /// Whether a kernel's built-in variables are globals, and not calls.
    builtin_globals: bool,
    alias_nodes: FxHashMap<Id, Metadata<'c>>,
    float_rules: FloatRules,
    shapes: Shapes<'c>,
    expansion: Expansion,
    shader: Shader<'c>,
    sharing: Sharing,
    symbolic: Symbolic,
    body: Body<'m, 'c>,
    /// Whether instructions are tagged with their [`Origin`].
    traces: bool,
    /// The imports that the embedder defines.
    host_imports: &'m [String],
}

impl<'m, 'c> Translator<'m, 'c> {
    /// A translator whose code may run under any of `entries`.
    fn new(source: &'m Module, entries: &[&EntryPoint], out: Output<'c>) -> Result<Self> {
        let exported = |id| match source.linkage(id)? {
            (_, LinkageType::Import) => None,
            (symbol, _) => Some((symbol, id)),
        };
        Ok(Self {
            source,
            types: vec![None; source.id_count()],
            values: vec![None; source.id_count()],
            large_values: FxHashMap::default(),
            pending: VecDeque::new(),
            variables: Vec::new(),
            exports: symbols(source).filter_map(exported).collect(),
            debug: None,
            builtin_globals: false,
            alias_nodes: FxHashMap::default(),
            float_rules: FloatRules::new(source, entries, out.is_native() || out.is_shader()),
            shapes: Shapes::default(),
            expansion: Expansion::new(&source.limits),
            shader: Shader::new(source),
            sharing: Sharing::new(source),
            symbolic: Symbolic::default(),
            body: Body::default(),
            traces: false,
            host_imports: &[],
            out,
        })
    }

    /// The value of an operand.
    fn value(&mut self, id: Id) -> Result<Value<'c>> {
        match self.values[id.index()] {
            Some(value) => Ok(value),
            None => self.make_value(id),
        }
    }

    fn values_of(&mut self, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Value<'c>>> {
        ids.into_iter().map(|id| self.value(id)).collect()
    }

    #[cold]
    fn make_value(&mut self, id: Id) -> Result<Value<'c>> {
        let source = self.source;
        if let Some(&(value, cost)) = self.large_values.get(&id) {
            return self.expansion.spend(cost).map(|()| value);
        }
        if self.builtin_place(id).is_some() {
            return Err(Error::unsupported("any use of a built-in variable but to load from it"));
        }
        let value = match source.definition(id) {
            Definition::Constant(index) => self.constant(&source.constants[index as usize]),
            Definition::Variable(_) | Definition::Function(_) => self.symbol(id),
            _ => return Err(source.unexpected(id, "a value")),
        };
        let value = value.map_err(|error| source.blame_id(id, error))?;
        match expansion::cost_of_use(source, id).filter(|_| value.is_constant()) {
            Some(cost) => _ = self.large_values.insert(id, (value, cost)),
            None => self.values[id.index()] = Some(value),
        }
        Ok(value)
    }

    /// Declares a function or a variable. An import that the module exports too is that export.
    fn symbol(&mut self, id: Id) -> Result<Value<'c>> {
        if self.builtin_globals
            && let Some((variable, builtin)) =
                self.source.variable(id).zip(self.source.built_in(id))
        {
            return self.builtin_global(variable, builtin);
        }
        if let Some((symbol, LinkageType::Import)) = self.source.linkage(id) {
            match self.exports.get(&symbol) {
                Some(&export) if self.is_alike(id, export) => return self.value(export),
                Some(_) => {
                    return Err(Error::invalid(format_args!(
                        "{symbol:?} is imported and exported with different types"
                    )));
                }
                None if self.out.is_native() => {
                    return Err(Error::usage(format_args!(
                        "{symbol:?} is imported, and no module that defines it is linked"
                    )));
                }
                None => {}
            }
        }
        match self.source.variable(id) {
            Some(variable) if self.source.is_kernel() => self.declare_variable(variable),
            Some(variable) => self.shader_variable(variable),
            None => self.declare_function(self.source.function(id)),
        }
    }

    /// Adds the metadata of the entry points, which are these functions, and of the module.
    fn describe(&mut self, entries: &[&EntryPoint], functions: &[Value<'c>]) -> Result<()> {
        let source = self.source;
        for (entry, &function) in entries.iter().zip(functions) {
            match source.is_kernel() {
                true => self.describe_kernel(entry, function),
                false => self.describe_stage(entry, function),
            }
            .map_err(|error| source.blame(entry.offset, error))?;
        }
        // A stage's interface may have variables that its code does not use.
        self.define_pending()?;
        if source.is_kernel() {
            self.describe_module(entries)
        } else {
            self.describe_shader_module()
        }
        Ok(())
    }

    fn is_alike(&self, import: Id, export: Id) -> bool {
        let source = self.source;
        let ty = |id| source.as_function(id).map_or(source.type_of(id), |function| function.ty);
        source.same_type(ty(import), ty(export))
    }

    /// Defines all that has been declared, and all that this uses in turn.
    fn define_pending(&mut self) -> Result<()> {
        let source = self.source;
        while let Some(id) = self.pending.pop_front() {
            match source.variable(id) {
                Some(variable) => self.define_variable(variable),
                None => self.define_function(source.function(id)),
            }
            .map_err(|error| source.blame_id(id, error))?;
        }
        Ok(())
    }
}

/// The ids of a module's variables and functions.
fn symbols(source: &Module) -> impl Iterator<Item = Id> {
    let variables = source.variables.iter().map(|variable| variable.id);
    variables.chain(source.functions.iter().map(|function| function.id))
}

fn imports_intrinsic(source: &Module) -> bool {
    let mut linked = source.functions.iter().filter_map(|function| source.linkage(function.id));
    linked.any(|(symbol, linkage)| linkage == LinkageType::Import && symbol.starts_with("llvm."))
}

fn rejected(failure: impl Display) -> Error {
    Error::internal(format_args!("LLVM rejects the IR: {failure}"))
}

/// Translates a module, or one entry point and what it reaches, for a client's library.
fn translate<'c>(
    context: &'c Context,
    source: &Module,
    options: &TranslateOptions,
    with_debug_info: bool,
    notes: &mut Vec<String>,
) -> Result<llvm::Module<'c>> {
    let entries: Vec<_> = match &options.entry {
        Some(name) => source.entry_points_called(name)?,
        None => source.entry_points.iter().collect(),
    };
    let (target, spelling) = match source.is_kernel() {
        true => (Target::spir(8 * source.pointer_bytes() as u32), options.dialect.spelling()),
        false => (Target::vulkan(), Spelling::Shader),
    };
    let mut out = Output::new(context, target.renumbered(&options.address_spaces)?, spelling);
    out.is_total |= options.optimize;
    let mut translator = Translator::new(source, &entries, out)?;
    if options.keep_spec {
        translator.symbolic = Symbolic::new(source)?;
        translator.describe_folded_constants();
        notes.extend(translator.symbolic.notes(source));
    }
    translator.builtin_globals =
        options.builtin_globals && translator.out.spelling == Spelling::Spirv;
    translator.out.for_back_end = source.is_kernel() && options.dialect == Dialect::BackEnd;
    if with_debug_info && !translator.out.for_back_end {
        translator.debug = DebugInfo::read(source, &translator.out.module)?;
    }
    let kernels = translator.declare_entries(&entries)?;
    if options.entry.is_none() {
        translator.declare_all(&entries)?;
    }
    if source.is_kernel() && !translator.out.for_back_end {
        let is_kept = |list: &&_| options.entry.is_none() && source.lists_constructors(list);
        let lists: Vec<_> = source.variables.iter().filter(is_kept).collect();
        translator.list_constructors(&entries, &kernels, &lists)?;
    }
    translator.define_pending()?;
    translator.attach_debug_variables();
    let is_restored = options.auxiliary_data && translator.restore_auxiliary_data()?;
    if translator.out.for_back_end {
        translator.suit_back_end(&entries, &kernels)?;
    }
    translator.describe(&entries, &kernels)?;
    if options.source_argument_types {
        translator.restore_argument_types(&entries, &kernels);
    }
    let module = translator.out.module;
    // Only LLVM knows what its intrinsics take, and which attributes and metadata go together.
    module.verify().map_err(|failure| match is_restored || imports_intrinsic(source) {
        true => Error::invalid(format_args!(
            "LLVM rejects the module's own intrinsics or auxiliary data: {failure}"
        )),
        false => rejected(failure),
    })?;
    if options.optimize {
        optimize::optimize(&module, source, &entries)?;
    }
    Ok(module)
}
