//! What the host's and the device's sieve for doubled faces must agree on.

/// A triangle that is this much longer than wide has no normal to rely on.
pub const SLIVER_ASPECT: f32 = 1e6;
/// A normal is within 55° of its nearest axis, so one that is 30° further off still has this part along it.
pub const LEAST_LEAN: f32 = 0.08;

/// The triangles that pass the sieve, in order. Each is a place among the primitives that were
/// sieved together, and an element of that primitive.
pub type Suspects = Vec<(u32, u32)>;

/// The length of the hash table in which vertices at one position meet. It is a multiple of 4.
pub fn table_bytes(vertex_count: usize) -> usize {
    4 * vertex_count.next_power_of_two()
}
