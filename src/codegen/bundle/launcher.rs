//! The typed functions around a work-group function, which do what the JIT's runtime would.

use std::mem::offset_of;

use super::grid::{BOUNDS, LaunchValues, RangeForm, divide_up};
use super::header::{self, Declaration};
use super::typed::{CParameter, aligned, start, with_memory};
use crate::abi::{
    Interface, Launch, MAX_GROUP_ITEMS, ParameterKind, SCRATCH_ALIGNMENT, Scalar, Signature,
};
use crate::llvm::{Builder, IntPredicate, Module, Value};
use crate::lower::VARIABLES_SYMBOL;
use crate::{Error, Result};

pub(super) const SUFFIXES: &[&str] = &["_groups", "_count"];
const BAD_RANGE: i32 = 2;
/// The work-items along x in a group whose size nobody gave.
const DEFAULT_GROUP: u64 = 64;

pub(super) struct Launcher {
    symbol: String,
    pub signature: Signature,
    interface: Interface,
    /// The group size that a range must have, if it names one.
    required: Option<[u64; 3]>,
    is_shader: bool,
}

impl Launcher {
    pub fn new(
        symbol: String,
        signature: Signature,
        interface: Interface,
        required: Option<[u64; 3]>,
        is_shader: bool,
    ) -> Result<Self> {
        use ParameterKind::{Buffer, Local, Value};
        match signature.parameters.iter().find(|it| !matches!(it.kind, Buffer | Local | Value)) {
            Some(other) => {
                Err(Error::unsupported(format_args!("compiling ahead of time with {other}")))
            }
            None => Ok(Self { symbol, signature, interface, required, is_shader }),
        }
    }

    /// What C passes for each of the kernel's parameters: a shader's buffer comes with its size, local
    /// memory is a size, and a vector, a struct or an integer of a width that C lacks is passed by address.
    pub fn parameters<'c>(&self, module: &Module<'c>) -> Vec<Vec<CParameter<'c>>> {
        let (context, pointer) = (module.context, module.context.pointer(0));
        let of = |it: &crate::abi::Parameter| {
            let bytes = || CParameter::count(module, format!("{}_bytes", it.name));
            let typed = |ty, c_type: String| CParameter::new(ty, c_type, it.name.clone());
            let is_plain =
                |scalar: &Scalar| it.components == Some(1) && header::has_c_type(*scalar);
            match (it.kind, it.element.filter(is_plain)) {
                (ParameterKind::Local, _) => vec![bytes()],
                (ParameterKind::Value, Some(scalar @ Scalar::Float(32 | 64))) => {
                    vec![typed(context.float(scalar.bits()), header::number(scalar))]
                }
                (ParameterKind::Value, Some(scalar)) => {
                    vec![typed(context.int(scalar.bits()), header::number(scalar))]
                }
                (ParameterKind::Value, None) => {
                    vec![typed(pointer, format!("const {}", header::pointer(it.element)))]
                }
                _ if self.is_shader => vec![typed(pointer, header::pointer(it.element)), bytes()],
                _ => vec![typed(pointer, header::pointer(it.element))],
            }
        };
        self.signature.parameters.iter().map(of).collect()
    }

    /// Defines `NAME_count`, `NAME_groups` and `NAME`.
    pub fn define<'c>(
        &self,
        module: &Module<'c>,
        name: &str,
        range: RangeForm,
    ) -> [Declaration; 3] {
        let (context, builder) = (module.context, &Builder::new(module.context));
        let head = match range {
            RangeForm::Record => {
                vec![CParameter::new(context.pointer(0), "const spirl_range *", "range")]
            }
            RangeForm::Bounds => BOUNDS.map(|name| CParameter::count(module, name)).to_vec(),
        };
        let grid = |values: &[Value<'c>]| match range {
            RangeForm::Record => self.settle(builder, LaunchValues::read(builder, values[0])),
            RangeForm::Bounds => {
                self.settle(builder, LaunchValues::between(builder, &values[..BOUNDS.len()]))
            }
        };
        let (shares, own) = (
            ["first_group", "end_group"].map(|it| CParameter::count(module, it)),
            self.parameters(module).concat(),
        );

        let (values, count) = start(builder, module, &format!("{name}_count"), 64, &head);
        let settled = grid(&values);
        let total = settled.groups(builder).0;
        builder.ret(Some(builder.select(settled.is_valid, total, context.i64(0))));

        let all = [&head, &shares[..], &own].concat();
        let (values, some) = start(builder, module, &format!("{name}_groups"), 32, &all);
        let (share, arguments) = values[head.len()..].split_at(2);
        let status = self.launch(builder, module, &grid(&values), [share[0], share[1]], arguments);
        builder.ret(Some(status));

        let callee = builder.block().function();
        let (mut values, whole) = start(builder, module, name, 32, &[&head[..], &own].concat());
        values.splice(head.len()..head.len(), [context.i64(0), context.i64(-1)]);
        builder.ret(Some(builder.call(callee, &values)));
        [whole, count, some]
    }

    /// Decides the group size, and whether the range can run.
    pub fn settle<'c>(&self, builder: &Builder<'c>, grid: LaunchValues<'c>) -> LaunchValues<'c> {
        let number = |value: u64| builder.context.i64(value as i64);
        let mut checks = vec![grid.is_valid];
        let group_size = [0, 1, 2].map(|axis| {
            let (given, size) = (grid.group_size[axis], grid.size[axis]);
            let is_open = builder.icmp(IntPredicate::EQ, given, number(0));
            if let Some(required) = self.required {
                let agrees = builder.icmp(IntPredicate::EQ, given, number(required[axis]));
                checks.push(builder.or(is_open, agrees));
            }
            checks.push(builder.icmp(IntPredicate::ULE, given, number(MAX_GROUP_ITEMS)));
            checks.push(builder.icmp(IntPredicate::ULE, size, builder.not(grid.offset[axis])));
            if let Some(required) = self.required
                && self.is_shader
            {
                // A shader runs whole groups only.
                let remainder = builder.urem(size, number(required[axis]));
                checks.push(builder.icmp(IntPredicate::EQ, remainder, number(0)));
            }
            let open = number(if axis == 0 { DEFAULT_GROUP } else { 1 });
            match self.interface.group_size {
                Some(fixed) => number(fixed[axis]),
                None => builder.select(is_open, open, given),
            }
        });
        let items = builder.mul(builder.mul(group_size[0], group_size[1]), group_size[2]);
        checks.push(builder.icmp(IntPredicate::ULE, items, number(MAX_GROUP_ITEMS)));
        let grid = LaunchValues { group_size, ..grid };
        let is_valid =
            checks.into_iter().fold(grid.groups(builder).1, |all, it| builder.and(all, it));
        LaunchValues { is_valid, ..grid }
    }

    /// Runs some groups of a settled grid, and gives the status.
    pub fn launch<'c>(
        &self,
        builder: &Builder<'c>,
        module: &Module<'c>,
        grid: &LaunchValues<'c>,
        [first, end]: [Value<'c>; 2],
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let context = module.context;
        let [block, record] = [self.signature.bytes, size_of::<Launch>() as u64].map(|bytes| {
            let memory = builder.alloca(context.int(8).array(bytes));
            memory.set_alignment(SCRATCH_ALIGNMENT as u32);
            memory
        });
        let run = || {
            describe(builder, module, record, grid);
            let bytes =
                self.pack(builder, module, block, arguments, self.scratch_bytes(builder, grid));
            let callee = module.function(&self.symbol).expect("it is linked");
            let end = builder.apply("llvm.umin", &[end, grid.groups(builder).0]);
            vec![with_memory(builder, bytes, |scratch| {
                builder.call(callee, &[block, record, scratch, first, end])
            })]
        };
        builder.either(grid.is_valid, run, || vec![context.i32(BAD_RANGE)])[0]
    }

    /// [`Interface::scratch_bytes`], as code.
    fn scratch_bytes<'c>(&self, builder: &Builder<'c>, grid: &LaunchValues<'c>) -> Value<'c> {
        let (number, [x, y, z]) = (|value: u64| builder.context.i64(value as i64), grid.group_size);
        let Interface { fixed_scratch, scratch_per_sub_group, sub_group_size, .. } = self.interface;
        if scratch_per_sub_group == 0 {
            return number(fixed_scratch);
        }
        let sub_groups =
            builder.mul(builder.mul(divide_up(builder, x, number(sub_group_size.into())), y), z);
        builder.add(number(fixed_scratch), builder.mul(sub_groups, number(scratch_per_sub_group)))
    }

    /// Fills the argument block, and gives the size of the scratch memory with the local arguments.
    fn pack<'c>(
        &self,
        builder: &Builder<'c>,
        module: &Module<'c>,
        block: Value<'c>,
        arguments: &[Value<'c>],
        mut scratch: Value<'c>,
    ) -> Value<'c> {
        let (context, mut rest) = (module.context, arguments);
        for (parameter, typed) in self.signature.parameters.iter().zip(self.parameters(module)) {
            let given;
            (given, rest) = rest.split_at(typed.len());
            let at =
                |extra: u64| builder.offset(block, context.i64((parameter.offset + extra) as i64));
            let words = match parameter.kind {
                ParameterKind::Value if given[0].ty().is_pointer() => {
                    // A vector of three has no fourth component in the caller's memory.
                    let packed = parameter
                        .components
                        .zip(parameter.element)
                        .map(|(count, it)| u64::from(count * it.bits()).div_ceil(8));
                    builder.copy(
                        at(0),
                        given[0],
                        context.i64(packed.unwrap_or(parameter.bytes) as i64),
                        1,
                    );
                    continue;
                }
                ParameterKind::Local => {
                    let (start, most) = (aligned(builder, scratch), context.i64(1 << 48));
                    scratch = builder.add(start, builder.apply("llvm.umin", &[given[0], most]));
                    vec![start, given[0]]
                }
                _ => given.to_vec(),
            };
            for (extra, word) in (0..).step_by(8).zip(words) {
                builder.store(word, at(extra));
            }
        }
        scratch
    }
}

/// Fills a [`Launch`], but for what only `printf` and checked code read.
fn describe<'c>(
    builder: &Builder<'c>,
    module: &Module<'c>,
    record: Value<'c>,
    grid: &LaunchValues<'c>,
) {
    let context = module.context;
    let variables = module
        .global(VARIABLES_SYMBOL)
        .filter(|it| !it.is_declaration())
        .unwrap_or(context.pointer(0).zero());
    let fields: [(usize, &[Value<'c>]); 7] = [
        (offset_of!(Launch, size), &[context.i32(size_of::<Launch>() as i32)]),
        (offset_of!(Launch, dimensions), &[grid.dimensions]),
        (offset_of!(Launch, global_offset), &grid.offset),
        (offset_of!(Launch, global_size), &grid.size),
        (offset_of!(Launch, group_size), &grid.group_size),
        (offset_of!(Launch, group_count), &grid.group_counts(builder)),
        (offset_of!(Launch, variables), &[variables]),
    ];
    for (start, values) in fields {
        for (offset, &value) in (start as i64..).step_by(8).zip(values) {
            builder.store(value, builder.offset(record, context.i64(offset)));
        }
    }
}
