//! `tickwire measure`, run as a user runs it.

mod workspace;

mod errors;
mod figures;
mod limits;
mod odd_traces;
mod outputs;
mod report;
mod wire_bytes;
