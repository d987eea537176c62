//! Quick logarithms and powers with known error, in *steps*: eighths of a bit.

pub const PER_BIT: f64 = 8.0;
/// `rough` is never further than this from `exact`.
pub const ERROR: f64 = 0.01;

pub fn exact(x: f64) -> f64 {
    libm::log2(x) * PER_BIT
}

pub fn from_nats(log: f64) -> f64 {
    log * (PER_BIT / std::f64::consts::LN_2)
}

/// The exponent of `x`, plus a cubic in its mantissa.
#[inline(always)]
pub fn rough(x: f64) -> f64 {
    let bits = x.to_bits();
    let exponent = f64::from((bits >> 52) as i32 - 1023);
    let f = f64::from_bits(bits & ((1 << 52) - 1) | 1f64.to_bits()) - 1.0;
    (exponent + f + f * (1.0 - f) * (0.42286 - 0.15921 * f)) * PER_BIT
}

/// A whole number of steps that is at least `exact(x)`, for `x` of at least 2^-128.
#[inline(always)]
pub fn above(x: f64) -> i16 {
    ((rough(x) + (ERROR + 1024.0)) as i32 - 1023) as i16
}

/// Read as an integer, a float is a lower bound on its own logarithm, so sums of these bound
/// products that would overflow. `LOW_UNIT` turns them into steps.
#[inline(always)]
pub fn low(x: f64) -> i64 {
    (x.to_bits() as i64 - 1f64.to_bits() as i64) >> 20
}

pub const LOW_UNIT: f64 = PER_BIT / (1u64 << 32) as f64;

/// At most 2^`bits`, and within 7% of it for `bits` from -500 to 500.
#[inline(always)]
pub fn power_below(bits: f64) -> f64 {
    if bits < -500.0 {
        return 0.0;
    }
    // The inverse of `low` overshoots by a factor of up to 1.0615.
    let mantissa = (bits.min(500.0) * (1u64 << 52) as f64) as i64;
    f64::from_bits((1f64.to_bits() as i64 + mantissa) as u64) * 0.94
}

#[test]
fn bounds_hold() {
    for i in -400_000..400_000 {
        let bits = f64::from(i) / 9973.0;
        let x = libm::exp2(bits);
        assert!((rough(x) - exact(x)).abs() < ERROR);
        assert!((0.0..1.1).contains(&(f64::from(above(x)) - exact(x))));
        assert!((-1e-12..0.7).contains(&(exact(x) - low(x) as f64 * LOW_UNIT)));
        assert!((0.93..1.0).contains(&(power_below(bits) / x)));
    }
}
