//! The bundled stdio client.
