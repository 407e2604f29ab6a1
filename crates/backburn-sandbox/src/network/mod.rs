//! The ways through a sandbox's own network.
//!
//! [`Inside`] opens listening sockets in the sandbox's namespace and hands them to [`Outside`], which accepts on them
//! and takes every decision. No socket of the host's namespace ever goes the other way.

mod gate;
mod http;
mod inside;
mod link;
mod origin;
mod outside;
mod ports;
mod proxy;
mod registries;
mod relay;
mod settings;
mod tls;
mod upstream;

pub use inside::Inside;
pub use outside::Outside;
