//! Tools that run programs.
