//! Debug information: `OpLine`, `OpenCL.DebugInfo.100` and `NonSemantic.Shader.DebugInfo`.
//!
//! All nodes are made before any code, by [`DebugInfo::read`]. While a function is translated, the
//! instructions that each SPIR-V instruction adds get the position that is current (`track.rs`).
//! If anything here fails, the module is translated again without, and the failure is a warning.

mod depth;
mod graph;
mod scopes;
mod shown;
mod track;
mod types;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

pub(crate) use graph::quoted;
pub(crate) use shown::{SHOW, SHOWN};
pub use track::Track;

use super::{Output, Variable};
use crate::llvm::{self, DebugBuilder, Metadata};
use crate::model::debug::DebugInstruction;
use crate::model::{Id, Module};
use crate::{Error, Result};
use graph::{MetadataGraph, MetadataNode, NodeKind};

/// The id of the unit of a module that has lines and no debug instructions.
const PLAIN_UNIT: Id = Id(0);
const DEFAULT_DWARF: u32 = 4;

pub struct DebugInfo<'c> {
    builder: DebugBuilder,
    nodes: FxHashMap<Id, (MetadataNode, Metadata<'c>)>,
    /// The subprogram of each function.
    subprograms: FxHashMap<Id, Id>,
    /// The description of each variable outside functions.
    globals: FxHashMap<Id, Id>,
}

/// What one walk over a module finds.
#[derive(Default)]
struct Inventory<'m> {
    described: Vec<DebugInstruction<'m>>,
    units: Vec<(u32, Id)>,
    /// Each function with an `OpLine`, with the file and line of its first.
    first_lines: Vec<(Id, Id, u32)>,
    files: Vec<Id>,
}

impl<'m> Inventory<'m> {
    fn of(source: &'m Module) -> Self {
        let (mut inventory, mut unplaced) = (Self::default(), None);
        for instruction in source.all_instructions() {
            match (instruction.op, DebugInstruction::of(source, instruction)) {
                (Op::Function | Op::FunctionEnd, _) => unplaced = instruction.result,
                (Op::Line, _) => {
                    let (file, line) = (instruction.id(0), instruction.word(1));
                    if let Some(function) = unplaced.take() {
                        inventory.first_lines.push((function, file, line));
                    }
                    if inventory.files.last() != Some(&file) {
                        inventory.files.push(file);
                    }
                }
                (_, Some(of)) if of.op == DebugOp::DebugCompilationUnit => {
                    inventory.units.push((instruction.offset, of.id));
                }
                (_, Some(of)) => inventory.described.push(of),
                _ => {}
            }
        }
        inventory
    }

    /// The subprogram that claims each function. One that claims several keeps the first.
    fn subprograms(&self, graph: &mut MetadataGraph) -> Result<FxHashMap<Id, Id>> {
        let mut functions = FxHashMap::default();
        for &of in &self.described {
            let (subprogram, function) = match of.op {
                DebugOp::DebugFunction if of.has_literals => (graph.node(of.id)?, of.id(9)?),
                DebugOp::DebugFunctionDefinition => (graph.node(of.id(0)?)?, of.id(1)?),
                _ => continue,
            };
            if let Some(subprogram) = subprogram.filter(|node| node.kind == NodeKind::Subprogram) {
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
    fn finish_units(&self, graph: &mut MetadataGraph) -> Result<FxHashMap<Id, Id>> {
        let (mut globals, mut listed) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for of in self.described.iter().filter(|of| of.op == DebugOp::DebugGlobalVariable) {
            if let Some(node) = graph.node(of.id)? {
                globals.insert(of.id(7)?, of.id);
                listed.entry(graph.unit_of(of.id).id).or_default().push(node);
            }
        }
        // Each unit lists its variables, so LLVM's recursion may pass through one variable of each.
        let longest = |nodes: &Vec<MetadataNode>| {
            nodes.iter().map(|it| graph.depth.longest_path(it.id)).max()
        };
        graph.depth.check_path(listed.values().filter_map(longest).sum())?;
        let first_file = self.first_lines.first().map(|&(_, file, _)| file);
        for (_, unit) in graph.units.clone() {
            let listed = listed.remove(&unit).unwrap_or_default();
            graph.unit(unit, first_file, &listed).map_err(|it| graph.source.blame_id(unit, it))?;
        }
        Ok(globals)
    }
}

pub(super) fn is_present(source: &Module) -> bool {
    let inventory = Inventory::of(source);
    !(inventory.units.is_empty() && inventory.first_lines.is_empty())
}

impl<'c> DebugInfo<'c> {
    /// Makes the nodes and adds the units to `module`, if the source has any debug information.
    pub fn read(source: &Module, module: &llvm::Module<'c>) -> Result<Option<Self>> {
        let inventory = Inventory::of(source);
        let units = match &inventory.units[..] {
            [] if inventory.first_lines.is_empty() => return Ok(None),
            [] => vec![(0, PLAIN_UNIT)],
            units => units.to_vec(),
        };
        let mut graph = MetadataGraph::new(source, units.clone());
        for id in inventory.files.iter().copied().chain(inventory.described.iter().map(|of| of.id))
        {
            graph.node(id)?;
        }
        let subprograms = inventory.subprograms(&mut graph)?;
        let globals = inventory.finish_units(&mut graph)?;
        let (known, written) = (std::mem::take(&mut graph.nodes), graph.written.clone());
        let parsed = module.context.parse_metadata(&graph.into_text()).map_err(|failure| {
            Error::invalid(failure.to_string().lines().next().unwrap_or_default())
        })?;
        let parsed: FxHashMap<_, _> = written.into_iter().zip(parsed).collect();
        for (_, unit) in &units {
            module.add_metadata("llvm.dbg.cu", parsed[unit]);
        }
        let dwarf =
            DebugInstruction::defining(source, units[0].1).and_then(|unit| unit.number(1).ok());
        module.declare_debug_versions(
            dwarf.filter(|it| (2..=5).contains(it)).unwrap_or(DEFAULT_DWARF),
        );
        let nodes = known.into_iter().map(|(id, node)| (id, (node, parsed[&node.id]))).collect();
        let builder = DebugBuilder::new(module);
        Ok(Some(Self { builder, nodes, subprograms, globals }))
    }

    pub fn attach_to_variables(&self, out: &Output<'c>, variables: &[Variable<'c>]) {
        for variable in variables {
            if let Some(description) = self.globals.get(&variable.id) {
                out.context.attach(variable.global, "dbg", self.nodes[description].1);
            }
        }
    }
}
