// Each call has the symbol that clang gave it.
// build: -O0 -cl-no-stdinc -include opencl-c.h --spirv-ext=+SPV_INTEL_device_side_avc_motion_estimation
// test: translate
// check: @_Z34intel_sub_group_avc_ime_initializeDv2_thh(
// check: @_Z42intel_sub_group_avc_ime_set_dual_referenceDv2_sS_h37ocl_intel_sub_group_avc_ime_payload_t(
// check: @_Z52intel_sub_group_avc_ime_evaluate_with_dual_reference14ocl_image2d_roS_S_11ocl_sampler37ocl_intel_sub_group_avc_ime_payload_t(
// check: @_Z49intel_sub_group_avc_mce_get_best_inter_distortion36ocl_intel_sub_group_avc_mce_result_t(
// test: translate --builtins spirv
// check: call spir_func target("spirv.VmeImageINTEL", void, 1, 0, 0, 0, 0, 0, 0) @_Z21__spirv_VmeImageINTEL
#pragma OPENCL EXTENSION cl_intel_device_side_avc_motion_estimation : enable
kernel void k(image2d_t now, image2d_t before, image2d_t after, sampler_t sampler, global ushort *out) {
    intel_sub_group_avc_ime_payload_t job = intel_sub_group_avc_ime_initialize((ushort2)0, 1, 2);
    job = intel_sub_group_avc_ime_set_dual_reference((short2)-1, (short2)1, 0, job);
    *out = intel_sub_group_avc_mce_get_best_inter_distortion(intel_sub_group_avc_ime_convert_to_mce_result(
        intel_sub_group_avc_ime_evaluate_with_dual_reference(now, before, after, sampler, job)));
}
