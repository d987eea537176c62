//! Replacing runs of word numbers by one number: aliases and phrases.

use foldhash::HashMap;

const ROOT: u32 = 0;

/// A trie of the runs to replace.
#[derive(Default)]
pub struct Rewrites {
    children: HashMap<(u32, u32), u32>,
    replacements: HashMap<u32, u32>,
}

impl Rewrites {
    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    pub fn add(&mut self, run: &[u32], replacement: u32) {
        let node = run.iter().fold(ROOT, |node, &word| {
            let fresh = self.children.len() as u32 + 1;
            *self.children.entry((node, word)).or_insert(fresh)
        });
        self.replacements.insert(node, replacement);
    }

    /// Goes left to right, and replaces the longest run that starts at each place.
    pub fn apply(&self, words: &mut Vec<u32>) {
        if self.is_empty() {
            return;
        }
        let (mut read, mut written) = (0, 0);
        while read < words.len() {
            let (length, word) = self.longest(&words[read..]).unwrap_or((1, words[read]));
            words[written] = word;
            read += length;
            written += 1;
        }
        words.truncate(written);
    }

    fn longest(&self, words: &[u32]) -> Option<(usize, u32)> {
        let nodes = words.iter().scan(ROOT, |node, &word| {
            *node = *self.children.get(&(*node, word))?;
            Some(*node)
        });
        (1..)
            .zip(nodes)
            .filter_map(|(length, node)| Some((length, *self.replacements.get(&node)?)))
            .last()
    }
}
