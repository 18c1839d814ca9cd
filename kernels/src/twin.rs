//! Declares a constant or struct once, in Rust, and writes its CUDA twin.

use std::fmt::Debug;
use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

/// A type that has a CUDA twin of the same layout.
pub(crate) trait Twin {
    /// The twin's name.
    fn cuda_type() -> String;

    /// A declaration of `name` with this type.
    fn declare(name: &str) -> String {
        format!("{} {name}", Self::cuda_type())
    }
}

macro_rules! scalar_twins {
    ($($type:ty),+) => {$(
        impl Twin for $type {
            fn cuda_type() -> String {
                stringify!($type).into()
            }
        }
    )+};
}
scalar_twins!(u8, u16, u32, u64, i32, i64, f32, f64);

impl<T: Twin, const N: usize> Twin for [T; N] {
    fn cuda_type() -> String {
        T::declare(&format!("[{N}]"))
    }

    fn declare(name: &str) -> String {
        T::declare(&format!("{name}[{N}]"))
    }
}

/// CUDA's `float4`.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Float4(pub [f32; 4]);

impl Float4 {
    /// The rows of `matrix`, each with a fourth number of 0.
    pub fn rows(matrix: glam::Mat3) -> [Self; 3] {
        [0, 1, 2].map(|row| Self(matrix.row(row).extend(0.0).into()))
    }
}

impl Twin for Float4 {
    fn cuda_type() -> String {
        "float4".into()
    }
}

/// An array in device memory. The emulator checks every index against its length.
#[repr(C)]
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Span<T> {
    address: u64,
    length: u64,
    element: PhantomData<T>,
}

// SAFETY: two u64 and a marker of no size, with no padding.
unsafe impl<T: Pod> Pod for Span<T> {}

impl<T> Span<T> {
    /// `length` elements from `address`.
    pub fn new(address: u64, length: usize) -> Self {
        Self { address, length: length as u64, element: PhantomData }
    }

    /// The number of elements.
    pub fn count(self) -> usize {
        self.length as usize
    }

    /// Where it starts.
    pub fn address(self) -> u64 {
        self.address
    }

    /// `count` elements from `first`.
    pub fn slice(self, first: usize, count: usize) -> Self {
        assert!(first + count <= self.length as usize, "a slice lies within its span");
        Self::new(self.address + (first * size_of::<T>()) as u64, count)
    }

    /// The same bytes as elements of another type.
    pub fn cast<U>(self) -> Span<U> {
        Span::new(self.address, self.length as usize * size_of::<T>() / size_of::<U>())
    }
}

impl<T: Twin> Twin for Span<T> {
    fn cuda_type() -> String {
        format!("Span<{}>", T::cuda_type())
    }
}

/// [`Twin::declare`] of some type.
type Declare = fn(&str) -> String;
/// A constant's name, type and value.
pub(crate) type Constant<'a> = (&'a str, Declare, &'a dyn Debug);

pub(crate) struct Struct<'a> {
    pub name: &'a str,
    pub align: usize,
    pub size: usize,
    /// The name, type and offset of each.
    pub fields: &'a [(&'a str, Declare, usize)],
}

/// This works from tables, because code for each field would take the compiler half a minute.
#[inline(never)]
pub(crate) fn write(header: &mut String, constants: &[Constant], structs: &[Struct]) {
    for (name, declare, value) in constants {
        let value = format!("{value:?}").replace('[', "{").replace(']', "}");
        *header += &format!("constexpr {} = {value};\n", declare(name));
    }
    for Struct { name, align, size, fields } in structs {
        *header += &format!("\nstruct alignas({align}) {name} {{\n");
        for (field, declare, _) in *fields {
            *header += &format!("    {};\n", declare(field));
        }
        *header += &format!("}};\nstatic_assert(sizeof({name}) == {size});\n");
        for (field, _, offset) in *fields {
            *header += &format!("static_assert(OFFSET_OF({name}, {field}) == {offset});\n");
        }
    }
}

/// Declares constants, then structs, and a function `write_twins` that appends their CUDA twins
/// to a header, with assertions of every size and offset.
macro_rules! shared {
    (
        $($(#[doc = $const_doc:literal])+ const $const:ident: $const_type:ty = $value:expr;)*
        structs {$(
            $(#[doc = $doc:literal])+
            struct $name:ident $(align($align:literal))? {
                $($(#[doc = $field_doc:literal])+ $field:ident: $type:ty,)+
            }
        )*}
    ) => {
        $($(#[doc = $const_doc])+ pub const $const: $const_type = $value;)*
        $(
            $(#[doc = $doc])+
            #[repr(C $(, align($align))?)]
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name {
                $($(#[doc = $field_doc])+ pub $field: $type,)+
            }

            impl $crate::twin::Twin for $name {
                fn cuda_type() -> String {
                    stringify!($name).into()
                }
            }
        )*

        pub(super) fn write_twins(header: &mut String) {
            use $crate::twin::{self, Twin};
            let constants: &[twin::Constant] =
                &[$((stringify!($const), <$const_type>::declare, &$const)),*];
            let structs: &[twin::Struct] = &[$(twin::Struct {
                name: stringify!($name),
                align: align_of::<$name>(),
                size: size_of::<$name>(),
                fields: &[$(
                    (stringify!($field), <$type>::declare, std::mem::offset_of!($name, $field))
                ),+],
            }),*];
            twin::write(header, constants, structs);
        }
    };
}
