//! Versioning: the copy of a region in which its guards hold, and the test that sends a gang there.

use rustc_hash::FxHashMap;

use super::copy::Copier;
use super::{SIMPLIFY, normalize};
use crate::Result;
use crate::llvm::Type;
use crate::lower::Job;
use crate::lower::analysis::{Graph, Guard};
use crate::lower::choices::Versions;
use crate::lower::regions::{RegionId, Regions};
use crate::primitive::{Item, Primitive};

/// The scalar functions of a region's versions. Without an interior, both are the region's own.
pub struct Versioned<'c> {
    pub full: Option<Item<'c>>,
    pub masked: Option<Item<'c>>,
    /// Returns whether the gang is in the interior. With it goes the number of guards.
    pub test: Option<(Item<'c>, usize)>,
}

impl<'c> Versioned<'c> {
    /// Each function that does the region's work, once.
    pub fn bodies(&self) -> impl Iterator<Item = &Item<'c>> {
        let is_distinct = self.test.is_some() || self.full.is_none();
        self.full.iter().chain(self.masked.iter().filter(move |_| is_distinct))
    }
}

pub fn version<'c>(
    job: &Job<'c, '_>,
    regions: &Regions<'c>,
    id: RegionId,
    versions: Versions,
    guards: &[Guard<'c>],
) -> Versioned<'c> {
    let region = &regions.items[id];
    let own = || Some(region.clone());
    match versions {
        Versions::Full => Versioned { full: own(), masked: None, test: None },
        Versions::Masked => Versioned { full: None, masked: own(), test: None },
        Versions::Both => Versioned { full: own(), masked: own(), test: None },
        Versions::Interior => {
            let interior = interior(job, region, guards);
            if !regions.synchronizes {
                job.declare_distinct(&interior);
            }
            Versioned {
                full: Some(interior),
                masked: own(),
                test: Some((test(job, region, guards), guards.len())),
            }
        }
    }
}

/// Folds what follows from the guards.
pub fn simplify_interiors<'a, 'c: 'a>(
    job: &Job<'c, '_>,
    mut regions: impl Iterator<Item = &'a Versioned<'c>>,
) -> Result<()> {
    if regions.any(|region| region.test.is_some()) {
        normalize(job, &format!("{SIMPLIFY},adce"))?;
    }
    Ok(())
}

/// A function with the parameters of a region.
fn start_copy<'c>(
    job: &Job<'c, '_>,
    name: &str,
    region: &Item<'c>,
    result: Type<'c>,
) -> (Item<'c>, Copier<'c>) {
    let copy =
        job.declare(&format!("{}.{name}", region.function.name()), result, &region.signature());
    let mut copier = Copier::new(job.builder(), copy.function);
    copier.values.extend(region.function.parameters().zip(copy.function.parameters()));
    (copy, copier)
}

fn interior<'c>(job: &Job<'c, '_>, region: &Item<'c>, guards: &[Guard<'c>]) -> Item<'c> {
    let (copy, mut copier) = start_copy(job, "interior", region, job.context.void());
    let results: FxHashMap<_, _> =
        guards.iter().map(|guard| (guard.instruction, guard.result)).collect();
    let blocks: Vec<_> = Graph::new(region.function).nodes().map(|(_, node)| node.block).collect();
    copier.blocks(&blocks, |copier, instruction| {
        if let Some(&result) = results.get(&instruction) {
            copier.values.insert(instruction, copier.value(result));
        }
    });
    copy
}

fn test<'c>(job: &Job<'c, '_>, region: &Item<'c>, guards: &[Guard<'c>]) -> Item<'c> {
    let (test, mut copier) = start_copy(job, "test", region, job.context.int(1));
    let mut is_inside = job.context.bool(true);
    for guard in guards {
        for &step in &guard.operand_steps {
            if !copier.values.contains_key(&step) {
                // The test also runs this for work-items that would not have reached it, so flags such as
                // `nsw` must go.
                let operands: Vec<_> = step.operands().map(|it| copier.value(it)).collect();
                copier.values.insert(step, copier.builder.without_flags(step, &operands));
            }
        }
        let [left, right] = [0, 1].map(|index| copier.value(guard.instruction.operand(index)));
        let holds = copier.builder.icmp(guard.predicate, left, right);
        let holds = job.primitives.call(&copier.builder, Primitive::All, holds.ty(), &[holds]);
        is_inside = copier.builder.and(is_inside, holds);
        // Later guards may use this one's result in the interior: where it has another, the test has
        // failed already.
        copier.values.insert(guard.instruction, copier.value(guard.result));
    }
    copier.builder.ret(Some(is_inside));
    test
}
