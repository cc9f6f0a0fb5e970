//! Follows the position and the scope through a function, and marks its instructions with them.

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::DebugInfo;
use super::graph::{Kind, LOCAL_SCOPES, Node};
use super::operands::Operands;
use crate::llvm::{Block, Context, Metadata, Opcode, Value, VariableRecord};
use crate::model::{Definition, Id, Instruction};
use crate::translate::Translator;

type Described<'c> = (Node, Metadata<'c>);

#[derive(Clone, Copy)]
struct Line {
    file: Id,
    line: u32,
    column: u32,
}

/// The state within one function.
pub(super) struct Track<'c> {
    function: Id,
    subprogram: Described<'c>,
    /// The present scope, and the call site if it is inlined.
    scope: Option<(Described<'c>, Option<Metadata<'c>>)>,
    line: Option<Line>,
    /// The last instruction of the block that has been seen.
    last: Option<Value<'c>>,
    /// Records that wait for an instruction to stand before.
    records: Vec<VariableRecord<'c>>,
    /// The variable of each of the function's own parameters.
    arguments: FxHashMap<u32, Id>,
}

impl<'c> DebugInfo<'c> {
    fn get(&self, id: Id, kinds: &[Kind]) -> Option<Described<'c>> {
        self.nodes.get(&id).copied().filter(|(node, _)| kinds.contains(&node.kind))
    }

    /// The scope that a `DebugScope` enters. Optimisers leave some that belong to another function.
    fn entered(&self, of: Operands, home: Id) -> Option<(Described<'c>, Option<Metadata<'c>>)> {
        let scope = self.get(of.id(0).ok()?, LOCAL_SCOPES)?;
        let site = of.id(1).ok().and_then(|site| self.get(site, &[Kind::CallSite]));
        (site.unwrap_or(scope).0.home == Some(home)).then_some((scope, site.map(|site| site.1)))
    }

    fn location(&self, context: &'c Context, track: &Track<'c>) -> Metadata<'c> {
        let ((node, mut scope), site) = track.scope.unwrap_or((track.subprogram, None));
        let file = track.line.and_then(|line| self.get(line.file, &[Kind::File]));
        if let Some((_, file)) = file.filter(|(file, _)| Some(file.id) != node.file) {
            scope = self.builder.scope_in_file(scope, file);
        }
        context.location(track.line.map_or((0, 0), |it| (it.line, it.column)), scope, site)
    }

    /// Gives the instructions that are new their location, and the records their place.
    fn mark(&self, context: &'c Context, track: &mut Track<'c>, block: Block<'c>) {
        for instruction in block.instructions_after(track.last) {
            track.last = Some(instruction);
            // LLVM wants a location on a call that it might inline, if only line 0.
            if track.line.is_some() || instruction.opcode() == Some(Opcode::Call) {
                context.attach(instruction, "dbg", self.location(context, track));
            }
            if !instruction.is_phi() {
                track.records.drain(..).for_each(|it| self.builder.insert(&it, instruction));
            }
        }
    }
}

impl<'m, 'c> Translator<'m, 'c> {
    pub fn begin_debug_function(&mut self, id: Id, function: Value<'c>) {
        let Some(debug) = &mut self.debug else { return };
        debug.track = debug.subprograms.remove(&id).map(|subprogram| {
            let subprogram = debug.nodes[&subprogram];
            self.out.context.attach(function, "dbg", subprogram.1);
            Track {
                function: id,
                subprogram,
                scope: None,
                line: None,
                last: None,
                records: Vec::new(),
                arguments: FxHashMap::default(),
            }
        });
    }

    /// Called after each instruction is translated.
    pub fn track_debug(&mut self, instruction: Instruction<'m>) {
        let Some(mut track) = self.debug.as_mut().and_then(|debug| debug.track.take()) else {
            return;
        };
        let of = Operands::of(self.source, instruction);
        let record = of.and_then(|of| self.variable_record(of, &mut track));
        track.records.extend(record);
        let Some(debug) = &mut self.debug else { return };
        match (instruction.op, instruction.operands, of.map(|of| (of.op, of))) {
            (Op::Line, &[file, line, column], _) => {
                track.line = Some(Line { file: Id(file), line, column });
            }
            (.., Some((DebugOp::DebugLine, of))) => track.line = line(of).ok(),
            (Op::NoLine, ..) | (.., Some((DebugOp::DebugNoLine, _))) => track.line = None,
            (.., Some((DebugOp::DebugScope, of))) => {
                track.scope = debug.entered(of, track.subprogram.0.id);
            }
            (.., Some((DebugOp::DebugNoScope, _))) => track.scope = None,
            _ => debug.mark(self.out.context, &mut track, self.out.builder.block()),
        }
        // Lines and scopes end with their block.
        if self.out.builder.block().terminator().is_some() {
            (track.scope, track.line, track.last) = (None, None, None);
        }
        debug.track = Some(track);
    }

    /// What a `DebugDeclare` or a `DebugValue` of a whole variable says.
    fn variable_record(
        &mut self,
        of: Operands,
        track: &mut Track<'c>,
    ) -> Option<VariableRecord<'c>> {
        let is_address = of.op == DebugOp::DebugDeclare;
        if !(is_address || of.op == DebugOp::DebugValue) || of.count() != 3 {
            return None;
        }
        let value = self.debug_value(of.id(1).ok()?, track.function)?;
        let (debug, context) = (self.debug.as_ref()?, self.out.context);
        let (variable, described) = debug.get(of.id(0).ok()?, &[Kind::LocalVariable])?;
        let (part, expression) = debug.get(of.id(2).ok()?, &[Kind::Expression])?;
        let ((scope, _), site) = track.scope.unwrap_or((track.subprogram, None));
        let fits = scope.home == variable.home
            && (value.ty().is_pointer() || !is_address)
            && (variable.bits == 0 || part.bits <= variable.bits);
        // LLVM allows a parameter one variable.
        let mut is_first =
            || *track.arguments.entry(variable.argument).or_insert(variable.id) == variable.id;
        (fits && (variable.argument == 0 || site.is_some() || is_first())).then(|| {
            let location = debug.location(context, track);
            VariableRecord { variable: described, value, is_address, expression, location }
        })
    }

    /// A value that takes no code to make, since debug information must not change the code.
    fn debug_value(&mut self, id: Id, function: Id) -> Option<Value<'c>> {
        let source = self.source;
        let is_local =
            matches!(source.definition(id), Definition::Parameter | Definition::Local(_));
        if is_local && !source.function(function).words.contains(&source.defining(id)?.offset) {
            return None;
        }
        match source.constant(id) {
            Some(constant) if constant.value.is_plain() => self.value(id).ok(),
            _ => self.values.get(id.index()).copied()?.filter(|value| !value.ty().is_void()),
        }
    }
}

fn line(of: Operands) -> crate::Result<Line> {
    Ok(Line { file: of.id(0)?, line: of.number(1)?, column: of.number(3)? })
}
