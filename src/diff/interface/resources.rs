//! Compares two shaders' resources by what a pipeline sees of them: the kind of each descriptor, and where the
//! numbers of a block lie, however its structs nest and name them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use spirv::{Decoration, StorageClass};

use crate::diff::DiffOptions;
use crate::diff::contents::{Contents, Field};
use crate::model::{Id, Module, Type, TypeId, Variable, spell};

struct Resource {
    id: Id,
    is_used: bool,
    /// The descriptor in words, which two must agree in.
    kind: String,
    block: Option<TypeId>,
}

/// By the words for each place. Several variables may share one.
fn resources(module: &Module, options: &DiffOptions) -> BTreeMap<String, Vec<Resource>> {
    let entries =
        module.entry_points.iter().filter(|it| options.entry.is_none_or(|name| name == it.name));
    let used: FxHashSet<_> =
        entries.flat_map(|it| module.used_variables(it)).map(|it| it.id).collect();
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for &Variable { id, storage, contents, .. } in &module.variables {
        let (Some(ty), number) = (contents, |kind| module.decoration_value(id, kind)) else {
            continue;
        };
        let place = match (storage, number(Decoration::Binding)) {
            (StorageClass::PushConstant, _) => "the block of push constants".into(),
            (StorageClass::ShaderRecordBufferKHR, _) => "the shader record".into(),
            (
                StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer,
                Some(binding),
            ) => {
                format!("binding {}.{binding}", number(Decoration::DescriptorSet).unwrap_or(0))
            }
            _ => continue,
        };
        let (inner, is_used) = (module.innermost(ty), used.contains(&id));
        let array = match *module.ty(ty) {
            Type::Array { length, .. } => format!("{length} × "),
            Type::RuntimeArray { .. } => "any number × ".into(),
            _ => String::new(),
        };
        let mut add = |place, kind: String, block| {
            all.entry(place).or_default().push(Resource {
                id,
                is_used,
                kind: array.clone() + &kind,
                block,
            });
        };
        // A combined descriptor serves an image and a sampler that are declared apart.
        let sampler = format!("the sampler at {place}");
        match *module.ty(inner) {
            Type::Sampler => add(sampler, "sampler".into(), None),
            Type::SampledImage { image } => {
                add(sampler, "sampler".into(), None);
                add(place, describe(module, image), None);
            }
            Type::Struct { .. } => {
                // Before SPIR-V 1.3, a storage buffer is a kind of uniform one.
                let is_storage = module.has_decoration(inner, Decoration::BufferBlock);
                add(
                    place,
                    format!("{:?}", if is_storage { StorageClass::StorageBuffer } else { storage }),
                    Some(inner),
                );
            }
            _ => add(place, describe(module, inner), None),
        }
    }
    all
}

/// It leaves out whether an image holds depths and which format it has, which some compilers only guess.
fn describe(module: &Module, ty: TypeId) -> String {
    let Type::Image(image) = *module.ty(ty) else { return spell(module, ty) };
    let traits = [
        (image.sampled == 2, "storage "),
        (image.multisampled, "multisampled "),
        (image.arrayed, "arrayed "),
    ];
    let traits: String = traits.into_iter().filter(|it| it.0).map(|it| it.1).collect();
    format!(
        "{traits}{} image of {}",
        format!("{:?}", image.dim).trim_start_matches("Dim"),
        spell(module, image.sampled_type)
    )
}

/// Each change, and whether it matters. See [`super::compare`].
pub(super) fn compare(
    modules: [&Module; 2],
    options: &DiffOptions,
    ran_all: bool,
) -> Vec<(bool, String)> {
    let ([first, second], mut changes) = (modules.map(|it| resources(it, options)), Vec::new());
    for (place, olds) in first.iter().filter(|it| !second.contains_key(it.0)) {
        changes.extend(
            olds.iter()
                .map(|it| (it.is_used && !ran_all, format!("{place} ({}) is dropped", it.kind))),
        );
    }
    for (place, new) in second.iter().flat_map(|(place, all)| all.iter().map(move |it| (place, it)))
    {
        let Some(olds) = first.get(place) else {
            changes.push((new.is_used, format!("{place} ({}) is added", new.kind)));
            continue;
        };
        // It may stand for any of those that were there.
        let differences = olds.iter().map(|old| (difference(modules, [old, new]), old));
        match differences.min_by_key(|(found, old)| (found.is_some(), !old.is_used)) {
            Some((Some(found), old)) => {
                changes.push((old.is_used || new.is_used, format!("{place} {found}")))
            }
            Some((None, old))
                if let (Some(was), Some(is)) =
                    (modules[0].name(old.id), modules[1].name(new.id))
                    && was != is =>
            {
                changes.push((false, format!("the name of {place} was {was}, and is {is}")));
            }
            _ => {}
        }
    }
    changes
}

/// One block may declare fewer numbers than the other. Whether it needed them, the runs show.
fn difference(modules: [&Module; 2], [old, new]: [&Resource; 2]) -> Option<String> {
    if old.kind != new.kind {
        return Some(format!("was {}, and is {}", old.kind, new.kind));
    }
    let [old, new] = [(modules[0], old.block?), (modules[1], new.block?)]
        .map(|(module, ty)| Contents::of_type(module, ty, false));
    let (old, new) = old.ok().zip(new.ok())?;
    if old.stride != 0 && new.stride != 0 && (old.start, old.stride) != (new.start, new.stride) {
        let [was, is] =
            [old, new].map(|it| format!("from byte {} on, {} bytes apart", it.start, it.stride));
        return Some(format!("is laid out differently: its elements lay {was}, and lie {is}"));
    }
    let numbers = |it: &Contents| {
        it.head.iter().chain(&it.element).map(|field| (field.offset, *field)).collect()
    };
    let [old, new]: [BTreeMap<usize, Field>; 2] = [&old, &new].map(numbers);
    new.values().find_map(|is| {
        let end = |it: &Field| it.offset + it.ty.bits().div_ceil(8) as usize;
        let was = old.range(..end(is)).next_back()?.1;
        // A flag or a count is the same with either sign, and the runs show where it is not.
        let is_alike = was.offset == is.offset && was.ty.is_like(is.ty);
        (end(was) > is.offset && !is_alike).then(|| {
            format!(
                "is laid out differently: it had {} at byte {}, and has {} at byte {}",
                was.ty, was.offset, is.ty, is.offset
            )
        })
    })
}
