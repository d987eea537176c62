//! From text to word numbers.
