//! Finds why two back ends differ in a pixel, for `rastrum compare` and `rastrum test`. This visits
//! every pixel, so it stands outside the command's crate, which is compiled without optimisation.
//!
//! This crate is internal. Programs should depend on `rastrum`.

#![allow(missing_docs, reason = "only the command uses this crate")]

pub mod causes;
pub mod levels;
pub mod rendering;
pub mod survey;

use std::sync::Arc;

use rastrum::{Camera, Scene, Settings};

/// What the back ends draw. Only the first camera's view is looked at.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub scene: &'a Arc<Scene>,
    pub cameras: &'a [Camera],
    pub settings: &'a Settings,
}
