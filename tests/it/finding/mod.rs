//! Tests of finding.
