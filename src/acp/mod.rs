//! The agent over the Agent Client Protocol.
