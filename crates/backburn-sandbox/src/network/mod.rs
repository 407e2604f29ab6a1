//! The ways through a sandbox's own network.
