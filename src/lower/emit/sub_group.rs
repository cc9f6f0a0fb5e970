//! Operations across the lanes of a sub-group, which is one part.

use super::lanes::Spiller;
use super::shuffle::permute;
use super::{Emitter, OutputFunction, PerPart};
use crate::llvm::Value;
use crate::primitive::{Combiner, Span};
use crate::translate::OTHER_FILLING;

impl<'c> OutputFunction<'_, 'c, '_> {
    /// Gives each lane the combination of the live lanes in its span, in a logarithmic number of steps.
    pub(super) fn across_lanes(
        &self,
        values: Value<'c>,
        mask: Value<'c>,
        combiner: Combiner,
        span: Span,
    ) -> Value<'c> {
        let (builder, lanes) = (&self.builder, self.job.lanes);
        let identity = combiner.identity(values.ty());
        let values = self.blend(mask, values, identity);
        let distances = |reach: u32| (0..reach.min(lanes).ilog2()).map(|step| 1u32 << step);
        let shifted = |vector, by: u32| {
            let picks: Vec<_> =
                (0..lanes).map(|lane| lane.checked_sub(by).unwrap_or(lanes)).collect();
            self.shuffle(vector, identity, &picks)
        };
        let scan = |start| {
            distances(lanes).fold(start, |all, by| combiner.apply(builder, shifted(all, by), all))
        };
        let butterfly = |reach| {
            let partners = |vector, by: u32| permute(builder, vector, lanes, |lane| lane ^ by);
            distances(reach).fold(values, |all, by| combiner.apply(builder, all, partners(all, by)))
        };
        match span {
            Span::All => butterfly(lanes),
            Span::Cluster(size) => butterfly(size.max(1)),
            Span::Inclusive => scan(values),
            Span::Exclusive => scan(shifted(values, 1)),
        }
    }

    /// Gives each lane the element of `values` that its own element of `sources` names.
    fn permute_by(&self, values: Value<'c>, sources: Value<'c>) -> Value<'c> {
        let (builder, lanes, ty) = (&self.builder, self.job.lanes, values.ty());
        let fits_register = lanes * ty.bits().unwrap_or(64).max(8) <= self.job.cpu.vector_bits;
        let is_permute = fits_register || sources.is_constant();
        let sources = (0..lanes).map(|lane| builder.extract(sources, lane));
        if is_permute {
            // LLVM recognises this as one instruction.
            return builder.compose(ty, sources.map(|lane| builder.extract_element(values, lane)));
        }
        // LLVM would go through memory too, but store the whole vector again for each lane.
        let spiller = Spiller::new(self);
        let spilled = spiller.spill(values, ty.scalar());
        builder.compose(ty, sources.map(|lane| spiller.read(&spilled, Some(lane))))
    }
}

impl<'c> Emitter<'_, 'c, '_> {
    pub(super) fn ballot(&self, call: Value<'c>) -> PerPart<'c> {
        let (out, builder) = (self.out, self.builder);
        let votes = |part| {
            out.restrict(self.mask[part], builder.freeze(self.vector(call.operand(0), part)))
        };
        self.parts().map(|part| builder.resize(out.bits(votes(part)), call.ty(), false)).collect()
    }

    pub(super) fn combine(&self, call: Value<'c>, combiner: Combiner, span: Span) -> PerPart<'c> {
        let of_part = |part| {
            self.out.across_lanes(
                self.vector(call.operand(0), part),
                self.mask[part],
                combiner,
                span,
            )
        };
        self.narrowed(call, self.parts().map(of_part))
    }

    /// The result is undefined for a dead or absent lane, but it is no poison.
    pub(super) fn shuffle(&self, call: Value<'c>) -> PerPart<'c> {
        let (builder, lanes) = (self.builder, self.job.lanes);
        let in_range =
            |source: Value<'c>| builder.and(source, source.ty().const_int((lanes - 1).into()));
        let of_part = |part| {
            let mut values = builder.freeze(self.vector(call.operand(0), part));
            // What a dead lane holds is undefined, and two modules can be compared only if it is no accident.
            if let Some(checks) = self.job.checks.filter(|it| it.is_comparable())
                && let Some(bits) = values.ty().bits()
            {
                let word = if checks.varies_undefined() {
                    u64::from_le_bytes([OTHER_FILLING; 8])
                } else {
                    0
                };
                let filling = self.job.context.int(bits).shaped_like(values.ty()).const_int(word);
                values =
                    self.out.blend(self.mask[part], values, builder.bitcast(filling, values.ty()));
            }
            if self.shape(call).exact().is_some() {
                return builder
                    .extract_element(values, in_range(self.scalar(call.operand(1), part)));
            }
            self.out.permute_by(values, in_range(self.vector(call.operand(1), part)))
        };
        self.parts().map(of_part).collect()
    }
}
