//! Copies of a few hundred bytes, which a kernel makes sooner than a copy engine does.

use bytemuck::{Pod, Zeroable};
use rastrum_core::Result;
use rastrum_kernels::layouts::{CARRIED_WORDS, SmallCopiesParams, SmallCopy};
use rastrum_kernels::{COPY_SMALL, Span};

use crate::{Buffer, Device, Launch};

/// Gathers the small uploads of a frame into the parameters of one launch.
pub struct Uploads {
    params: SmallCopiesParams,
    count: usize,
    words: usize,
}

impl Default for Uploads {
    fn default() -> Self {
        Self { params: Zeroable::zeroed(), count: 0, words: 0 }
    }
}

impl Uploads {
    /// Like `Buffer::assign`, but the values may arrive only with `queue`.
    pub fn assign<T: Pod>(&mut self, buffer: &mut Buffer<T>, values: &[T]) -> Result<()> {
        let words: &[u32] = bytemuck::cast_slice(values);
        let room = self.params.words.get_mut(self.words..self.words + words.len());
        let (Some(room), Some(copy), false) =
            (room, self.params.copies.get_mut(self.count), words.is_empty())
        else {
            return buffer.assign(values);
        };
        buffer.resize(values.len())?;
        room.copy_from_slice(words);
        (copy.target, copy.first_word) = (buffer.span().cast(), self.words as u64);
        (self.count, self.words) = (self.count + 1, self.words + words.len());
        Ok(())
    }

    /// Sends what has been gathered.
    pub fn queue(self, device: &dyn Device) -> Result<()> {
        match self.count {
            0 => Ok(()),
            count => device.queue(&[Launch::new(COPY_SMALL, count as u32, &self.params)]),
        }
    }
}

/// Fills `values` from `buffer`, whose elements are whole words. It is for the few that a frame waits for.
pub fn read_few<T: Pod>(device: &dyn Device, buffer: &Buffer<T>, values: &mut [T]) -> Result<()> {
    if size_of_val(values) > 4 * CARRIED_WORDS as usize {
        return buffer.read(0, values);
    }
    let source = buffer.slice(0, values.len()).cast::<u32>();
    let copy = |_, staged| {
        let mut params = SmallCopiesParams::zeroed();
        params.copies[0] =
            SmallCopy { target: Span::new(staged, source.count()), source, first_word: 0 };
        Launch::new(COPY_SMALL, 1, &params)
    };
    device.download_from(&copy, bytemuck::cast_slice_mut(values))
}
