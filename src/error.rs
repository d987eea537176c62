//! The ways in which the core can fail.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller's data or settings cannot be used. The text names the cause and the remedy.
    #[error("{0}")]
    Input(String),
    #[error("interrupted")]
    Interrupted,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns `Error::Input` with the formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::error::Error::Input(format!($($message)+))),
        }
    };
}
