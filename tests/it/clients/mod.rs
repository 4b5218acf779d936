//! The command line and the bundled client.

mod model;
