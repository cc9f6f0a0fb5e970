//! Facts about this machine.

use std::fs;

/// A number from `sysconf`, or 0 where the system has none.
fn configured(name: libc::c_int) -> u64 {
    // SAFETY: it takes any name.
    unsafe { libc::sysconf(name) }.try_into().unwrap_or(0)
}

pub fn memory_bytes() -> u64 {
    configured(libc::_SC_PHYS_PAGES) * configured(libc::_SC_PAGESIZE)
}

/// The largest buffer, which leaves room for the application's own copy.
pub fn max_allocation() -> usize {
    (memory_bytes() / 2) as usize
}

pub fn cache_bytes() -> u64 {
    configured(libc::_SC_LEVEL3_CACHE_SIZE).max(configured(libc::_SC_LEVEL2_CACHE_SIZE))
}

pub fn cache_line_bytes() -> u32 {
    configured(libc::_SC_LEVEL1_DCACHE_LINESIZE) as u32
}

fn processor(field: &str) -> Option<String> {
    let all = fs::read_to_string("/proc/cpuinfo").ok()?;
    let mut fields = all.lines().filter_map(|line| line.split_once(':'));
    Some(fields.find(|(name, _)| name.trim() == field)?.1.trim().to_owned())
}

pub fn name() -> String {
    processor("model name").unwrap_or_else(|| format!("{} CPU", std::env::consts::ARCH))
}

/// The processor's maker, and its PCI id or else 0.
pub fn vendor() -> (String, u32) {
    let name = processor("vendor_id").unwrap_or_else(|| "unknown".to_owned());
    let id = match name.as_str() {
        "GenuineIntel" => 0x8086,
        "AuthenticAMD" => 0x1022,
        _ => 0,
    };
    (name, id)
}

/// The highest frequency where the system tells it, or else the present one.
pub fn megahertz() -> u32 {
    let highest = fs::read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
    let highest = highest.ok().and_then(|kilohertz| kilohertz.trim().parse::<u32>().ok());
    let present = || Some(processor("cpu MHz")?.parse::<f64>().ok()? as u32);
    highest.map(|kilohertz| kilohertz / 1000).or_else(present).unwrap_or(0)
}

pub fn vector_bytes() -> u32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        return if is_x86_feature_detected!("avx512bw") { 64 } else { 32 };
    }
    16
}

/// Nanoseconds on the clock that the host and the device share.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
