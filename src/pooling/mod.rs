//! The pooling schemes' loops over tokens.
