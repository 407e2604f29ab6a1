//! Hooks for coding agents: each client's payloads become events, and decisions become what that client obeys.

mod client;

pub use client::Client;
