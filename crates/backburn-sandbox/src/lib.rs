//! Runs a command contained.

pub mod network;
