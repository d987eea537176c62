//! Long work that leaves Python free, reports progress and stops on Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;

use crate::control::Control;
use crate::error::Result;

const POLL: Duration = Duration::from_millis(50);

/// Runs `job` on another thread while this one looks for signals and calls `progress(done)`.
///
/// An exception from either stops the job and is raised. Signals reach only Python's main thread,
/// so raising from `progress` is how work on other threads is cancelled.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    progress: Option<Py<PyAny>>,
    job: impl FnOnce(&Control) -> Result<T> + Send,
) -> PyResult<T> {
    let control = &Control::default();
    let poll = |py: Python<'_>| {
        py.check_signals()?;
        progress.as_ref().map_or(Ok(()), |report| {
            report.call1(py, (control.done(),)).map(drop)
        })
    };
    let outcome = py.detach(|| {
        std::thread::scope(|scope| -> PyResult<T> {
            let (running, finished) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _until_done = running;
                job(control)
            })?;
            while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                Python::attach(poll).inspect_err(|_| control.stop())?;
            }
            Ok(worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    })?;
    poll(py)?;
    Ok(outcome)
}
