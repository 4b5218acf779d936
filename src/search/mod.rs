//! Walking and searching the workspace.
