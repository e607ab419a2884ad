//! `tickwire inspect`, run as a user runs it.

mod errors;
mod export;
mod fixture;
mod printing;
