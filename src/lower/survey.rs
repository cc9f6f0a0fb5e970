//! What a kernel's built-ins and variables settle before any of its code is read.

use spirv::{ExecutionMode, StorageClass};

use super::job::{Sight, Variable};
use super::plan::Geometry;
use super::primitive::Input;
use super::{Request, library, variables};
use crate::abi::ParameterKind;
use crate::model::Module;
use crate::translate::{self, Native};
use crate::{Error, Result};

/// A ballot has a bit for each lane of a sub-group.
const MOST_LANES: u32 = 64;

/// Chooses the lanes of a vector. With `is_narrow` there is one, unless the module sets their number.
pub(super) fn geometry(
    source: &Module,
    native: &Native,
    request: &Request,
    is_narrow: bool,
) -> Result<Geometry> {
    let &Request { entry, signature, facts, cpu, width, .. } = request;
    let seen = library::group::sight(native.builtins.iter().map(|declared| &declared.builtin));
    let has_local_memory = native.variables.iter().any(|it| it.storage == StorageClass::Workgroup)
        || signature.parameters.iter().any(|it| it.kind == ParameterKind::Local);
    let required =
        source.mode(entry.function, ExecutionMode::SubgroupSize).and_then(|it| it.first().copied());
    let sight = Sight {
        groups: seen.groups || has_local_memory || required.is_some(),
        sub_groups: seen.sub_groups || required.is_some(),
    };

    let most = cpu.vector_bits / 32;
    let fixed = match (required, width) {
        (Some(size), _) if !size.is_power_of_two() || size > MOST_LANES => {
            return Err(Error::unsupported(format_args!("a sub-group size of {size}")));
        }
        (Some(size), Some(width)) if width < size => {
            return Err(Error::unsupported(format_args!(
                "a width of {width} for sub-groups of {size}"
            )));
        }
        (Some(size), _) => Some(size),
        _ if is_narrow => Some(1),
        (None, Some(width)) => Some(width.min(most)),
        (None, None) => sight.sub_groups.then_some(most),
    };
    Ok(Geometry::new(facts, sight, fixed, most))
}

/// The variables that are no constants, each with the input that is its address if it has one.
pub(super) fn locate_variables<'c>(
    source: &Module,
    native: &Native<'c>,
    request: &Request,
) -> Result<Vec<Variable<'c>>> {
    let is_shared = |it: &translate::Variable| it.storage == StorageClass::CrossWorkgroup;
    let offsets = match native.variables.iter().any(is_shared) {
        true => variables::offsets(native.module.context, source, request.machine)?,
        false => Default::default(),
    };
    let mut located = Vec::new();
    for &translate::Variable { global, id, storage } in &native.variables {
        let argument = request.signature.parameters.iter().position(|parameter| parameter.id == id);
        let input = argument.map(Input::Argument).or(offsets.get(&id).copied().map(Input::Program));
        match storage {
            _ if input.is_some() => {}
            _ if global.is_read_only() && !global.is_declaration() => continue,
            StorageClass::Workgroup | StorageClass::Private | StorageClass::Function => {}
            _ => {
                let refusal = Error::unsupported(format_args!(
                    "running with an unbound {storage:?} variable"
                ));
                return Err(source.blame_id(id, refusal));
            }
        }
        located.push(Variable { global, storage, input });
    }
    Ok(located)
}
