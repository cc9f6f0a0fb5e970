//! Chooses how the library is linked.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libspirl_c.so");
    // Threads that have called it run its destructors when they end, even after `dlclose`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
