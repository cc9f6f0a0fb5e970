//! The kernels that a pipeline becomes.
//!
//! [`MAIN`] takes, in order: for a reduction, the range `x1, x2, y1, y2, z1, z2`; the extents of x, y
//! and z; each operand that is no constant, an array as its base and the bytes between its rows and
//! between its planes; and last the results, as such an array or as a reduction's partial values.
//!
//! A map has a work-item for each item. A reduction has [`STRANDS`] by some number of *chunks*: the
//! range is cut into segments of a row, each chunk takes a share of those, and its strands take their
//! items in turn. So the order of all additions follows from the range alone, on any CPU and with any
//! number of threads. [`FOLD`] then combines the partial values, in order.

use spirv::{BuiltIn, Capability, Op, Word};

use super::bind::{Bound, Reduction, Stage};
use super::code::{Code, Kind, word};
use super::{Element, Feed};
use crate::link::Appender;
use crate::model::{Id, Module, TypeId};

pub(crate) const MAIN: &str = "spirl.main";
/// Takes the partial values, their number, the result, and room for two accumulators. There it leaves
/// the initial value, and that value combined with itself.
pub(crate) const FOLD: &str = "spirl.fold";
pub(crate) const STRANDS: u64 = 32;
const SEGMENT: u64 = 1 << 14;
const MOST_CHUNKS: u64 = 128;

/// The chunks for a range of this size.
pub(crate) fn chunks([x, y, z]: [u64; 3]) -> u64 {
    let segments = x.div_ceil(SEGMENT).saturating_mul(y).saturating_mul(z);
    x.saturating_mul(y).saturating_mul(z).div_ceil(SEGMENT).min(segments).clamp(1, MOST_CHUNKS)
}

/// The plain functions of a reduction, whose parameters are pointers to elements.
#[derive(Clone, Debug)]
pub(crate) struct Helpers {
    pub accumulator: Element,
    /// `(A *)`, `(A *, const A *)` and `(R *, const A *)`.
    pub init: Id,
    pub combine: Id,
    pub finish: Id,
}

pub(super) fn write(module: &Module, out: &mut Appender<'_>, bound: &Bound<'_>) -> Option<Helpers> {
    [Capability::Int8, Capability::Int64].into_iter().for_each(|it| out.require(it));
    let mut code = Code::new(module, out);
    let ids = code.out.declare(Op::TypeVector, None, &[code.index, 3]);
    let variable = code.out.built_in(BuiltIn::GlobalInvocationId, ids);
    let ids = code.value(Op::Load, ids, &[variable]);
    let ids = [0, 1, 2].map(|axis| code.value(Op::CompositeExtract, code.index, &[ids, axis]));
    match &bound.reduction {
        None => map(&mut code, bound, ids),
        Some(reduction) => accumulate(&mut code, bound, reduction, ids),
    }
    let main = code.finish();
    out.kernel(main, MAIN, &[variable]);
    bound.reduction.as_ref().map(|reduction| reduction.write_helpers(module, out, bound.result))
}

/// The parameters that hold what each slot is given.
struct Given {
    extents: [Word; 3],
    /// By stage and slot.
    slots: Vec<Vec<Vec<Word>>>,
}

fn array(code: &mut Code<'_, '_>, ty: TypeId, name: &str) -> Vec<Word> {
    let parts =
        [(Kind::Elements(ty), ""), (Kind::Index, "_row_bytes"), (Kind::Index, "_plane_bytes")];
    parts.iter().map(|&(kind, suffix)| code.parameter(kind, &format!("{name}{suffix}"))).collect()
}

fn place(code: &mut Code<'_, '_>, array: &[Word], [x, y, z]: [Word; 3]) -> [Word; 3] {
    let plane = code.math(Op::IMul, z, array[2]);
    [array[0], code.multiply_add(y, array[1], plane), x]
}

impl Given {
    fn declare(code: &mut Code<'_, '_>, bound: &Bound<'_>) -> Self {
        let extents = ["size_x", "size_y", "size_z"].map(|name| code.parameter(Kind::Index, name));
        let mut numbers = 0..;
        let mut of_stage = |stage: &Stage<'_>| {
            let of_slot = |slot: &super::bind::Slot| {
                let mut name = |kind| format!("{kind}{}", numbers.next().unwrap_or(0));
                match slot.feed {
                    Feed::Array => array(code, slot.value, &name("array")),
                    Feed::Uniform => {
                        vec![code.parameter(Kind::Value(slot.value), &name("uniform"))]
                    }
                    Feed::Data => {
                        vec![code.parameter(Kind::Declared(slot.declared), &name("data"))]
                    }
                    _ => Vec::new(),
                }
            };
            stage.slots.iter().map(of_slot).collect()
        };
        Self { extents, slots: bound.per_item().map(&mut of_stage).collect() }
    }

    /// Runs every stage for one item, and gives the last result. A reduction's goes to `accumulator`.
    fn run(
        &self,
        code: &mut Code<'_, '_>,
        bound: &Bound<'_>,
        item: [Word; 3],
        accumulator: Option<Word>,
    ) -> Word {
        let mut previous = 0;
        for (number, (stage, given)) in bound.per_item().zip(&self.slots).enumerate() {
            let values = stage.slots.iter().zip(given).map(|(slot, given)| match &slot.feed {
                Feed::Array => {
                    let place = place(code, given, item);
                    code.load_element(slot.value, place)
                }
                &Feed::Coordinate(axis) => {
                    code.value(Op::UConvert, word(slot.value), &[item[axis]])
                }
                &Feed::Extent(axis) => {
                    code.value(Op::UConvert, word(slot.value), &[self.extents[axis]])
                }
                Feed::Constant(bytes) => code.constant(slot.value, bytes),
                Feed::Uniform | Feed::Data => given[0],
                Feed::Previous | Feed::Output => previous,
            });
            let values: Vec<_> = values.collect();
            previous =
                stage.call(code, &values, accumulator.filter(|_| number == bound.stages.len()));
        }
        previous
    }
}

impl Stage<'_> {
    /// Gives the result, unless that goes to `output`. The value for an output parameter is ignored.
    fn call(&self, code: &mut Code<'_, '_>, values: &[Word], output: Option<Word>) -> Word {
        let mut own_output = None;
        let mut operands = vec![self.function.id.0];
        for (slot, &value) in self.slots.iter().zip(values) {
            let pointer = match (&slot.feed, output) {
                _ if code.module.storage(slot.declared).is_none() => None,
                (Feed::Data, _) => Some(value),
                (Feed::Output, Some(output)) => Some(output),
                (feed, _) => {
                    let copy = code.variable(word(slot.value));
                    let value = if *feed == Feed::Output { code.zero(slot.value) } else { value };
                    code.statement(Op::Store, &[copy, value]);
                    own_output =
                        own_output.or((*feed == Feed::Output).then_some((slot.value, copy)));
                    Some(copy)
                }
            };
            operands.push(pointer.map_or(value, |it| code.cast(it, word(slot.declared))));
        }
        let returned = code.value(Op::FunctionCall, word(self.function.result), &operands);
        own_output.map_or(returned, |(ty, copy)| code.value(Op::Load, word(ty), &[copy]))
    }
}

fn map(code: &mut Code<'_, '_>, bound: &Bound<'_>, item: [Word; 3]) {
    let given = Given::declare(code, bound);
    let results = array(code, bound.result, "results");
    let result = given.run(code, bound, item, None);
    let place = place(code, &results, item);
    code.store_element(bound.result, place, result);
}

fn accumulate(
    code: &mut Code<'_, '_>,
    bound: &Bound<'_>,
    reduction: &Reduction<'_>,
    [strand, chunk, _]: [Word; 3],
) {
    let [x1, x2, y1, y2, z1, z2] =
        ["x1", "x2", "y1", "y2", "z1", "z2"].map(|name| code.parameter(Kind::Index, name));
    let given = Given::declare(code, bound);
    let partials = code.parameter(Kind::Elements(reduction.accumulator), "partials");
    let chunks = code.parameter(Kind::Index, "chunks");
    let [zero, one, strands, segment] = [0, 1, STRANDS, SEGMENT].map(|it| code.number(it));

    let [width, height, depth] =
        [(x2, x1), (y2, y1), (z2, z1)].map(|(end, start)| code.math(Op::ISub, end, start));
    let (per_row, rows) = (code.divide_up(width, segment), code.math(Op::IMul, height, depth));
    let segments = code.math(Op::IMul, per_row, rows);
    let share = code.divide_up(segments, chunks);
    let first = code.math(Op::IMul, chunk, share);
    let end = code.math(Op::IAdd, first, share);
    let end = code.least(end, segments);

    let accumulator = reduction.start(code);
    code.repeat([first, end, one], |code, number| {
        let [row, piece] = [Op::UDiv, Op::UMod].map(|op| code.math(op, number, per_row));
        let [z, y] = [(Op::UDiv, z1), (Op::UMod, y1)].map(|(op, start)| {
            let offset = code.math(op, row, height);
            code.math(Op::IAdd, start, offset)
        });
        let start = code.multiply_add(piece, segment, x1);
        let end = code.math(Op::IAdd, start, segment);
        let end = code.least(end, x2);
        let take = |code: &mut Code<'_, '_>, x| {
            _ = given.run(code, bound, [x, y, z], Some(accumulator));
        };
        // The rounds in which every strand has an item need no masks, which are dear before AVX-512.
        let length = code.math(Op::ISub, end, start);
        let left_over = code.math(Op::UMod, length, strands);
        let last_round = code.math(Op::ISub, end, left_over);
        code.repeat([start, last_round, strands], |code, round| {
            let x = code.math(Op::IAdd, round, strand);
            take(code, x);
        });
        let x = code.math(Op::IAdd, last_round, strand);
        code.if_below(strand, left_over, |code| take(code, x));
    });
    let (index, ty) = (code.multiply_add(chunk, strands, strand), reduction.accumulator);
    let partial = code.value(Op::Load, word(ty), &[accumulator]);
    code.store_element(ty, [partials, zero, index], partial);
}

impl Reduction<'_> {
    /// A variable that holds the initial value.
    fn start(&self, code: &mut Code<'_, '_>) -> Word {
        let (variable, zero) = (code.variable(word(self.accumulator)), code.zero(self.accumulator));
        code.statement(Op::Store, &[variable, zero]);
        self.init.iter().for_each(|init| _ = init.call(code, &[0], Some(variable)));
        variable
    }

    /// A variable that holds the first element of an array.
    fn resume(&self, code: &mut Code<'_, '_>, from: Word) -> Word {
        let (variable, zero) = (code.variable(word(self.accumulator)), code.number(0));
        let value = code.load_element(self.accumulator, [from, zero, zero]);
        code.statement(Op::Store, &[variable, value]);
        variable
    }

    fn absorb(&self, code: &mut Code<'_, '_>, variable: Word, [from, index]: [Word; 2]) {
        let zero = code.number(0);
        let other = code.load_element(self.accumulator, [from, zero, index]);
        self.combine.call(code, &[0, other], Some(variable));
    }

    /// Stores a variable's value; or, with `finished`, the result of that type that it stands for.
    fn deliver(&self, code: &mut Code<'_, '_>, variable: Word, to: Word, finished: Option<TypeId>) {
        let (value, zero) =
            (code.value(Op::Load, word(self.accumulator), &[variable]), code.number(0));
        let value = self
            .finish
            .as_ref()
            .filter(|_| finished.is_some())
            .map_or(value, |it| it.call(code, &[0, value], None));
        code.store_element(finished.unwrap_or(self.accumulator), [to, zero, zero], value);
    }

    /// Stores the initial value, and after it that value combined with itself.
    fn probe(&self, code: &mut Code<'_, '_>, to: Word) {
        let (variable, [zero, one]) = (self.start(code), [0, 1].map(|it| code.number(it)));
        self.deliver(code, variable, to, None);
        self.absorb(code, variable, [to, zero]);
        let doubled = code.value(Op::Load, word(self.accumulator), &[variable]);
        code.store_element(self.accumulator, [to, zero, one], doubled);
    }

    fn write_helpers(&self, module: &Module, out: &mut Appender<'_>, result: TypeId) -> Helpers {
        let (held, given) = (Kind::Elements(self.accumulator), Kind::Elements(result));
        let mut function = |parameters: &[(Kind, &str)],
                            body: &dyn Fn(&mut Code<'_, '_>, &[Word])| {
            let mut code = Code::new(module, out);
            let parameters: Vec<_> =
                parameters.iter().map(|&(kind, name)| code.parameter(kind, name)).collect();
            body(&mut code, &parameters);
            Id(code.finish())
        };
        let init = function(&[(held, "accumulator")], &|code, to| {
            let variable = self.start(code);
            self.deliver(code, variable, to[0], None);
        });
        let combine = function(&[(held, "accumulator"), (held, "other")], &|code, both| {
            let (variable, zero) = (self.resume(code, both[0]), code.number(0));
            self.absorb(code, variable, [both[1], zero]);
            self.deliver(code, variable, both[0], None);
        });
        let finish = function(&[(given, "result"), (held, "accumulator")], &|code, both| {
            let variable = self.resume(code, both[1]);
            self.deliver(code, variable, both[0], Some(result));
        });
        let fold = function(
            &[(held, "partials"), (Kind::Index, "count"), (given, "result"), (held, "probe")],
            &|code, all| {
                let (variable, one) = (self.resume(code, all[0]), code.number(1));
                code.repeat([one, all[1], one], |code, index| {
                    self.absorb(code, variable, [all[0], index])
                });
                self.deliver(code, variable, all[2], Some(result));
                self.probe(code, all[3]);
            },
        );
        out.kernel(fold.0, FOLD, &[]);
        Helpers { accumulator: Element::of(module, self.accumulator), init, combine, finish }
    }
}
