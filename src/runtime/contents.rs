//! What a kernel's parameters hold, and what it does with them.

use super::{Argument, Kernel, Sampler};
use crate::abi::{Member, Parameter, ParameterKind, Port, split_name};
use crate::model::ValueFlow;
use crate::{Error, Result};

/// Vulkan lets a shader count on at least this much, which is the size of a `vec4`.
const BLOCK_ALIGNMENT: u64 = 16;

impl Kernel {
    /// The contents of a shader's block, or of the struct or the elements that a kernel's parameter stands for.
    pub fn contents(&self, parameter: &Parameter) -> Option<Member<'_>> {
        let is_own = self.parameters().contains(parameter) && !parameter.has_records();
        is_own.then(|| Member::of(self.program.module(), parameter)).flatten()
    }

    /// A sampler as its argument. A shader's coordinates always run from 0 to 1.
    pub fn sampler(&self, sampler: Sampler) -> Argument<'static> {
        Argument::Sampler(Sampler { normalized: sampler.normalized || self.is_shader(), ..sampler })
    }

    /// What the address of a buffer for this parameter must be a multiple of.
    pub fn alignment(&self, parameter: &Parameter) -> u64 {
        let declared = || self.program.module().layout(self.contents(parameter)?.ty);
        match parameter.kind {
            ParameterKind::Buffer if !self.is_shader() => declared().map_or(1, |it| it.align),
            ParameterKind::Buffer if !parameter.has_records() => BLOCK_ALIGNMENT,
            _ => parameter.element.map_or(1, |it| it.bytes().max(1)),
        }
    }

    /// For each parameter, whether a launch may write its memory. `false` is certain, and `true` is not.
    pub fn written_parameters(&self) -> Vec<bool> {
        let (module, entry) = self.source();
        let (flow, variables) = (ValueFlow::new(module, entry), module.used_variables(entry));
        let is_written = |parameter: &Parameter| match (parameter.port, parameter.binding) {
            _ if matches!(parameter.kind, ParameterKind::Value | ParameterKind::Sampler) => false,
            (Some(port), _) => matches!(port, Port::Output | Port::Discarded),
            // Several variables may share a binding. With none, it is reached by its address.
            (_, Some(binding)) => {
                let bound = variables.iter().filter(|it| {
                    let number = |kind| module.decoration_value(it.id, kind).unwrap_or(0);
                    [spirv::Decoration::DescriptorSet, spirv::Decoration::Binding].map(number)
                        == [binding.set, binding.binding]
                });
                bound.map(|it| flow.may_write(it.id)).max().unwrap_or(true)
            }
            _ => self.is_shader() || flow.may_write(parameter.id),
        };
        self.parameters().iter().map(is_written).collect()
    }

    /// The part of a shader's blocks that has this name in the source, as in `scene.lights[2].colour`, with the
    /// index of its parameter. A member needs its block's name only where two blocks have it.
    ///
    /// The error for an unknown name lists the known ones, with `others` first.
    pub fn member(&self, name: &str, others: &[String]) -> Result<(usize, Member<'_>)> {
        let (mut blocks, mut members) = (Vec::new(), Vec::new());
        for (index, parameter) in self.parameters().iter().enumerate().filter(|_| self.is_shader())
        {
            let Some(block) = self.contents(parameter) else { continue };
            blocks.push((parameter.name.as_str(), index, block));
            members.extend(block.members().into_iter().filter_map(|it| Some((it.0?, index, it.1))));
        }
        // An element of an array of buffers has its index in its name.
        let starts = |block: &&str| name.strip_prefix(block).is_some_and(|it| it.starts_with('.'));
        let block = blocks.iter().map(|it| it.0).find(starts);
        let (root, path) = block.map_or(split_name(name), |it| name.split_at(it.len()));
        let found =
            [&blocks, &members].map(|all| Vec::from_iter(all.iter().filter(|it| it.0 == root)));
        Err(Error::usage(match found.iter().find(|it| !it.is_empty()).map(Vec::as_slice) {
            Some(&[&(_, index, member)]) => return Ok((index, member.follow(path)?)),
            Some(_) => {
                "several blocks have that name or member; put the block's name before it".into()
            }
            None if members.is_empty() && others.is_empty() => {
                "the module names nothing that can be set".into()
            }
            None => {
                let whole =
                    members.iter().map(|it| format!("{}.{}", self.parameters()[it.1].name, it.0));
                let names: Vec<_> = others.iter().cloned().chain(whole).collect();
                format!("nothing has that name; the names are {}", names.join(", "))
            }
        }))
    }
}
