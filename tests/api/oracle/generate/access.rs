//! Random loads, stores and atomics.

use super::super::arrays::{Array, PACKED, Role, Space, TWIN};
use super::super::expression::*;
use super::super::language::Language;
use super::super::language::Spelling::{self, Each};
use super::super::operations::expand;
use super::super::statement::Statement;
use super::value::{self, Level};
use super::{Generator, Scope};

/// Each has four counters, and a fifth for a check of what it returns.
const ATOMICS: [(Spelling, Operator); 6] = [
    (Each("atomic_add(&$a, $b)", "atomicAdd($a, $b)"), ADD),
    (Each("atomic_sub(&$a, $b)", "atomicAdd($a, -$b)"), SUBTRACT),
    (Each("atomic_xor(&$a, $b)", "atomicXor($a, $b)"), XOR),
    (Each("atomic_or(&$a, $b)", "atomicOr($a, $b)"), OR),
    (Each("atomic_min(&$a, $b)", "atomicMin($a, $b)"), MIN),
    (Each("atomic_max(&$a, $b)", "atomicMax($a, $b)"), MAX),
];

impl Generator<'_> {
    /// Of the arrays of integers that this program uses.
    pub(super) fn arrays_where(&self, wanted: impl Fn(&Array) -> bool) -> Vec<usize> {
        self.features.arrays.iter().copied().filter(|&at| wanted(&self.arrays[at])).collect()
    }

    pub(super) fn any_array(&mut self, wanted: impl Fn(&Array) -> bool) -> usize {
        self.pick(&self.arrays_where(wanted))
    }

    fn writable(&mut self, scope: Scope, wanted: impl Fn(&Array) -> bool) -> Option<usize> {
        let buffer = |array| if array == TWIN { PACKED } else { array };
        Some(self.any_array(wanted)).filter(|&it| scope.exposed.map(buffer) != Some(buffer(it)))
    }

    /// The work-item's own number among those that share an array, and their count.
    pub(super) fn owners(&self, array: usize) -> [Expression; 2] {
        let position = &self.position;
        if self.arrays[array].is_local() { &position.local } else { &position.global }
            .each_ref()
            .map(|it| it.read())
    }

    /// A slot of this work-item, or of `owner`.
    pub(super) fn slot(
        &mut self,
        array: usize,
        owner: Option<Expression>,
        slot: &Expression,
    ) -> Place {
        let (Array { space, role, slots, .. }, [own, owners]) =
            (&self.arrays[array], self.owners(array));
        let owner = owner.unwrap_or(own);
        let packed = |owner: Expression| owner.with(MULTIPLY, *slots).apply(ADD, slot);
        let index = match role {
            _ if *space == Space::Private => slot.clone(),
            Role::Packed => packed(owner),
            Role::Reversed => packed(owners.with(SUBTRACT, 1).apply(SUBTRACT, &owner)),
            _ => owner.apply(ADD, &owners.apply(MULTIPLY, slot)),
        };
        self.element(array, &index)
    }

    /// GLSL's indices have 32 bits.
    fn element(&mut self, array: usize, index: &Expression) -> Place {
        let unsigned = if self.language == Language::Glsl { "uint" } else { "" };
        let cast = self.pick(&[unsigned, unsigned, "int"]);
        self.arrays[array].at(self.language, cast, index)
    }

    /// A number below `end`, most often a constant.
    pub(super) fn below(&mut self, scope: Scope, end: u64) -> Expression {
        let (level, (field, field_end)) = (self.level(), self.bit_field());
        match self.one_in(3) {
            true if field_end <= end => field,
            true => self.value(scope, level, 0).resize(32).with(REMAINDER, end),
            false => Expression::number(self.rng.u64(..end)),
        }
    }

    /// A slot, or a place of another width among the slots.
    pub(super) fn own_place(&mut self, scope: Scope, array: usize) -> Place {
        let (it, bits) = (self.arrays[array].clone(), self.pick(&[8, 16, 32, 64]));
        let all_bits = it.slots * u64::from(it.element.bits);
        let has_views = self.language == Language::OpenCl && it.is_packed();
        if has_views && all_bits.is_multiple_of(bits.into()) && self.one_in(4) {
            let index = self.below(scope, all_bits / u64::from(bits));
            return self.slot(array, None, &Expression::number(0)).view(
                it.qualifier(),
                bits,
                &index,
            );
        }
        let slot = self.below(scope, it.slots);
        self.slot(array, None, &slot)
    }

    /// Gives the local and private arrays their first values.
    pub(super) fn fill_arrays(&mut self) -> Statement {
        let mut statements = Vec::new();
        let (counter, [lid, lids]) = (self.counters[0].clone(), self.position.local.clone());
        for array in self.arrays_where(|it| it.space != Space::Global) {
            let (index, mut value) = (counter.read(), counter.read().with(MULTIPLY, 0x9e37_79b9));
            let (first, step, place) = if self.arrays[array].is_owned() {
                value = value.apply(ADD, &self.position.global[0].read());
                (Expression::number(0), Expression::number(1), self.slot(array, None, &index))
            } else {
                (lid.read(), lids.read(), self.element(array, &index))
            };
            statements.push(Statement::repeat(
                counter.assign(&first),
                index.with(BELOW, self.arrays[array].slots),
                counter.assign(&index.apply(ADD, &step)),
                Statement::store(&place, &value),
            ));
        }
        statements.extend(
            (!self.arrays_where(|it| it.is_local() && !it.is_owned()).is_empty())
                .then(Statement::barrier),
        );
        Statement::sequence(statements)
    }

    /// An element of an input, with the index guarded, clamped or wrapped.
    pub(super) fn input(&mut self, index: &Expression) -> Expression {
        let array = self.any_array(|it| it.role == Role::Input);
        // GLSL refuses a constant index that is negative, even where it is guarded.
        let (index, length) = (index.resize(index.bits.max(32)).unfolded(), value::length());
        let last = length.with(SUBTRACT, 1);
        let form = self.rng.u8(..6);
        let mut at = |index: &Expression| self.element(array, index).load();
        match form {
            0 | 1 => index.apply(BELOW, &length).choose(&at(&index), &Expression::number(7)),
            2 => {
                let pair = at(&index).apply(ADD, &at(&index.with(ADD, 1)));
                index.apply(BELOW, &last).choose(&pair, &Expression::number(9))
            }
            3 => at(&index.with(SIGNED_MAX, 0).apply(SIGNED_MIN, &last)),
            4 => at(&index.apply(MIN, &last)),
            _ => at(&index.apply(REMAINDER, &length)),
        }
    }

    pub(super) fn load(&mut self, scope: Scope) -> Expression {
        match scope.exposed {
            Some(array) if !self.one_in(4) => self.load_exposed(scope, array),
            _ if self.pointers.is_some() && self.one_in(3) => self.pointee(scope).load(),
            _ => {
                let array = self.any_array(Array::is_owned);
                self.own_place(scope, array).load()
            }
        }
    }

    /// A slot of any work-item of the group.
    pub(super) fn load_exposed(&mut self, scope: Scope, array: usize) -> Expression {
        let (level, [own, owners]) = (self.level(), self.owners(array));
        let (choice, slot) =
            (self.value(scope, level, 1).resize(32), self.below(scope, self.arrays[array].slots));
        let owner = match self.arrays[array].clone() {
            it if !it.is_owned() => return self.element(array, &slot).load(),
            it if it.is_local() => choice.apply(REMAINDER, &owners),
            _ => {
                let row = own.apply(SUBTRACT, &value::local_id(0));
                row.apply(ADD, &choice.apply(REMAINDER, &value::local_size(0)))
            }
        };
        self.slot(array, Some(owner), &slot).load()
    }

    /// Some stores and updates of one array, which the vectoriser may bundle.
    pub(super) fn stores(&mut self, scope: Scope) -> Option<Statement> {
        let array = self.writable(scope, Array::is_owned)?;
        let count = 1 + (self.arrays[array].slots as usize).min(4);
        let store = |_| {
            let place = match self.pointers.is_some() && scope.exposed.is_none() && self.one_in(3) {
                true => self.pointee(scope),
                false => self.own_place(scope, array),
            };
            let (level, source) = (self.level(), self.own_place(scope, array).load());
            let value = match self.rng.u8(..4) {
                0 => self.value(scope, level, 2),
                1 => self.variable(level).read(),
                2 => source.apply(ADD, &self.value(scope, level, 0)),
                _ => place.load().apply(XOR, &source.with(ADD, 1)),
            };
            self.piece(|_| Statement::store(&place, &value))
        };
        let stores: Vec<_> = (0..count).map(store).collect();
        Some(Statement::sequence(stores.into_iter().take(self.rng.usize(1..=count)).flatten()))
    }

    /// A loop along the work-item's slots, whose rounds the vectoriser may bundle.
    pub(super) fn walk(&mut self, scope: Scope) -> Option<Statement> {
        let (array, counter) =
            (self.writable(scope, Array::is_owned)?, self.counters[scope.depth].clone());
        let (slots, level) =
            (self.arrays[array].slots, self.pick(&[Level::Group, Level::Group, Level::Affine]));
        let fewer = self.value(scope, level, 0).resize(32).with(REMAINDER, slots.min(9));
        let (place, sum) = (self.slot(array, None, &counter.read()), self.variable(Level::Varying));
        let read = sum.assign(&sum.read().with(MULTIPLY, 3).apply(ADD, &place.load()));
        let write = self.one_in(2).then(|| Statement::store(&place, &sum.read()));
        Some(Statement::repeat(
            counter.assign(&Expression::number(0)),
            counter.read().apply(BELOW, &Expression::number(slots).apply(SUBTRACT, &fewer)),
            counter.assign(&counter.read().with(ADD, 1)),
            Statement::sequence([read].into_iter().chain(write)),
        ))
    }

    /// Moves a short vector or a struct from some of the work-item's slots to others.
    pub(super) fn move_whole(&mut self, scope: Scope) -> Option<Statement> {
        let to = self.writable(scope, Array::is_packed)?;
        let bits = self.arrays[to].element.bits;
        let from = self.any_array(|it| it.is_packed() && it.element.bits == bits);
        let count = self.pick(&[2, 3, 3, 4, 4, 8]);
        let rooms = [
            self.arrays[to].slots.checked_sub(count)?,
            self.arrays[from].slots.checked_sub(count)?,
        ];
        let [target, source] = [(to, rooms[0]), (from, rooms[1])].map(|(array, room)| {
            let slot = self.below(scope, room + 1);
            self.slot(array, None, &slot)
        });
        let [into, out_of] = [to, from].map(|array| self.arrays[array].qualifier());
        let component = |at| source.view(out_of, bits, &Expression::number(at)).load();
        let (target_text, source_text) = (&target.text, &source.text);
        if bits == 32 && count == 3 && self.one_in(2) {
            let text = format!(
                "{{ Record whole = *({out_of} Record *)&{source_text}; *({into} Record *)&{target_text} = whole; }}"
            );
            return Some(Statement::store_all(text, &target, (0..3).map(component).collect()));
        }
        let is_in_order = self.one_in(2);
        let picks: Vec<_> =
            (0..count).map(|at| if is_in_order { at } else { self.rng.u64(..count) }).collect();
        let (swizzle, level) = (picks.iter().map(u64::to_string).collect::<String>(), self.level());
        let term = self.value(scope, level, 0).resize(bits);
        let text = format!(
            "vstore{count}(vload{count}(0, &{source_text}).s{swizzle} + {}, 0, &{target_text});",
            term.text
        );
        let values = picks.into_iter().map(|at| component(at).apply(ADD, &term));
        Some(Statement::store_all(text, &target, values.collect()))
    }

    /// The order of the updates is unknown, but whatever it is, the changes that they make to the
    /// square of a counter add up to the same. That checks the values which they return.
    pub(super) fn atomic(&mut self, scope: Scope) -> Option<Statement> {
        let array = self.writable(scope, |it| it.role == Role::Counters)?;
        let (kind, level) = (self.rng.usize(..ATOMICS.len()), self.level());
        let ((spelling, operator), [old, operand]) = (ATOMICS[kind], self.scratch.clone());
        let index = self.below(scope, 4).with(ADD, 5 * kind as u64);
        let counter = self.element(array, &index);
        let check = self.element(array, &Expression::number(5 * kind as u64 + 4));
        let (language, ty) = (self.language, old.ty);
        let call = |spelling, place: &Place, value: &str| {
            expand(language.spell(spelling).unwrap(), ty, &[&place.text, value])
        };
        let new = old.read().apply(operator, &operand.read());
        let update =
            Statement::sequence([old.assign(&counter.load()), Statement::store(&counter, &new)]);
        let update = Statement::each(
            format!("old = {};", call(spelling, &counter, "operand")),
            move |m, i| {
                (update.run)(m, &[i]);
            },
        );
        let change =
            new.apply(MULTIPLY, &new).apply(SUBTRACT, &old.read().apply(MULTIPLY, &old.read()));
        let add = Statement::store(&check, &check.load().apply(ADD, &change));
        let add = add.spelled(call(ATOMICS[0].0, &check, &change.text) + ";");
        Some(Statement::sequence([operand.assign(&self.value(scope, level, 1)), update, add]))
    }

    pub(super) fn exchange(&mut self, scope: Scope) -> Option<Statement> {
        let array = self.writable(scope, |it| it.name == "tile")?;
        let ([own, owners], level) = (self.owners(array), self.level());
        let ([other, value], result) = (self.scratch.clone(), self.variable(Level::Varying));
        let call = Statement::sequence([
            Statement::store(&self.element(array, &own), &value.read()),
            result.assign(&self.element(array, &other.read()).load()),
        ]);
        Some(Statement::sequence([
            other.assign(&self.value(scope, level, 1).resize(32).apply(REMAINDER, &owners)),
            value.assign(&self.value(scope, Level::Varying, 1)),
            call.spelled(format!(
                "{} = {}(exchange(tile, lid, operand, old));",
                result.name, result.ty
            )),
        ]))
    }
}
