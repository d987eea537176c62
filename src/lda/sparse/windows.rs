//! Whole-number upper bounds on `1 / (n_k + V beta)`, times each of its factors.
//!
//! A bound takes `n_k` at the low end of a narrow window, so moving a token needs no division
//! until the topic leaves its window.

use crate::lda::Priors;

/// What every window of a block is worked out from.
#[derive(Clone, Copy, Default)]
pub struct Units {
    pub beta: f64,
    pub n_words: f64,
    /// The whole number that stands for 1.
    pub scale: f64,
}

pub struct Window {
    /// The bounds hold while `n_k` lies from `least` to `least + width`.
    pub least: u32,
    pub width: u16,
    /// The bound on `1 / (n_k + V beta)` times 1, alpha, beta, and alpha beta.
    pub weight_step: u64,
    pub word_step: u64,
    pub floor: u64,
    pub smoothing: u64,
    /// The conditional is at least this share, out of 2^32, of its bound.
    pub sure: u32,
}

impl Units {
    pub fn new(priors: &Priors, n_words: usize, longest_pool: u32) -> Self {
        // No weight's bound exceeds 4, so no sum reaches 2^63.
        let most = f64::from(longest_pool) + priors.alpha.iter().sum::<f64>();
        Self {
            beta: priors.beta,
            n_words: n_words as f64,
            scale: (1u64 << 60) as f64 / most,
        }
    }

    #[inline(always)]
    pub fn window(&self, n_k: u32, alpha: f64) -> Window {
        let v_beta = self.n_words * self.beta;
        // About a cube root: a wider window is left less often, but rejects more draws.
        let size = (f64::from(n_k) + v_beta).clamp(1.0, 1e9) as u32;
        let reach = (size / 32).min(1 << ((size.ilog2() + 1) / 3));
        let (least, most) = (n_k.saturating_sub(reach), n_k + reach);
        // A token is drawn from counts that leave it out, and `n_k` is never below `n_kw`.
        let lowest = f64::from(least.saturating_sub(1));
        let step = self.scale / (lowest.max(1.0) + v_beta);
        let floor = self.scale * self.beta / (lowest + v_beta);
        let terms = [step, step * alpha, floor, floor * alpha];
        let [weight_step, word_step, floor, smoothing] = terms.map(|term| term as i64 as u64 + 1);
        let coarsest = weight_step.min(word_step).min(floor).min(smoothing) as i64 as f64;
        let highest = f64::from(most.max(1));
        let share = (lowest + v_beta) / (highest + v_beta) * (1.0 - 1.0 / coarsest);
        Window {
            least,
            width: (most - least) as u16,
            weight_step,
            word_step,
            floor,
            smoothing,
            sure: (share * (1u64 << 32) as f64) as u32,
        }
    }
}
