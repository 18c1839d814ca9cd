//! The order and the state in which draws reach the colour outputs. See `docs/reference/ordered-output.md`.

use crate::{Draw, DrawList, DrawState, Effects, Settings, Transparency};

/// How much a draw depends on order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    /// It is in [`DrawState::OPAQUE`], so among its like only the nearest fragment matters.
    Opaque,
    /// Its fragments are applied in draw order.
    Ordered,
    /// Its fragments are blended from far to near, together with those of all such draws.
    Sorted,
}

impl DrawList {
    /// Whether a colour output is wanted and depends on more than each sample's nearest surface.
    /// This takes constant time.
    pub fn is_ordered(&self, settings: &Settings) -> bool {
        let blends = settings.blends_all() || (settings.blends_materials() && self.has_blended);
        (blends || !self.states.is_empty()) && settings.outputs.iter().any(|name| name.is_color())
    }

    /// The indices of the draws in the order in which they are drawn: by id, but with blended
    /// materials last.
    pub fn order(&self, settings: &Settings) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.draws.len() as u32).collect();
        order.sort_by_key(|&index| self.draws[index as usize].is_transparent(settings));
        order
    }

    /// The state of one of these draws.
    pub fn state(&self, draw: &Draw, settings: &Settings) -> &DrawState {
        match draw.state {
            Some(index) => &self.states[index as usize],
            None if draw.is_transparent(settings) => &DrawState::BLENDED,
            None => &DrawState::OPAQUE,
        }
    }

    /// How much one of these draws depends on order. `Sorted` draws are the last of all.
    pub fn ordering(&self, draw: &Draw, settings: &Settings) -> Ordering {
        if draw.is_transparent(settings) && settings.transparency == Transparency::Exact {
            Ordering::Sorted
        } else if *self.state(draw, settings) == DrawState::OPAQUE {
            Ordering::Opaque
        } else {
            Ordering::Ordered
        }
    }
}

impl Settings {
    fn blends_all(&self) -> bool {
        self.opacity.is_some() || Effects::of(self).blends
    }
}

impl Draw {
    /// Whether this is blended for its material's sake, rather than by a state of its own.
    pub fn is_transparent(&self, settings: &Settings) -> bool {
        self.state.is_none()
            && (settings.blends_all() || (settings.blends_materials() && self.blended))
    }
}
