//! Entry points, their execution modes, and what the module says of its source.

use rspirv::dr::Operand;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Capability, ExecutionMode, ExecutionModel, Op, SourceLanguage, StorageClass, Word};

use super::decoration::words;
use super::{Section, Writer};
use crate::llvm::{Item, Value};
use crate::model::{encode_string, grammar};
use crate::translate::MODE_NAMES;
use crate::write::place::blame_symbol;
use crate::write::target::is_kernel;
use crate::{Error, Result};

/// What an entry point has to know of a function or a variable that it reaches.
#[derive(Default)]
pub(super) struct Reach {
    /// The functions and variables that it names.
    pub uses: Vec<Word>,
    /// That of a variable.
    pub storage: Option<StorageClass>,
    /// It has float arithmetic that must not be contracted, or may have since its code is elsewhere.
    pub is_exact: bool,
}

impl<'c> Writer<'_, 'c> {
    pub(super) fn describe_source(&mut self) -> Result<()> {
        let first =
            |name| self.source.metadata(name).unwrap_or_default().first().and_then(|it| words(it));
        let version = |language: SourceLanguage, name| match first(name)?[..] {
            [major @ ..10_000, minor @ ..100] => {
                Some(vec![language as Word, major * 100_000 + minor * 1000])
            }
            _ => None,
        };
        let stated = first("spirv.Source")
            .filter(|it| it.len() == 2 && SourceLanguage::from_u32(it[0]).is_some());
        let source = stated.or_else(|| version(SourceLanguage::OpenCL_C, "opencl.ocl.version"));
        let mut seen = FxHashSet::default();
        for item in
            self.source.metadata("opencl.used.extensions").unwrap_or_default().iter().flatten()
        {
            if let Some(name) = item.text().filter(|&name| seen.insert(name.to_owned())) {
                self.write(Section::Sources, Op::SourceExtension, &encode_string(name))?;
            }
        }
        source.map_or(Ok(()), |source| self.write(Section::Sources, Op::Source, &source))
    }

    pub(super) fn entry_points(&mut self, functions: &[Value<'c>]) -> Result<()> {
        let kernels: Vec<_> = functions.iter().copied().filter(|&it| is_kernel(it)).collect();
        if kernels.is_empty() {
            self.needs.capability(Capability::Linkage)?;
        }
        let mut stated = self.stated_modes()?;
        // IR from SPIR-V, and IR after SPIR's old convention, says itself where contraction is off.
        let states_contraction = ["spirv.Generator", "opencl.enable.FP_CONTRACT"]
            .iter()
            .any(|it| self.source.metadata(it).is_some());
        let mut reached = Vec::new();
        for &kernel in &kernels {
            let id = self.symbol(kernel);
            let all = self.reached_from(id);
            let mut modes = stated.remove(&kernel).unwrap_or_default();
            let is_exact = !states_contraction && all.iter().any(|id| self.reaches[id].is_exact);
            if is_exact || self.needs.options.contraction_off {
                modes.push(vec![ExecutionMode::ContractionOff as Word]);
            }
            self.describe_kernel(kernel, modes).map_err(|error| blame_symbol(kernel, error))?;
            reached.push(
                all.into_iter()
                    .filter_map(|id| Some((id, self.reaches[&id].storage?)))
                    .collect::<Vec<_>>(),
            );
        }
        // From version 1.4 on, an entry point lists all of its variables. So the version must be settled.
        for (&kernel, variables) in kernels.iter().zip(reached) {
            let mut operands = vec![ExecutionModel::Kernel as Word, self.symbol(kernel)];
            operands.extend(encode_string(&kernel.name()));
            let is_listed = |&(_, storage): &(Word, _)| {
                self.needs.version >= 4 || storage == StorageClass::Input
            };
            operands.extend(variables.into_iter().filter(is_listed).map(|(id, _)| id));
            self.write(Section::EntryPoints, Op::EntryPoint, &operands)
                .map_err(|error| blame_symbol(kernel, error))?;
        }
        Ok(())
    }

    fn reached_from(&self, kernel: Word) -> Vec<Word> {
        let (mut reached, mut seen, mut next) = (vec![kernel], FxHashSet::from_iter([kernel]), 0);
        while let Some(id) = reached.get(next) {
            let uses = &self.reaches[id].uses;
            reached.extend(uses.iter().filter(|&&used| seen.insert(used)));
            next += 1;
        }
        reached
    }

    /// The modes in `!spirv.ExecutionMode`, by kernel: each its number, and then its operands.
    fn stated_modes(&self) -> Result<FxHashMap<Value<'c>, Vec<Vec<Word>>>> {
        let mut modes = FxHashMap::<_, Vec<_>>::default();
        for node in self.source.metadata("spirv.ExecutionMode").unwrap_or_default() {
            // An optimiser leaves a null where it has removed the function.
            let Some(kernel) = node.first().and_then(Item::constant) else { continue };
            let mode = words(&node[1..]).filter(|words| !words.is_empty());
            modes
                .entry(kernel)
                .or_default()
                .push(mode.ok_or_else(|| Error::invalid("!spirv.ExecutionMode is malformed"))?);
        }
        Ok(modes)
    }

    fn describe_kernel(&mut self, kernel: Value<'c>, mut modes: Vec<Vec<Word>>) -> Result<()> {
        use ExecutionMode::{LocalSize, LocalSizeHint, MaxWorkgroupSizeINTEL};
        for &(mode, name) in [(LocalSize, "reqd_work_group_size")].iter().chain(MODE_NAMES) {
            let Some(items) = self.context.attached(kernel, name) else { continue };
            let mut numbers = words(&items)
                .ok_or_else(|| Error::invalid(format_args!("!{name} is malformed")))?;
            if matches!(mode, LocalSize | LocalSizeHint | MaxWorkgroupSizeINTEL) {
                numbers.resize(numbers.len().max(3), 1);
            }
            // Those of Intel's FPGAs are advice.
            let is_advice = mode as Word >= MaxWorkgroupSizeINTEL as Word;
            if !is_advice
                || self.needs.try_any_of(&Operand::ExecutionMode(mode).required_capabilities())
            {
                modes.push([vec![mode as Word], numbers].concat());
            }
        }
        modes.extend(
            self.type_hint(kernel).map(|hint| vec![ExecutionMode::VecTypeHint as Word, hint]),
        );
        let (id, mut seen) = (self.symbol(kernel), FxHashSet::default());
        for mode in modes.iter().filter(|&mode| seen.insert(mode)) {
            self.mode(id, mode)?;
        }
        self.keep_argument_types(kernel)
    }

    fn mode(&mut self, kernel: Word, words: &[Word]) -> Result<()> {
        use ExecutionMode::{Finalizer, Initializer, SubgroupSize, SubgroupsPerWorkgroup};
        let mode = ExecutionMode::from_u32(words[0]);
        let mode = mode
            .ok_or_else(|| Error::unsupported(format_args!("the execution mode {}", words[0])))?;
        let expected = Operand::ExecutionMode(mode).additional_operands();
        if expected.len() != words.len() - 1 || grammar::takes_ids(Operand::ExecutionMode(mode)) {
            return Err(Error::unsupported(format_args!("the mode {mode:?} with these operands")));
        }
        if matches!(mode, Initializer | Finalizer | SubgroupSize | SubgroupsPerWorkgroup) {
            self.needs.version(1)?;
        }
        self.needs.enumerant(Operand::ExecutionMode(mode))?;
        self.write(Section::Modes, Op::ExecutionMode, &[&[kernel], words].concat())
    }

    /// The operand of `VecTypeHint`: its low half is the scalar, and its high half the length.
    fn type_hint(&self, kernel: Value<'c>) -> Option<Word> {
        let ty = self.context.attached(kernel, "vec_type_hint")?.first()?.constant()?.ty();
        let size = [8, 16, 32, 64].iter().position(|&bits| ty.bits() == Some(bits))? as Word;
        Some(ty.lanes().unwrap_or(0) << 16 | if ty.scalar().is_float() { size + 3 } else { size })
    }

    /// SPIR-V has no signs, typedefs or qualifiers, so they travel in the strings that `llvm-spirv` reads.
    fn keep_argument_types(&mut self, kernel: Value<'c>) -> Result<()> {
        for kind in ["kernel_arg_type", "kernel_arg_type_qual"] {
            let Some(items) = self.context.attached(kernel, kind).filter(|it| !it.is_empty())
            else {
                continue;
            };
            let list: String =
                items.iter().flat_map(|item| [item.text().unwrap_or_default(), ","]).collect();
            self.out.string(&format!("{kind}.{}.{list}", kernel.name()))?;
        }
        Ok(())
    }
}
