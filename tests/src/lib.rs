//! Conformance, stage, image and command-line tests.
