//! Which vector instructions the kernels use. Every level gives the same results.

use fearless_simd::Level;

use crate::error::{Error, Result};

/// Names the widest instruction set that may be used.
pub const CAP_VARIABLE: &str = "TMCOH_SIMD";

/// The levels that this machine can run, widest first.
pub fn available() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        ("avx512", best.as_avx512().map(Level::Avx512)),
        ("avx2", best.as_avx2().map(Level::Avx2)),
        ("sse4.2", best.as_sse4_2().map(Level::Sse4_2)),
        ("baseline", Some(Level::baseline())),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [("baseline", Some(best))];
    levels
        .into_iter()
        .filter_map(|(name, level)| Some((name, level?)))
        .collect()
}

/// The widest level that the machine has and the cap allows.
pub fn chosen() -> Result<(&'static str, Level)> {
    const WIDEST_FIRST: [&str; 4] = ["avx512", "avx2", "sse4.2", "baseline"];
    let cap = std::env::var(CAP_VARIABLE).unwrap_or_else(|_| WIDEST_FIRST[0].into());
    let allowed: Vec<_> = WIDEST_FIRST
        .into_iter()
        .skip_while(|name| *name != cap)
        .collect();
    available()
        .into_iter()
        .find(|(name, _)| allowed.contains(name))
        .ok_or_else(|| {
            Error::Input(format!(
                "{CAP_VARIABLE} is {cap:?}; use one of {}",
                WIDEST_FIRST.join(", ")
            ))
        })
}

/// For kernels of eight lanes, which AVX-512 only slows: it tempts the compiler into gathers.
pub fn at_most_avx2(level: Level) -> Level {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let level = level.as_avx2().map_or(level, Level::Avx2);
    level
}

/// Asks for the cache line of `address`, which need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads nor faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: every AArch64 processor has `prfm`, which neither reads nor faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly));
    }
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub fn ones(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}
