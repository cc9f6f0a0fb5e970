//! Folds `OpSpecConstantOp`.

use crate::Result;
use crate::model::{ConstantValue, Id, Module};

pub(super) fn fold(_module: &mut Module, _id: Id) -> Result<ConstantValue> {
    Ok(ConstantValue::Expression)
}
