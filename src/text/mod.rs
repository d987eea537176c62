//! From text to word numbers.
//!
//! A text is normalised (`normalise`), cut into pieces (`scan`, with `plain` as its fast path), and
//! its pieces are numbered (`lexicon`). Aliases and phrases are then replaced (`rewrite`), and last
//! the function words of the text's language are dropped (`languages`). `tokenizer` chains these
//! steps.

mod characters;
pub mod languages;
mod lexicon;
mod normalise;
mod plain;
mod rewrite;
mod scan;
mod tokenizer;
pub mod vocabulary;

pub use tokenizer::{Settings, Text, Tokenizer, spell};
