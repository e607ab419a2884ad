//! `tickwire inspect`, run as a user runs it.

mod errors;
mod export;
mod harbour;
mod printing;
