//! Intel's motion estimation in OpenCL C: `cl_intel_device_side_avc_motion_estimation`.

use spirv::Op;

use super::{Call, Role, signed};
use crate::builtin::Row;
use crate::llvm::Value;
use crate::translate::Output;
use crate::translate::declaration::opaque::{Opaque, motion_name};

/// Where a function's name is not its instruction's. Most of these are overloads.
const RENAMED: &[(&str, &str)] = &[
    ("get_best_inter_distortions", "get_best_inter_distortion"),
    ("get_inter_minor_shape", "get_inter_minor_shapes"),
    ("get_streamout_single_reference", "get_streamout"),
    ("get_streamout_dual_reference", "get_streamout"),
    ("multi_reference_interlaced", "multi_reference"),
    ("configure_ipe_luma_chroma", "configure_ipe"),
    ("configure_ipe_luma", "configure_ipe"),
    ("sic_set_bilinear", "sic_set_skc_bilinear"),
];

fn function_name(op: Op) -> String {
    let name = motion_name(op);
    let renamed = RENAMED.iter().find(|(old, _)| name.contains(old));
    renamed.map(|(old, new)| name.replace(old, new)).unwrap_or(name)
}

impl<'c> Output<'c> {
    /// SPIR-V pairs each image with the sampler. The function takes that once, before the payload.
    pub(super) fn estimate_motion(&self, call: &Call<'c>, row: Row) -> Value<'c> {
        let (mut arguments, mut sampler) = (Vec::new(), None);
        for operand in &call.operands {
            if let Role::Opaque(Opaque::VmeImage(image)) = operand.role
                && let Some([image, its_sampler]) = self.unpair(operand.value, image)
            {
                arguments.push(image);
                sampler.get_or_insert(its_sampler);
                continue;
            }
            if matches!(operand.role, Role::Opaque(_)) {
                arguments.extend(sampler.take());
            }
            arguments.push(operand.argument());
        }
        let arguments = signed(row.opencl_signs, arguments);
        self.call_mangled(&function_name(call.op()), &arguments, call.result, row)
    }
}
