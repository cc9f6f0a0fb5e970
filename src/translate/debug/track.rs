//! Follows the position and the scope through a function, and marks its instructions with them.

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::DebugInfo;
use super::graph::{LOCAL_SCOPES, MetadataNode, NodeKind};
use super::shown::{Shown, Watched, type_text};
use crate::llvm::{Context, Metadata, Opcode, Value, VariableRecord};
use crate::model::debug::DebugInstruction;
use crate::model::{Definition, Id, Instruction};
use crate::translate::{Body, Output};

type Described<'c> = (MetadataNode, Metadata<'c>);

#[derive(Clone, Copy)]
struct Position {
    file: Id,
    line: u32,
    column: u32,
}

impl Position {
    /// What a `DebugLine` says.
    fn of(line: DebugInstruction) -> crate::Result<Self> {
        Ok(Self { file: line.id(0)?, line: line.number(1)?, column: line.number(3)? })
    }
}

#[derive(Clone, Copy)]
struct Scope<'c> {
    node: MetadataNode,
    metadata: Metadata<'c>,
    /// The call site, if the scope is inlined.
    inlined_at: Option<Metadata<'c>>,
}

/// The state within one function.
pub struct Track<'a, 'c> {
    info: &'a DebugInfo<'c>,
    function: Id,
    subprogram: Scope<'c>,
    scope: Scope<'c>,
    position: Option<Position>,
    /// The last instruction of the block that has been marked.
    last: Option<Value<'c>>,
    /// Records that wait for an instruction to stand before.
    records: Vec<VariableRecord<'c>>,
    /// The variable of each of the function's own parameters.
    arguments: FxHashMap<u32, Id>,
    /// Present if the code is to be lowered, and to show its variables.
    watched: Option<Watched<'c>>,
}

impl<'c> DebugInfo<'c> {
    /// Gives a function its subprogram and starts to track it, if it has one.
    pub fn track(
        &self,
        out: &Output<'c>,
        function: Id,
        declared: Value<'c>,
    ) -> Option<Track<'_, 'c>> {
        let (node, metadata) = self.nodes[self.subprograms.get(&function)?];
        if out.mode.cpu_options().is_none() {
            out.context.attach(declared, "dbg", metadata);
        }
        let subprogram = Scope { node, metadata, inlined_at: None };
        Some(Track {
            info: self,
            function,
            subprogram,
            scope: subprogram,
            position: None,
            last: None,
            records: Vec::new(),
            arguments: FxHashMap::default(),
            watched: out
                .mode
                .cpu_options()
                .filter(|it| it.shows_variables)
                .map(|_| Watched::default()),
        })
    }

    fn get(&self, id: Id, kinds: &[NodeKind]) -> Option<Described<'c>> {
        self.nodes.get(&id).copied().filter(|(node, _)| kinds.contains(&node.kind))
    }
}

impl<'c> Track<'_, 'c> {
    /// To be called after each instruction is translated.
    pub fn follow(&mut self, body: &mut Body<'_, 'c>, instruction: Instruction) {
        let out = body.out;
        match (instruction.op, instruction.operands, DebugInstruction::of(body.source, instruction))
        {
            (Op::Line, &[file, line, column], _) => {
                self.position = Some(Position { file: Id(file), line, column })
            }
            (Op::NoLine, ..) => self.position = None,
            (.., Some(of)) => self.follow_debug(body, of),
            _ => {
                self.mark(out);
                self.watch(body, instruction);
            }
        }
        // Lines and scopes end with their block.
        if out.builder.block().terminator().is_some() {
            (self.scope, self.position, self.last) = (self.subprogram, None, None);
        }
    }

    fn follow_debug(&mut self, body: &mut Body<'_, 'c>, of: DebugInstruction) {
        match of.op {
            DebugOp::DebugLine => self.position = Position::of(of).ok(),
            DebugOp::DebugNoLine => self.position = None,
            DebugOp::DebugScope => self.scope = self.entered(of).unwrap_or(self.subprogram),
            DebugOp::DebugNoScope => self.scope = self.subprogram,
            _ => {
                match self.variable_record(body, of) {
                    Some(record) if body.out.mode.cpu_options().is_none() => {
                        self.records.push(record)
                    }
                    Some(record) => self.show(body, of, &record),
                    None => {}
                }
                self.mark(body.out);
            }
        }
    }

    fn line(&self) -> u32 {
        self.position.map_or(0, |it| it.line)
    }

    fn shown(&self, variable: Metadata<'c>) -> Shown<'c> {
        Shown { variable, scope: self.scope.metadata, inlined_at: self.scope.inlined_at }
    }

    fn show(&mut self, body: &Body<'_, 'c>, of: DebugInstruction, record: &VariableRecord<'c>) {
        let (shown, line) = (self.shown(record.variable), self.line());
        let expression = of.id(2).ok().and_then(|it| DebugInstruction::defining(body.source, it));
        let is_whole = expression.is_some_and(|it| it.count() == 0);
        match (self.watched.as_mut().filter(|_| is_whole), of.id(1)) {
            (Some(watched), Ok(pointer)) if record.is_address => watched.add(body, pointer, shown),
            // It may stand among the phis of its block.
            (Some(_), _) if !record.value.is_phi() => shown.show(body, record.value, line),
            _ => {}
        }
    }

    /// A function that has only lines shows the variables that have names.
    fn watch(&mut self, body: &Body<'_, 'c>, instruction: Instruction) {
        let (source, out, line) = (body.source, body.out, self.line());
        if self.watched.is_none()
            || out.builder.block().terminator().is_some()
            || instruction.op == Op::Phi
        {
            return;
        }
        let is_plain = self.subprogram.node.id == self.function;
        let named = || {
            let id = instruction.result.filter(|_| is_plain && instruction.op == Op::Variable)?;
            let (name, ty) =
                (source.name(id)?, type_text(source, source.pointee(instruction.ty())?)?);
            let ty = out.context.parse_metadata(&format!("!nodes = !{{!0}}\n!0 = {ty}")).ok()?[0];
            // Clang keeps a parameter in a variable with this suffix.
            let name = name.trim_end_matches(".addr");
            Some((id, self.shown(self.info.builder.variable(self.scope.metadata, name, ty))))
        };
        if let (named, Some(watched)) = (named(), &mut self.watched) {
            named.into_iter().for_each(|(id, shown)| watched.add(body, id, shown));
            watched.follow(body, instruction, line);
        }
        self.mark(out);
    }

    /// The scope that a `DebugScope` enters, unless it belongs to another function. Optimisers leave
    /// such scopes behind, and LLVM refuses them.
    fn entered(&self, of: DebugInstruction) -> Option<Scope<'c>> {
        let (node, metadata) = self.info.get(of.id(0).ok()?, LOCAL_SCOPES)?;
        let site = of.id(1).ok().and_then(|site| self.info.get(site, &[NodeKind::CallSite]));
        let home = site.map_or(node.home, |(site, _)| site.home);
        let inlined_at = site.map(|(_, site)| site);
        (home == Some(self.subprogram.node.id)).then_some(Scope { node, metadata, inlined_at })
    }

    fn location(&self, context: &'c Context) -> Metadata<'c> {
        let Scope { node, mut metadata, inlined_at } = self.scope;
        let Some(Position { file, line, column }) = self.position else {
            return context.location((0, 0), metadata, inlined_at);
        };
        if let Some((file, file_metadata)) = self.info.get(file, &[NodeKind::File])
            && Some(file.id) != node.file
        {
            metadata = self.info.builder.scope_in_file(metadata, file_metadata);
        }
        context.location((line, column), metadata, inlined_at)
    }

    /// Gives the instructions that are new their location, and the waiting records their place.
    fn mark(&mut self, out: &Output<'c>) {
        for instruction in out.builder.block().instructions_after(self.last) {
            self.last = Some(instruction);
            // LLVM wants a location on a call that it might inline, if only line 0.
            let wants_one = self.position.is_some() || instruction.opcode() == Some(Opcode::Call);
            if wants_one && (self.watched.is_none() || instruction.location().is_none()) {
                out.context.attach(instruction, "dbg", self.location(out.context));
            }
            if !instruction.is_phi() {
                for record in self.records.drain(..) {
                    self.info.builder.insert(&record, instruction);
                }
            }
        }
    }

    /// What a `DebugDeclare` or a `DebugValue` of a whole variable says, if LLVM would accept that.
    fn variable_record(
        &mut self,
        body: &mut Body<'_, 'c>,
        of: DebugInstruction,
    ) -> Option<VariableRecord<'c>> {
        let is_address = of.op == DebugOp::DebugDeclare;
        if !(is_address || of.op == DebugOp::DebugValue) || of.count() != 3 {
            return None;
        }
        let value = self.value_without_code(body, of.id(1).ok()?)?;
        let (variable, described) = self.info.get(of.id(0).ok()?, &[NodeKind::LocalVariable])?;
        let (part, expression) = self.info.get(of.id(2).ok()?, &[NodeKind::Expression])?;
        let fits = self.scope.node.home == variable.home
            && (value.ty().is_pointer() || !is_address)
            && (variable.bits == 0 || part.bits <= variable.bits);
        if !fits || !self.claim_parameter(variable) {
            return None;
        }
        let location = self.location(body.out.context);
        Some(VariableRecord { variable: described, value, is_address, expression, location })
    }

    /// LLVM allows each of the function's own parameters one variable. This is false if `variable`
    /// would be a second.
    fn claim_parameter(&mut self, variable: MetadataNode) -> bool {
        let is_own_parameter = variable.argument != 0 && self.scope.inlined_at.is_none();
        !is_own_parameter
            || *self.arguments.entry(variable.argument).or_insert(variable.id) == variable.id
    }

    /// A value that takes no code to make, since debug information must not change the code.
    fn value_without_code(&self, body: &mut Body<'_, 'c>, id: Id) -> Option<Value<'c>> {
        let source = body.source;
        let is_local =
            matches!(source.definition(id), Definition::Parameter | Definition::Local(_));
        if is_local && !source.function(self.function).words.contains(&source.defining(id)?.offset)
        {
            return None;
        }
        match source.constant(id) {
            Some(constant) if constant.value.is_plain() => body.value(id).ok(),
            _ => body.values.get(id).filter(|value| !value.ty().is_void()),
        }
    }
}
