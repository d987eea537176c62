//! Zeroed arrays that start on a page, and use huge pages where the system has them.
//!
//! The samplers read their tables at random, and with small pages most reads would miss the TLB.
//! A table's memory also goes back to the system when it is dropped, which a `Vec`'s may not.

use std::alloc::{Layout, handle_alloc_error};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::Result;

const HUGE_PAGE: usize = 1 << 21;

pub struct Pages<T> {
    map: MmapMut,
    bytes: usize,
    items: PhantomData<T>,
}

impl<T> Pages<T> {
    pub fn zeroed(length: usize) -> Result<Self> {
        let bytes = length * size_of::<T>();
        // Linux aligns a whole number of huge pages, which a small table is not worth.
        let unit = if bytes > HUGE_PAGE / 2 { HUGE_PAGE } else { 1 };
        let map = MmapMut::map_anon(bytes.next_multiple_of(unit))?;
        // A large table's last part stays in small pages, to waste none. A refusal costs only speed.
        #[cfg(target_os = "linux")]
        {
            let huge = (bytes - bytes % HUGE_PAGE).max(HUGE_PAGE).min(map.len());
            map.advise_range(memmap2::Advice::HugePage, 0, huge).ok();
        }
        Ok(Self {
            map,
            bytes,
            items: PhantomData,
        })
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[..self.bytes])
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[..self.bytes])
    }
}

impl<T: Pod> Clone for Pages<T> {
    fn clone(&self) -> Self {
        // As a `Vec` does, when there is no memory for it.
        let give_up = |_| handle_alloc_error(Layout::for_value(&self[..]));
        let mut copy = Self::zeroed(self.len()).unwrap_or_else(give_up);
        copy.copy_from_slice(self);
        copy
    }
}
