//! Listing, searching, routed commands, and the undo of what commands change.

mod tracker;
