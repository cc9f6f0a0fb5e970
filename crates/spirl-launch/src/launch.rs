//! The launch that both sets of calls end in.

use spirl::runtime::{Argument, Grid, Shader};
use spirl::{Binding, Parameter, ParameterKind};

use crate::failure::Result;
use crate::memref::{Packed, View, changed_where_shared};

/// A larger count is a negative one, or one that a stub could not pass.
const MAX_GROUPS: u64 = i32::MAX as u64;

/// Runs a shader and waits for it. A buffer that it does not use is left alone.
///
/// # Safety
/// The views' memory is live, and the shader stays inside it.
pub unsafe fn run(shader: &Shader, groups: [u64; 3], buffers: &[(Binding, View)]) -> Result<()> {
    if groups.iter().any(|&count| count > MAX_GROUPS) {
        return Err(format!("a count of groups is not from 0 to {MAX_GROUPS}").into());
    }
    let parameters = shader.kernel().parameters();
    let views = parameters.iter().map(|it| Ok((view_for(shader, it, buffers)?, unit(it))));
    let views = views.collect::<Result<Vec<_>>>()?;
    let (packed, mut copies) = (views_to_pack(&views), Vec::<Packed>::new());
    let argument = |&(view, unit): &(View, usize)| -> Result<_> {
        if let Some(bytes) = view.in_place(unit).filter(|_| !packed.contains(&view)) {
            return Ok(Argument::Buffer(bytes));
        }
        // One view at two bindings is one copy, so that the two still alias.
        if let Some(copy) = copies.iter_mut().find(|copy| copy.view == view) {
            return Ok(Argument::Buffer(copy.bytes(unit)));
        }
        // SAFETY: the caller vouches for the view.
        Ok(Argument::Buffer(copies.push_mut(unsafe { Packed::new(view) }?).bytes(unit)))
    };
    let arguments = views.iter().map(argument).collect::<Result<Vec<_>>>()?;
    // SAFETY: the caller vouches for the shader and the views, and the copies outlive the run.
    unsafe { shader.run(Grid::groups(&groups), &arguments) }?;
    if let Some(copy) = changed_where_shared(&copies) {
        let (name, at) = (shader.kernel().name(), views.iter().position(|it| it.0 == copy.view));
        let parameter = &parameters[at.expect("each copy is of a view")];
        return Err(format!(
            "{name} writes to {parameter} where memrefs overlap or one repeats its elements, \
             which is not supported unless they are contiguous and aligned"
        )
        .into());
    }
    for copy in copies {
        // SAFETY: the caller vouches for the view.
        unsafe { copy.unpack() };
    }
    Ok(())
}

/// The size of the numbers that a shader accesses in a buffer.
fn unit(parameter: &Parameter) -> usize {
    parameter.element.map_or(4, |element| element.bits().div_ceil(8) as usize)
}

/// The views that cannot be used in place. If one may overlap a copy, a write to it may have to be
/// refused. So that such a failure leaves the buffers as they were, all are then copied.
fn views_to_pack(views: &[(View, usize)]) -> Vec<View> {
    let awkward = views.iter().filter(|(view, unit)| view.in_place(*unit).is_none());
    let packed: Vec<_> = awkward.map(|it| it.0).collect();
    let may_share = |copy: &View| {
        copy.may_repeat() || views.iter().filter(|it| it.0.may_overlap(copy)).count() > 1
    };
    if packed.iter().any(may_share) { views.iter().map(|it| it.0).collect() } else { packed }
}

fn view_for(shader: &Shader, parameter: &Parameter, buffers: &[(Binding, View)]) -> Result<View> {
    let name = shader.kernel().name();
    match (parameter.binding, parameter.kind) {
        (Some(binding), ParameterKind::Buffer) => {
            match buffers.iter().rfind(|it| it.0 == binding) {
                Some(&(_, view)) => Ok(view),
                None => {
                    Err(format!("{name} uses {parameter} at {binding}, where nothing is bound")
                        .into())
                }
            }
        }
        (Some(binding), _) => {
            Err(format!("{name} uses {parameter} at {binding}, and only buffers can be bound")
                .into())
        }
        (None, _) => {
            Err(format!("{name} has push constants, which these calls cannot pass").into())
        }
    }
}
