//! Tests of acp.
