//! Zeroed arrays that start on a page, and use huge pages where the system has them.
//!
//! The sampler reads its tables at random, and with small pages most reads would miss the TLB.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::Result;

pub struct Pages<T>(MmapMut, PhantomData<T>);

impl<T> Pages<T> {
    pub fn zeroed(length: usize) -> Result<Self> {
        let map = MmapMut::map_anon(length * size_of::<T>())?;
        // A refusal costs only speed.
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        Ok(Self(map, PhantomData))
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
