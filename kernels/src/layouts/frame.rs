//! What both pipelines share.

use crate::Span;

shared! {
    /// Threads in a block of the clear kernel.
    const CLEAR_THREADS: u32 = 256;

    structs {
        /// The parameters of the clear kernel.
        struct ClearParams {
            /// The pixels.
            keys: Span<u64>,
        }
    }
}
