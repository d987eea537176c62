//! Collapsed Gibbs sampling for Twitter-LDA.
