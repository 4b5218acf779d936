//! A stored session as one HTML page.
