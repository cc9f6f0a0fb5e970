//! Checks everything that later stages rely on.

use super::Module;
use super::flow::Flow;
use crate::Result;

pub(crate) fn validate(module: &mut Module) -> Result<()> {
    for index in 0..module.functions.len() {
        if module.functions[index].blocks.is_empty() {
            continue;
        }
        let order = Flow::of(module, &module.functions[index]).order;
        let function = &mut module.functions[index];
        for &block in &order {
            function.blocks[block as usize].reachable = true;
        }
        function.order = order;
    }
    Ok(())
}
