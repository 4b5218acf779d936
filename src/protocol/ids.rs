//! Identifiers. Each is an opaque string on the wire and a type of its own in Rust.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub struct $name(pub String);

        impl $name {
            /// A new id, with 60 random bits.
            pub fn random() -> Self {
                Self(format!("{:015x}", uuid::Uuid::new_v4().as_u64_pair().1 & (u64::MAX >> 4)))
            }

            /// The id as it is written on the wire.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(id: &str) -> Self {
                Self(id.to_owned())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(&self.0)
            }
        }
    )*};
}

ids! {
    /// Names a conversation.
    SessionId,
    /// Names a turn, or an undo.
    TurnId,
    /// Names a tool call.
    CallId,
    /// Names a question to the user.
    ApprovalId,
    /// Names a hunk, while it is proposed and after it has landed.
    HunkId,
    /// Names a background job, such as `bg-1`.
    JobId,
}
