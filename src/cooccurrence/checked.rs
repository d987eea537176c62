//! A file that opens in constant time and still never yields a damaged byte.
//!
//! It is a run of 4 KiB blocks followed by the CRC-32 of each. A block is checked the first time
//! that it is read.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use memmap2::Mmap;

use crate::error::{Error, Result};

pub const BLOCK: usize = 4096;

pub struct CheckedWriter {
    file: BufWriter<File>,
    checksums: Vec<u32>,
    open_block: crc32fast::Hasher,
    len: u64,
}

impl CheckedWriter {
    pub fn new(file: File) -> Self {
        Self {
            file: BufWriter::with_capacity(1 << 16, file),
            checksums: Vec::new(),
            open_block: crc32fast::Hasher::new(),
            len: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes)?;
        while !bytes.is_empty() {
            let room = BLOCK - (self.len % BLOCK as u64) as usize;
            let head;
            (head, bytes) = bytes.split_at(room.min(bytes.len()));
            self.open_block.update(head);
            self.len += head.len() as u64;
            if head.len() == room {
                let block = std::mem::take(&mut self.open_block);
                self.checksums.push(block.finalize());
            }
        }
        Ok(())
    }

    /// Fills the open block with zeros.
    pub fn end_block(&mut self) -> Result<()> {
        let missing = self.len.next_multiple_of(BLOCK as u64) - self.len;
        self.write(&[0; BLOCK][..missing as usize])
    }

    /// FNV-1a over the checksums of the finished blocks.
    pub fn fingerprint(&self) -> u64 {
        let bytes = self.checksums.iter().flat_map(|sum| sum.to_le_bytes());
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        })
    }

    pub fn finish(mut self) -> Result<File> {
        self.end_block()?;
        for checksum in &self.checksums {
            self.file.write_all(&checksum.to_le_bytes())?;
        }
        Ok(self.file.into_inner().map_err(|error| error.into_error())?)
    }
}

pub struct CheckedFile {
    map: Mmap,
    n_blocks: usize,
    /// Which blocks have been checked. Made on first use, as its size follows the file's.
    checked: OnceLock<Box<[AtomicBool]>>,
    /// What errors call the file.
    name: String,
}

impl CheckedFile {
    pub fn open(file: &File, name: &str) -> Result<Self> {
        // SAFETY: we never change a table's file: a new table replaces it by renaming, which leaves
        // the mapped one as it is. Every offset read from the map is checked against its length.
        Self::new(unsafe { Mmap::map(file)? }, name)
    }

    pub fn from_bytes(bytes: &[u8], name: &str) -> Result<Self> {
        let mut map = memmap2::MmapMut::map_anon(bytes.len())?;
        map.copy_from_slice(bytes);
        Self::new(map.make_read_only()?, name)
    }

    fn new(map: Mmap, name: &str) -> Result<Self> {
        let file = Self {
            n_blocks: map.len() / (BLOCK + 4),
            map,
            checked: OnceLock::new(),
            name: name.to_owned(),
        };
        if file.n_blocks == 0 || file.map.len() != file.n_blocks * (BLOCK + 4) {
            return Err(file.damaged("its counts are cut short"));
        }
        Ok(file)
    }

    pub fn n_blocks(&self) -> usize {
        self.n_blocks
    }

    /// The whole file with its checksums, for copying. Nothing is checked.
    pub fn raw(&self) -> &[u8] {
        &self.map
    }

    /// One block, checked now whether or not it was before.
    pub fn block(&self, index: usize) -> Result<&[u8]> {
        let block = &self.map[index * BLOCK..][..BLOCK];
        let stored = &self.map[self.n_blocks * BLOCK + 4 * index..][..4];
        if crc32fast::hash(block).to_le_bytes() != stored {
            let how = format!("block {index} of its counts does not match its checksum");
            return Err(self.damaged(&how));
        }
        Ok(block)
    }

    pub fn get(&self, range: Range<u64>) -> Result<&[u8]> {
        if range.start > range.end || range.end > (self.n_blocks * BLOCK) as u64 {
            return Err(self.damaged("an offset lies outside its counts"));
        }
        let range = range.start as usize..range.end as usize;
        let unchecked = || (0..self.n_blocks).map(|_| AtomicBool::new(false)).collect();
        let checked = self.checked.get_or_init(unchecked);
        let blocks = range.start / BLOCK..range.end.div_ceil(BLOCK);
        for (index, is_checked) in blocks.clone().zip(&checked[blocks]) {
            if !is_checked.load(Relaxed) {
                self.block(index)?;
                is_checked.store(true, Relaxed);
            }
        }
        Ok(&self.map[range])
    }

    /// Item `index` of an array of little-endian integers, `width` bytes each.
    pub fn integer(&self, array: u64, width: u64, index: u64) -> Result<u64> {
        let start = array.saturating_add(width * index);
        let bytes = self.get(start..start.saturating_add(width))?.iter().rev();
        Ok(bytes.fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    pub fn damaged(&self, how: &str) -> Error {
        let name = &self.name;
        Error::Input(format!(
            "{name} is damaged: {how}; restore it or make the table again"
        ))
    }
}
