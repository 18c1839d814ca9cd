//! Scene and camera file loaders for Rastrum.
