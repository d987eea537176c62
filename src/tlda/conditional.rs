//! The Gibbs conditional of a tweet's topic, as the equation has it.

/// The log of a topic's weight for one tweet, with every count taken without that tweet:
///
/// ```text
/// p(z=k) ~ (n_uk + alpha_k) prod_w prod_{j<c_w} (n_kw + beta + j) / prod_{i<m} (n_k + V beta + i)
/// ```
///
/// `tokens` gives `(n_kw, j)` for each of the tweet's m topic tokens, where j counts the copies of
/// the token's word that came before it.
#[inline]
pub fn log_topic_weight(
    author_weight: f64,
    tokens: impl IntoIterator<Item = (u32, u32)>,
    n_k: u32,
    beta: f64,
    v_beta: f64,
) -> f64 {
    let (mut log_weight, mut weight) = (0.0, author_weight);
    for (i, (n_kw, j)) in (0u32..).zip(tokens) {
        weight *= (f64::from(n_kw + j) + beta) / (f64::from(n_k + i) + v_beta);
        if weight < 1e-200 {
            (log_weight, weight) = (log_weight + libm::log(weight), 1.0);
        }
    }
    log_weight + libm::log(weight)
}
