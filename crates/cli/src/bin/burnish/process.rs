//! The threads, the clock and the memory of this process.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Starts the threads that load, build and render, and returns how many there are.
pub fn start_threads(asked: Option<u16>) -> Result<usize> {
    let threads = asked.map_or_else(burnish_cli::granted_cores, usize::from);
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()
        .with_context(|| format!("cannot start {threads} threads"))?;
    Ok(threads)
}

/// glibc would keep what loading and building have freed, tens of bytes a triangle, for the whole render.
#[allow(unsafe_code)]
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer, is thread-safe, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
