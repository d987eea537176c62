//! Numbering words in the order in which they are met.

use foldhash::HashMap;

#[derive(Clone, Default)]
pub struct Lexicon {
    /// Words of up to 16 bytes are their own keys, so a look-up follows no pointer.
    short: HashMap<(u64, u64), u32>,
    long: HashMap<Box<str>, u32>,
    spellings: String,
    ends: Vec<usize>,
}

impl Lexicon {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn word(&self, number: u32) -> &str {
        let start = number.checked_sub(1).map_or(0, |n| self.ends[n as usize]);
        &self.spellings[start..self.ends[number as usize]]
    }

    /// The number of a word without NUL in it. A new word gets the next number.
    #[inline]
    pub fn number(&mut self, word: &str) -> u32 {
        let known = match packed(word.as_bytes()) {
            Some(key) => self.short.get(&key),
            None => self.long.get(word),
        };
        known.copied().unwrap_or_else(|| self.add(word))
    }

    #[cold]
    fn add(&mut self, word: &str) -> u32 {
        let number = self.len() as u32;
        match packed(word.as_bytes()) {
            Some(key) => self.short.insert(key, number),
            None => self.long.insert(word.into(), number),
        };
        self.spellings.push_str(word);
        self.ends.push(self.spellings.len());
        number
    }
}

/// The bytes padded with zeros, gathered by overlapping loads instead of a copy.
#[inline]
fn packed(bytes: &[u8]) -> Option<(u64, u64)> {
    let n = bytes.len();
    match n {
        0 => Some((0, 0)),
        1..4 => {
            let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
            Some((byte(0) | byte(n / 2) | byte(n - 1), 0))
        }
        4..=8 => {
            let first = u64::from(u32::from_le_bytes(*bytes.first_chunk()?));
            let last = u64::from(u32::from_le_bytes(*bytes.last_chunk()?));
            Some((first | last << (8 * (n - 4)), 0))
        }
        9..=16 => {
            let first = u64::from_le_bytes(*bytes.first_chunk()?);
            let last = u64::from_le_bytes(*bytes.last_chunk()?);
            Some((first, last >> (8 * (16 - n))))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_differ_in_one_byte_or_in_length_get_their_own_numbers() {
        let mut words = Vec::new();
        for length in 0..20 {
            words.push("a".repeat(length));
            words.extend((0..length).map(|at| "a".repeat(at) + "b" + &"a".repeat(length - at - 1)));
        }
        let mut lexicon = Lexicon::default();
        for _ in 0..2 {
            for (number, word) in (0..).zip(&words) {
                assert_eq!(lexicon.number(word), number);
                assert_eq!(lexicon.word(number), word);
            }
        }
    }
}
