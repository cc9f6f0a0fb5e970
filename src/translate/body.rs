//! The function being written: its state, and the loop over its instructions.

use rustc_hash::FxHashSet;
use spirv::Op;

use super::debug::Track;
use super::declaration::constant;
use super::declaration::specialization::Symbolic;
use super::declaration::symbols::Symbols;
use super::instruction::control::{self, Blocks};
use super::instruction::fast_math::FloatRules;
use super::memory::address::PartAccess;
use super::memory::builtin_variable::{self, BuiltinPlaces};
use super::memory::provenance::Pointers;
use super::memory::sharing::Sharing;
use super::metadata::alias::AliasScopes;
use super::metadata::decorations;
use super::metadata::loops::LoopControls;
use super::shader::ending;
use super::shader::reconvergence::{ConvergentFunctions, Reconvergence};
use super::values::Values;
use super::{Mode, Origin, Output, Types, instruction, undefined};
use crate::Result;
use crate::llvm::Value;
use crate::model::{Definition, EntryPoint, Function, Id, Instruction, Module};

/// What is learnt of the module as a whole, for its bodies to read.
pub struct Analyses {
    pub float_rules: FloatRules,
    pub sharing: Sharing,
    pub symbolic: Symbolic,
    convergent: ConvergentFunctions,
}

impl Analyses {
    pub fn new(source: &Module, entries: &[&EntryPoint], mode: &Mode) -> Self {
        Self {
            float_rules: FloatRules::new(source, entries, mode),
            sharing: Sharing::new(source),
            symbolic: Symbolic::default(),
            convergent: ConvergentFunctions::new(source, mode),
        }
    }
}

/// What a handler of instructions works on. It lasts for one function.
pub struct Body<'a, 'c> {
    // Borrowed from the module as a whole.
    pub source: &'a Module,
    pub out: &'a Output<'c>,
    pub types: &'a Types<'a, 'c>,
    pub analyses: &'a Analyses,
    pub symbols: &'a mut Symbols<'c>,
    pub values: &'a mut Values<'c>,
    pub alias_scopes: &'a mut AliasScopes<'c>,

    pub blocks: Blocks<'c>,
    pub loop_controls: LoopControls,
    pub pointers: Pointers,
    pub builtin_places: BuiltinPlaces<'c>,
    /// The variables that may be read before they are written, in a mode that gives those a value.
    pub read_unset: FxHashSet<Id>,
    /// Room to list the accesses of one load or store, kept so that each need not allocate.
    pub accesses: Vec<PartAccess<'c>>,
    /// Instructions to remove at the end, if nothing has come to use them.
    pub removable: Vec<Value<'c>>,
    /// The constants and variables whose values are instructions of this function.
    computed_globals: Vec<Id>,
}

impl<'a, 'c> Body<'a, 'c> {
    pub fn new(
        types: &'a Types<'a, 'c>,
        analyses: &'a Analyses,
        symbols: &'a mut Symbols<'c>,
        values: &'a mut Values<'c>,
        alias_scopes: &'a mut AliasScopes<'c>,
    ) -> Self {
        Self {
            source: types.source,
            out: types.out,
            types,
            analyses,
            symbols,
            values,
            alias_scopes,
            blocks: Blocks::default(),
            loop_controls: LoopControls::default(),
            pointers: Pointers::default(),
            builtin_places: BuiltinPlaces::default(),
            read_unset: FxHashSet::default(),
            accesses: Vec::new(),
            removable: Vec::new(),
            computed_globals: Vec::new(),
        }
    }

    /// The value of an operand.
    #[inline]
    pub fn value(&mut self, id: Id) -> Result<Value<'c>> {
        match self.values.get(id) {
            Some(value) => Ok(value),
            None => self.global_value(id),
        }
    }

    /// Whether others may change any of what `pointer` points at between two accesses.
    pub fn is_shared(&self, pointer: Id) -> bool {
        self.pointers.reaches_shared(self.source, &self.analyses.sharing, pointer)
    }

    pub fn values_of(&mut self, ids: impl IntoIterator<Item = Id>) -> Result<Vec<Value<'c>>> {
        ids.into_iter().map(|id| self.value(id)).collect()
    }

    /// The value of a constant or a symbol that is new or large.
    #[cold]
    fn global_value(&mut self, id: Id) -> Result<Value<'c>> {
        let source = self.source;
        if let Some(value) = self.values.reuse(id, &self.out.expansion)? {
            return Ok(value);
        }
        if builtin_variable::place(self, id).is_some() {
            return Err(builtin_variable::misused());
        }
        let made = match source.definition(id) {
            Definition::Constant(index) => {
                constant::translate(self, &source.constants[index as usize])
            }
            Definition::Variable(_)
                if let Some(holder) = self.symbols.address_holder(self.types, id)? =>
            {
                self.at_entry(id, |body| Ok(body.out.builder.load(holder.ty(), holder)))
            }
            Definition::Variable(_) | Definition::Function(_) => {
                return self.symbols.get(self.types, self.values, id);
            }
            _ => return Err(source.unexpected(id, "a value")),
        };
        let value = made.map_err(|error| source.blame_id(id, error))?;
        self.values.set_global(source, id, value);
        Ok(value)
    }

    /// Computes the value of a constant or a variable in the first block, where it dominates each use.
    /// Unless it folds to a constant, the next function must compute it again.
    pub fn at_entry(
        &mut self,
        id: Id,
        compute: impl FnOnce(&mut Self) -> Result<Value<'c>>,
    ) -> Result<Value<'c>> {
        let interrupted = self.out.visit_entry();
        let value = compute(self)?;
        self.out.resume(interrupted);
        if !value.is_constant() {
            self.computed_globals.push(id);
        }
        Ok(value)
    }

    /// Writes the body of `function` into its declaration. `track` follows its debug information.
    pub fn define(
        mut self,
        function: &Function,
        declared: Value<'c>,
        mut track: Option<Track<'_, 'c>>,
    ) -> Result<()> {
        let (source, out) = (self.source, self.out);
        for (&id, parameter) in function.parameters.iter().zip(declared.parameters()) {
            self.values.set(id, parameter);
        }
        self.blocks = Blocks::append(self.types, function, declared);
        out.enter(self.blocks.at(0));
        if out.mode.is_total() {
            self.read_unset = undefined::read_unset(source, function);
        }
        let reconvergence = Reconvergence::of(source, function, &self.analyses.convergent);
        let is_traced = out.mode.is_traced();
        for &index in &function.order {
            let block = &function.blocks[index as usize];
            self.blocks.start(out, index as usize);
            for instruction in source.instructions(block) {
                if instruction.offset == block.terminator {
                    reconvergence.write(out, &self.blocks, index);
                }
                self.translate(instruction)
                    .map_err(|error| source.blame(instruction.offset, error))?;
                if let Some(track) = &mut track {
                    track.follow(&mut self, instruction);
                }
                if is_traced {
                    self.tag_origin(instruction);
                }
            }
            self.blocks.end(out);
        }
        self.finish(function)
    }

    /// Translates an instruction, and records its result under its id and name.
    fn translate(&mut self, instruction: Instruction) -> Result<()> {
        self.out.start_instruction(instruction.offset);
        let value = match self.symbols.shader.ending_flags {
            Some(flags) => ending::translate(self, flags, instruction)?,
            None => instruction::translate(self, instruction)?,
        };
        let (Some(mut value), Some(id)) = (value, instruction.result) else {
            return Ok(());
        };
        value = undefined::vary(self, instruction, value)?;
        if value.is_constant() {
            value = self.out.expansion.bound_folding(&self.out.builder, value)?;
        }
        self.values.set(id, value);
        decorations::keep_unexpressed(self.types, id, value);
        // A result may be a constant or an earlier value, which keep their own names.
        if let Some(name) = self.source.name(id)
            && value.opcode().is_some()
            && !value.ty().is_void()
            && !value.has_name()
        {
            value.set_name(name);
        }
        Ok(())
    }

    /// Tags the last instruction that was written, and a variable's allocation, which lies elsewhere.
    /// If nothing new was written, that instruction keeps the tag that it has.
    fn tag_origin(&self, instruction: Instruction) {
        let context = self.out.context;
        let result = instruction.result.map_or(0, |id| id.0);
        let allocation = match instruction.op {
            Op::Variable | Op::UntypedVariableKHR => self.values.get(instruction.result_id()),
            _ => None,
        };
        let last = self.out.builder.block().last_instruction();
        for value in [allocation, last].into_iter().flatten() {
            if value.opcode().is_some() && Origin::of(context, value).is_none() {
                Origin { offset: instruction.offset, result }.attach(context, value);
            }
        }
    }

    /// Does what needs every block to exist.
    fn finish(mut self, function: &Function) -> Result<()> {
        control::complete_phis(&mut self, function)?;
        self.pointers.refuse_lost_layouts(self.source, function)?;
        self.loop_controls.attach(self.types, function, &self.blocks)?;
        for id in self.computed_globals {
            self.values.forget(id);
        }
        for instruction in self.removable.into_iter().rev() {
            if instruction.users().next().is_none() {
                instruction.erase();
            }
        }
        Ok(())
    }
}
