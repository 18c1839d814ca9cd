//! One CUDA thread on a stack of its own. The C++ twins of these types are in `shim/fiber.h`.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::ptr;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

use crate::entries::Entry;

const STACK_BYTES: usize = 128 << 10;

thread_local! {
    /// Mapping a stack takes system calls, so finished fibers leave theirs here.
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

type Yielder = corosensei::Yielder<i64, *const Request>;

/// Why a thread stops.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "the shim makes them")]
pub enum Operation {
    Fail,
    SyncThreads,
    SyncWarp,
    Ballot,
    Shuffle,
    Match,
    Add,
    Min,
    Max,
    Or,
    And,
}

/// What a stopped thread waits for.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Request {
    pub operation: Operation,
    pub mask: u32,
    pub value: i64,
    pub source_lane: u32,
    pub line: u32,
    file: *const c_char,
    message: *const c_char,
}

impl Request {
    /// Stands in until a thread first stops.
    pub const NONE: Self = Self {
        operation: Operation::Fail,
        mask: 0,
        value: 0,
        source_lane: 0,
        line: 0,
        file: ptr::null(),
        message: ptr::null(),
    };

    /// The file and line of the call.
    pub fn site(&self) -> String {
        format!("{}:{}", literal(self.file).trim_start_matches("./"), self.line)
    }

    /// The condition that did not hold, for [`Operation::Fail`].
    pub fn message(&self) -> String {
        literal(self.message)
    }
}

fn literal(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the shim passes only string literals.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// The built-in variables of one thread.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Thread {
    pub thread_index: [u32; 3],
    pub block_index: [u32; 3],
    pub block_size: [u32; 3],
    pub grid_size: [u32; 3],
    pub block_serial: u64,
    pub yielder: *const (),
}

/// A thread of a kernel, which runs only while it is resumed.
pub struct Fiber(ManuallyDrop<Coroutine<i64, *const Request, ()>>);

impl Fiber {
    /// A thread that is about to enter a kernel.
    ///
    /// # Safety
    /// `params` must hold the kernel's parameter, with valid addresses, until the first `resume`.
    pub unsafe fn new(entry: &'static Entry, thread: Thread, params: *const u8) -> Self {
        let stack = (SPARE_STACKS.with_borrow_mut(Vec::pop))
            .unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("a stack can be mapped"));
        Self(ManuallyDrop::new(Coroutine::with_stack(stack, move |yielder: &Yielder, _| {
            let thread = Thread { yielder: ptr::from_ref(yielder).cast(), ..thread };
            // SAFETY: `thread` outlives the call, and the caller vouches for `params`.
            unsafe { (entry.enter)(&thread, params) }
        })))
    }

    /// Answers the last request and runs up to the next one, or to the end of the kernel.
    #[inline]
    pub fn resume(&mut self, answer: i64) -> Option<&Request> {
        match self.0.resume(answer) {
            // SAFETY: the request is on the fiber's stack, which rests while `self` is borrowed.
            CoroutineResult::Yield(request) => Some(unsafe { &*request }),
            CoroutineResult::Return(()) => None,
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        // SAFETY: the field is not used again. Nothing on a kernel's stack owns a resource, so
        // an unfinished fiber can be abandoned without unwinding.
        let stack = unsafe {
            self.0.force_reset();
            ManuallyDrop::take(&mut self.0).into_stack()
        };
        SPARE_STACKS.with_borrow_mut(|stacks| stacks.push(stack));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn rastrum_emulator_wait(yielder: &Yielder, request: *const Request) -> i64 {
    yielder.suspend(request)
}
