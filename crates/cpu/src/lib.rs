//! The CPU back end of Rastrum.
