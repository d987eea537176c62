//! Counts of the tweets that hold each pair of words.
