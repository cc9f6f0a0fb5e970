//! Functions whose address is taken. A call through a pointer has no attributes in SPIR-V, so it could
//! not pass a copy or an extended integer as its callee expects. The pointer therefore leads to a
//! *thunk*, which takes plain parameters and calls the function directly.

use super::Legalizer;
use super::symbols::{forwarder, redirect_all_but_calls};
use crate::Result;
use crate::llvm::{AttributePlace, Linkage, Value};
use crate::write::target::is_kernel;

/// The attributes of a parameter that the caller has to know of.
const PASSING: [&str; 4] = ["byval", "sret", "signext", "zeroext"];

pub(super) fn add_thunks(it: &Legalizer) -> Result<()> {
    let is_wanted = |&function: &Value<'_>| {
        !is_kernel(function) && has_passing_attribute(function) && is_address_taken(function)
    };
    for function in it.module.functions().filter(is_wanted).collect::<Vec<_>>() {
        let thunk = forwarder(it, function);
        thunk.set_name(&format!("{}.thunk", function.name()));
        thunk.set_linkage(Linkage::Internal);
        for place in parameter_places(thunk) {
            PASSING.iter().for_each(|name| thunk.remove_attribute(place, name));
        }
        redirect_all_but_calls(function, thunk);
    }
    Ok(())
}

fn parameter_places(function: Value<'_>) -> impl Iterator<Item = AttributePlace> {
    (0..function.parameters().count() as u32).map(AttributePlace::Parameter)
}

fn has_passing_attribute(function: Value<'_>) -> bool {
    parameter_places(function)
        .any(|place| PASSING.iter().any(|name| function.attribute(place, name).is_some()))
}

fn is_address_taken(function: Value<'_>) -> bool {
    function.users().any(|user| {
        user.called_function() != Some(function) || user.arguments().any(|it| it == function)
    })
}
