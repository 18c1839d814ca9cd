//! Makes shared vertices of corners that have a position and other attributes in common.

const NONE: u32 = u32::MAX;
/// How many vertices at one position are compared. Beyond that a twin is made, which draws the
/// same and keeps the time linear.
const SEARCH_DEPTH: usize = 16;

/// Numbers distinct (position, key) pairs in the order of their first use.
pub struct Welder<Key> {
    /// By position, its latest vertex.
    latest: Vec<u32>,
    /// By vertex, the one before it at the same position.
    earlier: Vec<u32>,
    vertices: Vec<(u32, Key)>,
}

impl<Key: PartialEq> Welder<Key> {
    pub fn new(position_count: usize) -> Self {
        Self { latest: vec![NONE; position_count], earlier: Vec::new(), vertices: Vec::new() }
    }

    pub fn vertex(&mut self, position: u32, key: Key) -> u32 {
        let latest = &mut self.latest[position as usize];
        let mut vertex = *latest;
        for _ in 0..SEARCH_DEPTH {
            match self.vertices.get(vertex as usize) {
                Some((_, known)) if *known == key => return vertex,
                Some(_) => vertex = self.earlier[vertex as usize],
                None => break,
            }
        }
        self.earlier.push(*latest);
        *latest = self.vertices.len() as u32;
        self.vertices.push((position, key));
        *latest
    }

    /// Returns each vertex's position and key, and starts afresh.
    pub fn finish(&mut self) -> Vec<(u32, Key)> {
        for (position, _) in &self.vertices {
            self.latest[*position as usize] = NONE;
        }
        self.earlier.clear();
        std::mem::take(&mut self.vertices)
    }
}
