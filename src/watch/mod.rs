//! What a command changed in the workspace.
