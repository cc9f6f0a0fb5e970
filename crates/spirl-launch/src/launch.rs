//! The launch that both sets of calls end in.

use spirl::runtime::{Argument, Grid, Shader};
use spirl::{Binding, Parameter, ParameterKind};

use crate::failure::Result;
use crate::memref::{Packed, View};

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
    let mut copies: Vec<Packed> = Vec::new();
    let argument = |parameter: &Parameter| -> Result<_> {
        let view = view_for(shader, parameter, buffers)?;
        let unit = parameter.element.map_or(4, |element| element.bits().div_ceil(8) as usize);
        if let Some(bytes) = view.in_place(unit) {
            return Ok(Argument::Buffer(bytes));
        }
        // One view at two bindings is one copy, so that the two still alias.
        if let Some(copy) = copies.iter_mut().find(|copy| copy.view == view) {
            return Ok(Argument::Buffer(copy.bytes(unit)));
        }
        // SAFETY: the caller vouches for the view.
        Ok(Argument::Buffer(copies.push_mut(unsafe { Packed::new(view) }?).bytes(unit)))
    };
    let arguments =
        shader.kernel().parameters().iter().map(argument).collect::<Result<Vec<_>>>()?;
    // SAFETY: the caller vouches for the shader and the views, and the copies outlive the run.
    unsafe {
        shader.run(Grid::groups(&groups), &arguments)?;
        for copy in copies {
            copy.unpack();
        }
    }
    Ok(())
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
