//! Which commands need no approval, and which text is secret.
