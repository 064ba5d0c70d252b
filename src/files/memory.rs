//! Room for the contents of a large file.

use rustix::mm::{Advice, madvise};

use crate::error::{Result, usage};

const HUGE_PAGE: usize = 2 << 20;

/// An empty vector that will hold `count` items, or an error where the machine has no such room.
pub(super) fn room_for<T>(count: u64) -> Result<Vec<T>> {
    let mut items = Vec::<T>::new();
    items.try_reserve_exact(count as usize).map_err(|_| {
        let mib = count.saturating_mul(size_of::<T>() as u64) >> 20;
        usage!("it needs {mib} MiB of memory, which this machine does not have; split it")
    })?;
    let start = items.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let pages = (items.capacity() * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE;
    if pages > 0 {
        // SAFETY: the range lies within the allocation, and the advice changes no contents. Filling
        // small pages one fault at a time takes longer than reading the file.
        let _ =
            unsafe { madvise(start.add(skipped).cast(), pages * HUGE_PAGE, Advice::LinuxHugepage) };
    }
    Ok(items)
}
