//! The rastrum command.
