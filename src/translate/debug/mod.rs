//! Debug information: `OpLine`, `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`.
//!
//! All nodes are made before any code, by [`DebugInfo::read`]. While a function is translated, the
//! instructions that each SPIR-V instruction adds get the position that is current (`track.rs`).
//! If anything here fails, the module is translated again without, and the failure is a warning.

mod graph;
mod operands;
mod scopes;
mod track;
mod types;
mod walk;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::Translator;
use crate::llvm::{self, DebugBuilder, Metadata};
use crate::model::{Id, Module};
use crate::{Error, Result};
use graph::{Graph, Kind, Node};
use operands::Operands;
use track::Track;

/// The id of the unit of a module that has lines and no debug instructions.
const PLAIN_UNIT: Id = Id(0);
const DEFAULT_DWARF: u32 = 4;

pub(super) struct DebugInfo<'c> {
    builder: DebugBuilder,
    nodes: FxHashMap<Id, (Node, Metadata<'c>)>,
    /// The subprogram of each function that is still to be defined.
    subprograms: FxHashMap<Id, Id>,
    /// The description of each variable outside functions.
    globals: FxHashMap<Id, Id>,
    track: Option<Track<'c>>,
}

/// What one walk over a module finds.
#[derive(Default)]
struct Survey<'m> {
    described: Vec<Operands<'m>>,
    units: Vec<(u32, Id)>,
    /// Each function with an `OpLine`, with the file and line of its first.
    first_lines: Vec<(Id, Id, u32)>,
    files: Vec<Id>,
}

impl<'m> Survey<'m> {
    fn of(source: &'m Module) -> Self {
        let (mut survey, mut unplaced) = (Self::default(), None);
        for instruction in source.all_instructions() {
            match (instruction.op, Operands::of(source, instruction)) {
                (Op::Function | Op::FunctionEnd, _) => unplaced = instruction.result,
                (Op::Line, _) => {
                    let (file, line) = (instruction.id(0), instruction.word(1));
                    survey.first_lines.extend(unplaced.take().map(|it| (it, file, line)));
                    survey.files.extend((survey.files.last() != Some(&file)).then_some(file));
                }
                (_, Some(of)) if of.op == DebugOp::DebugCompilationUnit => {
                    survey.units.push((instruction.offset, of.id));
                }
                (_, Some(of)) => survey.described.push(of),
                _ => {}
            }
        }
        survey
    }

    /// The subprogram that claims each function. One that claims several keeps the first.
    fn subprograms(&self, graph: &mut Graph) -> Result<FxHashMap<Id, Id>> {
        let mut functions = FxHashMap::default();
        for &of in &self.described {
            let (subprogram, function) = match of.op {
                DebugOp::DebugFunction if of.has_literals => (graph.node(of.id)?, of.id(9)?),
                DebugOp::DebugFunctionDefinition => (graph.node(of.id(0)?)?, of.id(1)?),
                _ => continue,
            };
            if let Some(subprogram) = subprogram.filter(|node| node.kind == Kind::Subprogram) {
                functions.entry(subprogram.id).or_insert(function);
            }
        }
        let mut subprograms: FxHashMap<_, _> =
            functions.into_iter().map(|(subprogram, function)| (function, subprogram)).collect();
        for &(function, file, line) in &self.first_lines {
            if let Entry::Vacant(unclaimed) = subprograms.entry(function) {
                graph.plain_subprogram(function, file, line)?;
                unclaimed.insert(function);
            }
        }
        Ok(subprograms)
    }

    /// Writes the units, and gives the description of each of their variables.
    fn finish_units(&self, graph: &mut Graph) -> Result<FxHashMap<Id, Id>> {
        let (mut globals, mut listed) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for of in self.described.iter().filter(|of| of.op == DebugOp::DebugGlobalVariable) {
            if let Some(node) = graph.node(of.id)? {
                globals.insert(of.id(7)?, of.id);
                listed.entry(graph.unit_of(of.id).id).or_default().push(node);
            }
        }
        // A path may lead through each unit to one of its variables.
        let longest =
            |nodes: &Vec<Node>| nodes.iter().map(|it| graph.walk.longest_path(it.id)).max();
        graph.walk.check_path(listed.values().filter_map(longest).sum())?;
        let first_file = self.first_lines.first().map(|&(_, file, _)| file);
        for (_, unit) in graph.units.clone() {
            let listed = listed.remove(&unit).unwrap_or_default();
            graph.unit(unit, first_file, &listed).map_err(|it| graph.source.blame_id(unit, it))?;
        }
        Ok(globals)
    }
}

pub(super) fn is_present(source: &Module) -> bool {
    let survey = Survey::of(source);
    !(survey.units.is_empty() && survey.first_lines.is_empty())
}

impl<'c> DebugInfo<'c> {
    /// Makes the nodes and adds the units to `module`, if the source has any debug information.
    pub fn read(source: &Module, module: &llvm::Module<'c>) -> Result<Option<Self>> {
        let survey = Survey::of(source);
        let units = match &survey.units[..] {
            [] if survey.first_lines.is_empty() => return Ok(None),
            [] => vec![(0, PLAIN_UNIT)],
            units => units.to_vec(),
        };
        let mut graph = Graph::new(source, units.clone());
        for id in survey.files.iter().copied().chain(survey.described.iter().map(|of| of.id)) {
            graph.node(id)?;
        }
        let subprograms = survey.subprograms(&mut graph)?;
        let globals = survey.finish_units(&mut graph)?;
        let (known, written) = (std::mem::take(&mut graph.nodes), graph.written.clone());
        let parsed = module.context.parse_metadata(&graph.into_text()).map_err(|failure| {
            Error::invalid(failure.to_string().lines().next().unwrap_or_default())
        })?;
        let parsed: FxHashMap<_, _> = written.into_iter().zip(parsed).collect();
        units.iter().for_each(|(_, unit)| module.add_metadata("llvm.dbg.cu", parsed[unit]));
        let dwarf = Operands::defining(source, units[0].1).and_then(|unit| unit.number(1).ok());
        module.declare_debug_versions(
            dwarf.filter(|it| (2..=5).contains(it)).unwrap_or(DEFAULT_DWARF),
        );
        let nodes = known.into_iter().map(|(id, node)| (id, (node, parsed[&node.id]))).collect();
        let builder = DebugBuilder::new(module);
        Ok(Some(Self { builder, nodes, subprograms, globals, track: None }))
    }
}

impl Translator<'_, '_> {
    pub(super) fn attach_debug_variables(&self) {
        let Some(debug) = &self.debug else { return };
        for variable in &self.variables {
            if let Some(description) = debug.globals.get(&variable.id) {
                self.out.context.attach(variable.global, "dbg", debug.nodes[description].1);
            }
        }
    }
}
