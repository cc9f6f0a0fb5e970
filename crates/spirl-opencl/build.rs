//! Chooses how the driver is linked.

fn main() {
    // A loader may close the driver while its threads live, so its code must stay mapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
