//! Counts the bytes that a thread holds on the heap.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

thread_local! {
    // An atomic would slow down the contestants that allocate most.
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` unchanged, and the counter neither allocates nor panics.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn count(bytes: isize) {
    HELD.set(HELD.get().wrapping_add(bytes));
}

/// Also returns the bytes that `work` allocated on this thread, less those that it freed.
pub fn growth<T>(work: impl FnOnce() -> T) -> (T, isize) {
    let before = HELD.get();
    let result = work();
    (result, HELD.get().wrapping_sub(before))
}

/// Hides `work` from an enclosing [`growth`], for memory that passes to another owner.
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let (result, bytes) = growth(work);
    count(-bytes);
    result
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn only_what_is_kept_and_not_handed_over_counts() {
        let (_buffers, bytes) = growth(|| {
            drop(black_box(vec![1u8; 500]));
            let mut kept = black_box(vec![0u8; 10]);
            kept.reserve_exact(90);
            black_box((kept, uncounted(|| vec![1u8; 7000])))
        });
        assert_eq!(bytes, 100);
    }
}
