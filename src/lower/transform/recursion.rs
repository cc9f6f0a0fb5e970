//! Turns recursion into a loop over the work-item's [stack](super::stack).
//!
//! The bodies of some functions that call each other move into one function, the *machine*. A call among
//! them pushes the values that are live across it and its own number, and jumps. A return pops that number,
//! and goes on after that call.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::demote_to_memory;
use super::normalize;
use super::stack::{STEP, Stack};
use crate::Result;
use crate::llvm::{AttributePlace, Block, Builder, Linkage, Opcode, Type, Value};
use crate::lower::analysis::{Graph, calls, live_values};

/// The number of the call that entered the machine.
const FROM_OUTSIDE: i32 = 0;

/// One of the functions, as a part of the machine.
struct MergedFunction<'c> {
    function: Value<'c>,
    /// Reads the arguments, and goes on to the body.
    start: Block<'c>,
    /// Pops the number of the call to return to.
    end: Block<'c>,
    /// The cells through which a call passes its arguments, and gets its result.
    arguments: Vec<Value<'c>>,
    result: Option<Value<'c>>,
}

/// A call within the machine, which ends its block.
struct RecursiveCall<'c> {
    call: Value<'c>,
    /// The cells of the values that are live across it.
    saved: Vec<Value<'c>>,
}

struct StateMachine<'a, 'c, 'm> {
    stack: &'a Stack<'a, 'c, 'm>,
    builder: Builder<'c>,
    function: Value<'c>,
    entry: Block<'c>,
    /// The parameters that every call within the machine passes on as they are, which need no saving.
    invariant: FxHashSet<Value<'c>>,
}

/// The functions have no variables of their own left.
pub(super) fn make_loops<'c>(stack: &Stack<'_, 'c, '_>, sets: &[Vec<Value<'c>>]) -> Result<()> {
    if sets.is_empty() {
        return Ok(());
    }
    normalize(stack.job, "no-op-function")?;
    sets.iter().for_each(|set| StateMachine::declare(stack, set).build(set));
    stack.job.run_passes("function(sroa,simplifycfg)")
}

/// The types that a function returns: one or none.
fn results<'c>(function: Value<'c>) -> Option<Type<'c>> {
    Some(function.value_type().result()).filter(|it| !it.is_void())
}

fn invariant_parameters<'c>(set: &[Value<'c>]) -> FxHashSet<Value<'c>> {
    let &[function] = set else { return FxHashSet::default() };
    let inner: Vec<_> = calls(function).filter(|it| it.1 == function).map(|it| it.0).collect();
    let is_passed_on =
        |&(index, it): &(u32, Value<'c>)| inner.iter().all(|call| call.operand(index) == it);
    (0..).zip(function.parameters()).filter(is_passed_on).map(|it| it.1).collect()
}

impl<'a, 'c, 'm> StateMachine<'a, 'c, 'm> {
    /// It takes the index of the member to run and the parameters of all, and returns the results of all.
    fn declare(stack: &'a Stack<'a, 'c, 'm>, set: &[Value<'c>]) -> Self {
        let (job, context) = (stack.job, stack.job.context);
        let parameters = set.iter().flat_map(|it| it.value_type().parameters());
        let parameters: Vec<_> = [context.int(32)].into_iter().chain(parameters).collect();
        let result =
            context.structure(&set.iter().copied().filter_map(results).collect::<Vec<_>>(), false);
        let function =
            job.module.add_function("spirl.recursion", result.function(&parameters, false));
        function.set_linkage(Linkage::Internal);
        function.add_attribute(AttributePlace::Function, context.attribute("convergent", 0));
        let (builder, entry) = (job.builder(), context.append_block(function, ""));
        Self { stack, builder, function, entry, invariant: invariant_parameters(set) }
    }

    fn build(&self, set: &[Value<'c>]) {
        let sites: Vec<_> =
            set.iter().flat_map(|&function| self.prepare_calls(function, set)).collect();
        let members: Vec<_> = set.iter().map(|&function| self.take_in(function)).collect();
        let mut resumptions = FxHashMap::<_, Vec<_>>::default();
        for (number, site) in (FROM_OUTSIDE + 1..).zip(&sites) {
            let member = members.iter().find(|it| it.function == site.call.callee());
            let member = member.expect("the call stays within the set");
            let resumption =
                (self.builder.context.i32(number), self.replace_call(site, number, member));
            resumptions.entry(member.function).or_default().push(resumption);
        }
        let exit = self.enter_and_leave(&members);
        for (index, member) in members.iter().enumerate() {
            self.builder.at_end(member.end);
            self.builder.switch(self.last_number(), exit, &resumptions[&member.function]);
            self.call_from_outside(&members, index);
        }
    }

    fn cell(&self, ty: Type<'c>) -> Value<'c> {
        let builder = self.stack.job.builder();
        builder.at_end(self.entry);
        builder.alloca(ty)
    }

    /// Ends a block at each call within the set, and has all that is live there pass through cells.
    fn prepare_calls(&self, function: Value<'c>, set: &[Value<'c>]) -> Vec<RecursiveCall<'c>> {
        let builder = &self.builder;
        // Liveness is of instructions, so each parameter gets one.
        for parameter in function.parameters().filter(|it| !self.invariant.contains(it)) {
            builder.at_start(function);
            let copy = builder.freeze(parameter);
            parameter.replace_uses(copy);
            copy.set_operand(0, parameter);
        }
        let inner: Vec<_> =
            calls(function).filter(|it| set.contains(&it.1)).map(|it| it.0).collect();
        for &call in &inner {
            let rest = call.block();
            builder.split_before(call.next().expect("a block ends in a terminator"));
            builder.jump(rest);
        }
        let graph = Graph::new(function);
        let live = live_values(&graph, |_| true);
        let (mut cells, mut crossing) = (FxHashMap::default(), Vec::new());
        let mut sites = Vec::new();
        for call in inner {
            let after = graph.id(call.block()).map(|id| graph[id].successors[0]);
            let values = after.into_iter().flat_map(|id| &live[id]).filter(|&&it| it != call);
            let cell = |&value: &Value<'c>| {
                *cells.entry(value).or_insert_with(|| {
                    crossing.push(value);
                    self.cell(value.ty())
                })
            };
            sites.push(RecursiveCall { call, saved: values.map(cell).collect() });
        }
        crossing.into_iter().for_each(|value| demote_to_memory(builder, value, cells[&value]));
        sites
    }

    /// Moves a function's body into the machine.
    fn take_in(&self, function: Value<'c>) -> MergedFunction<'c> {
        let (builder, context) = (&self.builder, self.builder.context);
        let [start, end] = [(); 2].map(|()| context.append_block(self.function, ""));
        let arguments: Vec<_> = function.parameters().map(|it| self.cell(it.ty())).collect();
        let result = results(function).map(|ty| self.cell(ty));
        builder.at_end(start);
        for ((parameter, &cell), index) in function.parameters().zip(&arguments).zip(1..) {
            parameter.replace_uses(if self.invariant.contains(&parameter) {
                self.function.parameter(index)
            } else {
                builder.load(parameter.ty(), cell)
            });
        }
        builder.jump(function.entry_block());
        let returns = function.instructions().filter(|it| it.opcode() == Some(Opcode::Return));
        for exit in returns.collect::<Vec<_>>() {
            builder.before(exit);
            if let Some(cell) = result {
                builder.store(exit.operand(0), cell);
            }
            builder.jump(end);
            exit.erase();
        }
        self.function.take_body(function);
        MergedFunction { function, start, end, arguments, result }
    }

    /// The type of a frame, which ends in the number of its call, and the offset of each cell's value in it.
    fn frame(&self, saved: &[Value<'c>]) -> (Type<'c>, Vec<u64>) {
        let (layout, mut end) = (self.stack.job.module.layout(), 0u64);
        let mut place = |cell: &Value<'c>| {
            let offset = end.next_multiple_of(Self::alignment(*cell).into());
            end = offset + layout.size(cell.allocated_type());
            offset
        };
        let offsets = saved.iter().map(&mut place).collect();
        (self.builder.context.int(8).array((end + 4).next_multiple_of(STEP)), offsets)
    }

    fn alignment(cell: Value<'c>) -> u32 {
        cell.alignment().min(STEP as u32)
    }

    fn field(&self, frame: Value<'c>, offset: u64) -> Value<'c> {
        self.builder.offset(frame, self.builder.context.i64(offset.cast_signed()))
    }

    fn push(&self, saved: &[Value<'c>], number: i32, cause: Option<Value<'c>>) {
        let (builder, (ty, offsets)) = (&self.builder, self.frame(saved));
        let frame = self.stack.allocate(builder, (ty, STEP), builder.context.i32(1), cause);
        for (&cell, offset) in saved.iter().zip(offsets) {
            let value = builder.load(cell.allocated_type(), cell);
            builder.store_aligned(value, self.field(frame, offset), Self::alignment(cell));
        }
        builder.store(builder.context.i32(number), self.field(frame, ty.member_count() - 4));
    }

    fn pop(&self, saved: &[Value<'c>]) {
        let (builder, (ty, offsets)) = (&self.builder, self.frame(saved));
        let top =
            builder.sub(self.stack.top(builder), builder.context.i32(ty.member_count() as i32));
        let frame = self.stack.address(builder, top);
        for (&cell, offset) in saved.iter().zip(offsets) {
            let (ty, alignment) = (cell.allocated_type(), Self::alignment(cell));
            builder.store(builder.load_aligned(ty, self.field(frame, offset), alignment), cell);
        }
        self.stack.set_top(builder, top);
    }

    /// That of the call whose frame is on top.
    fn last_number(&self) -> Value<'c> {
        let (builder, context) = (&self.builder, self.builder.context);
        let offset = builder.sub(self.stack.top(builder), context.i32(4));
        builder.load(context.int(32), self.stack.address(builder, offset))
    }

    /// Gives the block to return to.
    fn replace_call(
        &self,
        &RecursiveCall { call, ref saved }: &RecursiveCall<'c>,
        number: i32,
        callee: &MergedFunction<'c>,
    ) -> Block<'c> {
        let (builder, resumption) = (&self.builder, call.block());
        builder.split_before(call);
        self.push(saved, number, Some(call));
        call.arguments().zip(&callee.arguments).for_each(|(it, &cell)| _ = builder.store(it, cell));
        builder.jump(callee.start);

        builder.before(call);
        self.pop(saved);
        match callee.result {
            Some(cell) => call.replace_by(builder.load(call.ty(), cell)),
            None => call.erase(),
        }
        resumption
    }

    /// Ends the first block, and gives the last.
    fn enter_and_leave(&self, members: &[MergedFunction<'c>]) -> Block<'c> {
        let (builder, context) = (&self.builder, self.builder.context);
        builder.at_end(self.entry);
        let cells = members.iter().flat_map(|it| &it.arguments);
        self.function
            .parameters()
            .skip(1)
            .zip(cells)
            .for_each(|(it, &cell)| _ = builder.store(it, cell));
        let results: Vec<_> = members.iter().filter_map(|it| it.result).collect();
        self.push(&[], FROM_OUTSIDE, None);
        let cases: Vec<_> =
            (0..).zip(members).map(|(index, it)| (context.i32(index), it.start)).collect();
        builder.switch(self.function.parameter(0), members[0].start, &cases[1..]);

        let exit = builder.new_block("");
        builder.at_end(exit);
        self.pop(&[]);
        let values = results.iter().map(|&cell| builder.load(cell.allocated_type(), cell));
        builder.ret(Some(builder.compose(self.function.value_type().result(), values)));
        exit
    }

    /// Gives a member the body that its other callers get.
    fn call_from_outside(&self, members: &[MergedFunction<'c>], index: usize) {
        let (builder, context, function) =
            (&self.builder, self.builder.context, members[index].function);
        builder.at_end(context.append_block(function, ""));
        let mut arguments = vec![context.i32(index as i32)];
        for member in members {
            let own_or_zero =
                |it: Value<'c>| if member.function == function { it } else { it.ty().zero() };
            arguments.extend(member.function.parameters().map(own_or_zero));
        }
        let all = builder.call(self.function, &arguments);
        let place = members[..index].iter().filter(|it| it.result.is_some()).count();
        builder.ret(members[index].result.map(|_| builder.extract(all, place as u32)));
    }
}
