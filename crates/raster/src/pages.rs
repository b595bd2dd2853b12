//! Huge pages for large, new images, which otherwise spend more time in page faults than in drawing.

#![allow(unsafe_code)]

/// Asks the system to back `memory` with huge pages, if it is large. Only Linux needs asking.
pub fn prefer_huge<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = memory.as_mut_ptr().cast::<u8>();
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
        let length = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if length > HUGE_PAGE {
            // SAFETY: the range is whole pages inside `memory`, and this advice changes no contents. It may be refused.
            unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = memory;
}
