//! Stores that earlier versions wrote, stores and files that fail, and input that is mangled.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../cli_support/mod.rs"]
mod cli_support;
#[path = "../../../backburn-guard/tests/stores/cluster.rs"]
mod cluster;
#[path = "../../../../fuzz/src/lib.rs"]
mod entry_points;
#[path = "../mcp_support/mod.rs"]
mod mcp_support;
#[path = "../team_support/mod.rs"]
mod team_support;

mod failing;
mod mutations;
mod stored;
