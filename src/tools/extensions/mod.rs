//! Tools that reach beyond the workspace.
