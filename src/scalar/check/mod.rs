//! Checked execution, as a rewrite of the scalar code.
//!
//! LLVM's passes delete or reshape whatever is undefined, so [`Checker::mark`] comes before the first
//! of them: it puts an opaque *mark* before every access, and takes back the module's promises
//! about overflow. Once everything is inlined, [`Checker::enforce`] finds the object of
//! each marked pointer and turns the mark into [`Primitive::Require`]s. Those are no branches, so they
//! leave the flow of control as uniform as it was, and the code is vectorised as usual.
//!
//! `report` adds what finding races and comparing modules need to know, and `disturb` what tells rounding from
//! a real difference.

mod bounds;
mod distrust;
mod disturb;
mod mark;
mod report;
mod robust;

use std::iter::successors;
use std::mem::offset_of;

use rustc_hash::{FxHashMap, FxHashSet};

use self::bounds::{Bounds, Starts};
use self::report::SharedObjects;
pub(crate) use self::robust::guard_buffers;
use crate::abi::{Checks, Event, Launch, Offence, Parameter};
use crate::llvm::{Builder, Context, IntPredicate, Module, Opcode, Type, Value};
use crate::model::Id;
use crate::primitive::{Axis, Input, Item, Passing, Primitive, Primitives};
use crate::translate::{self, Origin};
use crate::{Error, Limits, Result};

/// A variable whose address is stored in another can be promoted only after that one, so promotion takes
/// rounds.
const PROMOTION_ROUNDS: usize = 6;

/// The kernel that is being checked.
pub(crate) struct Subject<'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub primitives: &'m Primitives<'c, 'm>,
    pub limits: &'m Limits,
    pub parameters: &'m [Parameter],
    pub passing: &'m [Passing],
    /// The type of a global id.
    pub id_type: Type<'c>,
}

impl<'c> Subject<'c, '_> {
    /// One of the launch record's numbers.
    fn launch_field(&self, builder: &Builder<'c>, offset: usize) -> Value<'c> {
        let launch = Primitive::Input(Input::Launch);
        let launch = self.primitives.call(builder, launch, self.context.pointer(0), &[]);
        builder.load(self.context.int(32), builder.offset(launch, self.context.i64(offset as i64)))
    }

    fn run_passes(&self, pipeline: &str) -> Result<()> {
        self.module.run_passes_for_any_target(pipeline).map_err(Error::internal)
    }
}

pub(crate) struct Checker<'c> {
    checks: Checks,
    /// The module's own functions, as opposed to the library's.
    functions: Vec<Value<'c>>,
    ids: FxHashMap<Value<'c>, Id>,
}

impl<'c> Checker<'c> {
    /// To be called before any built-in is defined.
    pub fn new(native: &translate::Native<'c>, checks: Checks) -> Self {
        let functions = native.module.functions().filter(|it| !it.is_declaration()).collect();
        let ids = native.variables.iter().map(|it| (it.global, it.id)).collect();
        Self { checks, functions, ids }
    }

    /// Treats the work-item's copy of a private global as one of its variables.
    pub fn adopt(&self, context: &'c Context, global: Value<'c>, copy: Value<'c>) {
        if let Some(&id) = self.ids.get(&global) {
            Origin { offset: 0, result: id.0 }.attach(context, copy);
        }
    }

    /// Moves into registers the variables whose every access is seen to be inside them.
    pub fn promote(subject: &Subject<'c, '_>, functions: &[Value<'c>]) -> Result<()> {
        let is_needless = |&it: &Value<'c>| {
            matches!(subject.primitives.of(it), Some(Primitive::Access(_)))
                && mark::is_inside_variable(subject, [0, 1, 2].map(|at| it.operand(at)))
        };
        let mut changed = functions.to_vec();
        for _ in 0..PROMOTION_ROUNDS {
            changed.retain(|function| {
                let needless: Vec<_> = function.instructions().filter(is_needless).collect();
                needless.iter().for_each(|mark| mark.erase());
                !needless.is_empty()
            });
            if changed.is_empty() {
                break;
            }
            let passes = "function(sroa,instsimplify)";
            subject.module.only_for(&changed, || subject.run_passes(passes))?;
        }
        Ok(())
    }

    /// Replaces the marks by checks, which may name inputs by their stand-ins.
    pub fn enforce(
        &self,
        subject: &Subject<'c, '_>,
        item: &Item<'c>,
        places: &[(Value<'c>, Option<Input>)],
    ) -> Result<()> {
        Self::promote(subject, &[item.function])?;
        // Unreachable code may hold `%p = getelementptr %p, 1`, which following a pointer would never get
        // out of.
        subject.run_passes(&format!("function({})", crate::llvm::DROP_UNREACHABLE))?;
        let builder = Builder::new(subject.context);
        let start = item.function.instructions().find(|it| it.opcode() != Some(Opcode::Alloca));
        builder.before(start.expect("a block ends in a terminator"));
        let id = |axis| Primitive::Input(Input::GlobalId(axis));
        let item_id =
            Axis::ALL.map(|axis| subject.primitives.call(&builder, id(axis), subject.id_type, &[]));

        let blocks = builder.block().reverse_post_order(|_| true);
        let objects = Starts::new(subject, &builder, item, places, &self.ids);
        let steps = builder.alloca(subject.context.int(32));
        let budget = match self.checks.is_comparable() {
            true => subject.launch_field(&builder, offset_of!(Launch, steps)),
            false => subject.context.i32(self.checks.steps as i32),
        };
        builder.store(budget, steps);
        let bounds = Bounds::new(subject, objects, &blocks);
        let limit = subject.limits.inlined_instructions;
        Limits::check("the number of instructions that checks take", bounds.search_cost(), limit)?;
        let shared =
            self.checks.finds_races.then(|| SharedObjects::new(subject, places, &self.ids));
        let mut enforcer =
            Enforcer { subject, builder, item_id, site: subject.context.i32(0), shared };

        // A built-in's code has no site marks, so its faults are blamed on the last site before it.
        let (mut sites, mut passed) = (FxHashMap::default(), FxHashSet::default());
        for block in blocks {
            passed.insert(block);
            enforcer.site = sites.get(&block).copied().unwrap_or(enforcer.site);
            for instruction in successors(block.instructions().next(), |it| it.next()) {
                enforcer.builder.before(instruction);
                enforcer.visit(instruction, &bounds);
            }
            let targets: Vec<_> =
                block.terminator().into_iter().flat_map(Value::successors).collect();
            if targets.iter().any(|target| passed.contains(target)) {
                enforcer.step(steps, budget);
            }
            sites.extend(targets.into_iter().map(|target| (target, enforcer.site)));
        }
        if let Some(shared) = enforcer.shared {
            shared.drop_reads_of_constants();
        }
        let is_mark = |&it: &Value<'c>| {
            matches!(
                subject.primitives.of(it),
                Some(Primitive::Site | Primitive::Access(_) | Primitive::BytesLeft)
            )
        };
        let marks: Vec<_> = item.function.instructions().filter(is_mark).collect();
        marks.into_iter().for_each(Value::erase);
        Ok(())
    }
}

/// Whether an instruction is a check that is known to pass.
pub(crate) fn always_passes<'c>(primitives: &Primitives<'c, '_>, instruction: Value<'c>) -> bool {
    matches!(primitives.of(instruction), Some(Primitive::Require(_)))
        && instruction.operand(0).as_unsigned() == Some(1)
}

struct Enforcer<'a, 'c, 'm> {
    subject: &'a Subject<'c, 'm>,
    builder: Builder<'c>,
    item_id: [Value<'c>; 3],
    site: Value<'c>,
    /// Present if races are to be found.
    shared: Option<SharedObjects<'c>>,
}

impl<'c> Enforcer<'_, 'c, '_> {
    fn visit(&mut self, instruction: Value<'c>, bounds: &Bounds<'_, 'c, '_>) {
        match self.subject.primitives.of(instruction) {
            Some(Primitive::Site) => self.site = instruction.operand(0),
            Some(Primitive::Access(offence)) => self.access(instruction, offence, bounds),
            Some(Primitive::BytesLeft) => {
                let place = bounds.of(&self.builder, instruction.operand(0));
                let room = self.builder.apply("llvm.usub.sat", &[place.size, place.offset]);
                instruction.replace_uses(room);
            }
            Some(Primitive::Barrier) => {
                self.call(Primitive::Arrive, None, &[]);
                self.report_barrier(instruction, Event::Barrier);
            }
            Some(Primitive::Lockstep) => self.report_barrier(instruction, Event::SubGroupBarrier),
            _ if instruction.opcode() == Some(Opcode::Unreachable) => {
                self.require(Offence::Unreachable, self.subject.context.bool(false), &[]);
            }
            _ => {}
        }
    }

    /// The operands after the condition are the fields of a [`crate::abi::Fault`], from its site on.
    fn call(&self, primitive: Primitive, condition: Option<Value<'c>>, details: &[Value<'c>]) {
        let operands = [condition.as_slice(), &[self.site], &self.item_id, details].concat();
        self.subject.primitives.call(
            &self.builder,
            primitive,
            self.subject.context.void(),
            &operands,
        );
    }

    fn require(&self, offence: Offence, condition: Value<'c>, details: &[Value<'c>]) {
        if condition.as_unsigned() != Some(1) {
            self.call(Primitive::Require(offence), Some(condition), details);
        }
    }

    fn access(&mut self, mark: Value<'c>, offence: Offence, bounds: &Bounds<'_, 'c, '_>) {
        let (builder, wide) = (&self.builder, self.subject.context.int(64));
        let [pointer, bytes, alignment] = [0, 1, 2].map(|at| mark.operand(at));
        let place = bounds.of(builder, pointer);
        let room = if offence == Offence::Write { place.writable } else { place.size };
        let one = wide.const_int(1);
        let end = builder.apply("llvm.usub.sat", &[builder.add(room, one), bytes]);
        let is_inside = builder.icmp(IntPredicate::ULT, place.offset, end);
        let is_empty = builder.icmp(IntPredicate::EQ, bytes, wide.zero());
        let details = |amount| [amount, place.object, place.offset, place.size];
        self.require(offence, builder.or(is_inside, is_empty), &details(bytes));

        if alignment != one {
            let low = builder.sub(alignment, one);
            let excess = builder.and(builder.add(place.start, place.offset), low);
            let is_aligned = builder.icmp(IntPredicate::EQ, excess, wide.zero());
            self.require(Offence::Misaligned, is_aligned, &details(alignment));
        }
        self.report_access(mark, offence, place);
    }

    /// Takes one from the budget, before a branch that can go back.
    fn step(&self, counter: Value<'c>, budget: Value<'c>) {
        let (builder, int) = (&self.builder, self.subject.context.int(32));
        let left = builder.load(int, counter);
        let has_any = builder.icmp(IntPredicate::NE, left, int.zero());
        self.require(Offence::Steps, has_any, &[budget]);
        builder.store(builder.sub(left, int.const_int(1)), counter);
    }
}
