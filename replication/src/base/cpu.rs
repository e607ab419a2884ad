//! Runs a hot loop with the widest instructions that the processor has.
//!
//! The loop is plain Rust, compiled once for each instruction set. It uses only integer operations
//! and those float operations that IEEE 754 fixes, so every version gives the same bits.

/// Calls `work`, which must be an `#[inline(always)]` closure for its code to be compiled anew.
#[inline(always)]
#[cfg_attr(
    target_arch = "x86_64",
    expect(unsafe_code, reason = "it calls a `target_feature` function")
)]
pub(crate) fn with_vector_instructions<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        // SAFETY: the processor has every feature that the function enables.
        return unsafe { with_avx2(work) };
    }
    work()
}

#[cfg(target_arch = "x86_64")]
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    work()
}

#[cfg(target_arch = "x86_64")]
fn has_avx2() -> bool {
    #[cfg(test)]
    if IS_PORTABLE.get() {
        return false;
    }
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
}

#[cfg(test)]
thread_local! {
    /// Makes this thread use the instructions that every processor of its kind has.
    pub(crate) static IS_PORTABLE: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}
