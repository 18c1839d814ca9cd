//! Small copies that a kernel makes.

use crate::Span;

shared! {
    /// Threads in a block of that kernel.
    const SMALL_COPY_THREADS: u32 = 128;
    /// The most copies in a launch.
    const SMALL_COPIES: u32 = 6;
    /// The most words that a launch carries.
    const CARRIED_WORDS: u32 = 512;

    structs {
        /// One copy.
        struct SmallCopy {
            /// It is filled.
            target: Span<u32>,
            /// As long as the target, or empty.
            source: Span<u32>,
            /// Where it starts among the carried words, if it has no source.
            first_word: u64,
        }

        /// The parameters of the kernel.
        struct SmallCopiesParams {
            /// One for each block.
            copies: [SmallCopy; SMALL_COPIES as usize],
            /// What comes from the host.
            words: [u32; CARRIED_WORDS as usize],
        }
    }
}
