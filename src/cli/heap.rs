//! Huge pages for the heap of a process that translates one module and ends.
//!
//! Such a process spends a tenth of its time on the first touch of each small page of IR.
#![allow(unsafe_code)]

/// Asks for huge pages under the next allocations. Nothing depends on whether it gets them.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn prefer_huge_pages() {
    const RESERVE: i32 = 128 << 20;
    const HUGE_PAGE: usize = 2 << 20;
    /// The most that glibc accepts.
    const LARGEST_ON_HEAP: i32 = 32 << 20;
    // SAFETY: the block is freed once and never touched, and the advice changes no contents.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_ON_HEAP);
        libc::mallopt(libc::M_TOP_PAD, RESERVE);
        // This grows the heap by the reserve. Its start is left to small pages, which cost a small
        // module less than clearing a huge one.
        let block = std::hint::black_box(libc::malloc(HUGE_PAGE));
        let start = block.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
        libc::madvise(start, RESERVE as usize, libc::MADV_HUGEPAGE);
        libc::free(block);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prefer_huge_pages() {}
