//! Threads for one job.

use crate::ensure;
use crate::error::Result;

pub const MAX_THREADS: usize = 1024;

/// Runs `job` with rayon's parallel iterators spread over `threads` threads.
///
/// The pool lives for this job alone, because rayon's global pool hangs after a fork.
pub fn with_threads<T: Send>(threads: usize, job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    ensure!(
        (1..=MAX_THREADS).contains(&threads),
        "threads must be from 1 to {MAX_THREADS}, not {threads}"
    );
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .map_err(std::io::Error::other)?
        .install(job)
}
