//! Records that stay in memory while they fit, and go to a scratch file after that.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytemuck::Pod;

use crate::error::Result;

enum Record<T> {
    Held(Vec<T>),
    Spilled { start: u64, len: usize },
}

pub struct Spool<T> {
    records: Vec<Record<T>>,
    room: usize,
    folder: PathBuf,
    /// Has no name, so even a killed process leaves nothing behind.
    file: Option<Mutex<File>>,
}

impl<T: Pod> Spool<T> {
    pub fn new(room: usize, folder: &Path) -> Self {
        Self {
            records: Vec::new(),
            room,
            folder: folder.to_owned(),
            file: None,
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn push(&mut self, record: Vec<T>) -> Result<()> {
        if let Some(room) = self.room.checked_sub(record.capacity() * size_of::<T>()) {
            self.room = room;
            self.records.push(Record::Held(record));
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(tempfile::tempfile_in(&self.folder)?)),
        };
        let file = file.get_mut().expect("no reader panics");
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytemuck::cast_slice(&record))?;
        let len = record.len();
        self.records.push(Record::Spilled { start, len });
        Ok(())
    }

    /// As `get`, for the last time.
    pub fn take(&mut self, index: usize) -> Result<Vec<T>> {
        match &mut self.records[index] {
            Record::Held(record) => Ok(std::mem::take(record)),
            Record::Spilled { .. } => self.get(index).map(Cow::into_owned),
        }
    }

    pub fn get(&self, index: usize) -> Result<Cow<'_, [T]>> {
        match self.records[index] {
            Record::Held(ref record) => Ok(Cow::Borrowed(record)),
            Record::Spilled { start, len } => {
                let mut record = vec![T::zeroed(); len];
                let file = self.file.as_ref().expect("a record was spilled");
                let mut file = file.lock().expect("no reader panics");
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(bytemuck::cast_slice_mut(&mut record))?;
                Ok(Cow::Owned(record))
            }
        }
    }
}
