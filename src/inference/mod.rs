//! The topics of tweets under a fitted model.
