//! Finding the driver and NVRTC, and lending memory, against mock libraries that are compiled here.
//! A process loads its driver once, so each test runs itself again with a library path of its own.
#![cfg(target_os = "linux")]

use std::ffi::{CStr, c_char, c_long};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, thread};

use libloading::Library;
use rastrum_core::Error;
use rastrum_gpu::{Consumer, Device, Gpu, GpuMemory, Lender, Nvrtc, Stream};

const HOME: &str = "RASTRUM_MOCK_HOME";

/// A mock library: its path, and its compiler flags.
type Mock = (&'static str, &'static str);
const DRIVER: Mock = ("driver/libcuda.so.1", "");
const STUB: Mock = ("stubs/libcuda.so", "-DSTUB");
const NVRTC: Mock = ("cu12/libnvrtc.so.12", "-DMAJOR=12");

/// Runs `test` in a process that has the folders `stubs` and `driver` on its library path.
fn with_mocks(mocks: &[Mock], test: impl FnOnce(&Path)) {
    if let Some(home) = env::var_os(HOME).map(PathBuf::from) {
        Nvrtc::also_search(vec![home.join("cu13"), home.join("cu12")]);
        return test(&home);
    }
    let home = tempfile::tempdir().unwrap();
    mocks.iter().for_each(|&mock| compile(home.path(), mock));
    let folders = ["stubs", "driver"].map(|folder| home.path().join(folder));
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env_clear()
        .envs([(HOME, home.path()), ("RASTRUM_CACHE_DIR", home.path())])
        .env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap())
        .output()
        .unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
}

fn compile(home: &Path, (path, flags): Mock) {
    let (path, root) = (home.join(path), Path::new(env!("CARGO_MANIFEST_DIR")));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut command = Command::new("cc");
    command.args(["-shared", "-fPIC", "-o"]).arg(&path).args(flags.split_whitespace());
    if flags.contains("MAJOR") {
        command.arg(root.join("tests/mocks/nvrtc.c"));
    } else {
        // A stub has the driver's own name inside it too.
        fs::write(home.join("rest.c"), functions_that_do_nothing(&root.join("src/driver")))
            .unwrap();
        command.arg("-Wl,-soname,libcuda.so.1").arg(root.join("tests/mocks/cuda.c"));
        command.arg(home.join("rest.c"));
    }
    assert!(command.status().unwrap().success());
}

/// Whatever else of the driver the sources in `folder` name.
fn functions_that_do_nothing(folder: &Path) -> String {
    let read = |entry: std::io::Result<fs::DirEntry>| fs::read_to_string(entry?.path());
    let text: String = fs::read_dir(folder).unwrap().flat_map(read).collect();
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let is_function =
        |word: &&str| word.strip_prefix("cu").is_some_and(|it| it.starts_with(char::is_uppercase));
    let names = std::collections::BTreeSet::from_iter(words.filter(is_function));
    let define = |name| format!("__attribute__((weak)) int {name}() {{ return 0; }}\n");
    names.into_iter().map(define).collect()
}

fn variable<T>(name: &str) -> *mut T {
    // SAFETY: the mock is loaded already, and stays so.
    unsafe { *Library::new("libcuda.so.1").unwrap().get(name).unwrap() }
}

fn set(name: &str, value: c_long) {
    // SAFETY: the mock declares it so, and only this thread runs.
    unsafe { *variable(name) = value }
}

/// What the driver has noted since the last call.
fn notes() -> String {
    let start = variable::<c_char>("notes");
    // SAFETY: it is a string, and only this thread runs.
    unsafe {
        let text = CStr::from_ptr(start).to_str().unwrap().to_owned();
        *start = 0;
        text
    }
}

#[test]
fn a_stub_does_not_hide_the_driver() {
    with_mocks(&[STUB, DRIVER], |_| assert_eq!(Gpu::names().unwrap(), ["Mock GPU"]));
}

#[test]
fn nor_does_a_stub_under_the_drivers_name() {
    let renamed = ("stubs/libcuda.so.1", "-DSTUB");
    with_mocks(&[STUB, renamed, DRIVER], |_| assert_eq!(Gpu::names().unwrap(), ["Mock GPU"]));
}

#[test]
fn a_stub_alone_lets_a_renderer_fall_back() {
    with_mocks(&[STUB], |_| match Gpu::names() {
        Err(Error::Unavailable { reason, .. }) if reason.contains("stub") => {}
        // This machine has a real driver.
        other => assert!(Gpu::driver_version().is_ok_and(|it| it > 0), "{other:?}"),
    });
}

#[test]
fn a_gpu_that_a_fork_has_spoilt_is_present() {
    with_mocks(&[(DRIVER.0, "-DINIT=3")], |_| {
        assert!(Gpu::names().unwrap_err().to_string().contains("spawn") && Gpu::is_present());
    });
}

#[test]
fn a_hidden_gpu_is_not_present() {
    with_mocks(&[(DRIVER.0, "-DINIT=100")], |_| assert!(!Gpu::is_present()));
}

#[test]
fn an_nvrtc_too_new_for_the_driver_hides_no_other() {
    with_mocks(&[DRIVER, ("cu13/libnvrtc.so.13", "-DMAJOR=13"), NVRTC], |_| {
        assert_eq!(Nvrtc::find().unwrap().version(), (12, 6));
    });
}

fn loads(image: &str) {
    Gpu::open(0).unwrap().resident_blocks(rastrum_kernels::KERNELS[0]).unwrap();
    assert!(notes().contains(&format!("load {image};")));
}

#[test]
fn a_gpu_that_nvrtc_knows_gets_machine_code() {
    with_mocks(&[(DRIVER.0, "-DCAPABILITY=86"), NVRTC], |_| loads("cubin sm_86"));
}

#[test]
fn a_gpu_newer_than_nvrtc_gets_ptx() {
    with_mocks(&[(DRIVER.0, "-DCAPABILITY=120"), NVRTC], |_| loads("PTX compute_90"));
}

/// The mock's streams are numbers. The default stream is 1, and the GPU's own is 100.
fn stream(number: usize) -> Stream {
    // SAFETY: the mock takes any number.
    unsafe { Stream::from_raw(number) }
}

struct Frames(&'static Gpu, Arc<Lender>);

impl Frames {
    fn test(test: impl FnOnce(Self)) {
        with_mocks(&[DRIVER, NVRTC], |_| {
            // Closing it would wait for a mock that may be busy for ever.
            let gpu = Box::leak(Box::new(Gpu::open(0).unwrap()));
            let frames = Self(gpu, Arc::default());
            notes();
            test(frames);
        });
    }

    fn lend(&self, writer: Option<Stream>) -> GpuMemory {
        self.1.lend(self.0, 64, writer).unwrap()
    }

    /// Lends, shares and drops, and returns what the driver was asked.
    fn pass(&self, writer: Option<Stream>, consumer: Consumer) -> String {
        self.lend(writer).share(consumer).unwrap();
        notes()
    }
}

const ON_DEFAULT: Consumer = Consumer::Stream(Stream::DEFAULT);

#[test]
fn memory_is_written_again_only_after_the_default_stream_has_read_it() {
    Frames::test(|frames| {
        assert_eq!([0; 3].map(|_| frames.pass(None, ON_DEFAULT)), ["allocate;", "", ""]);
        set("is_busy", 1);
        assert_eq!(frames.pass(None, ON_DEFAULT), "mark 1;allocate;");
        // Two blocks now take turns. Nothing finishes, so their earlier writing is waited for too.
        for earlier in ["", "", "100 waits for 100;", "100 waits for 100;"] {
            let expected = format!("mark 1;{earlier}100 waits for 1;mark 100;1 waits for 100;");
            assert_eq!(frames.pass(None, ON_DEFAULT), expected);
        }
    });
}

#[test]
fn memory_that_another_stream_has_is_used_again_only_by_that_stream() {
    Frames::test(|frames| {
        let (side, on_side) = (Some(stream(7)), Consumer::Stream(stream(7)));
        assert_eq!(frames.pass(side, on_side), "allocate;");
        assert_eq!(frames.pass(side, on_side), "mark 7;7 waits for 7;");
        // A new stream has got the old one's handle.
        set("stream_generation", 1);
        assert_eq!(frames.pass(side, on_side), "free;allocate;");
        for consumer in [Consumer::AnyStream, Consumer::Unordered, ON_DEFAULT] {
            assert_eq!(frames.pass(None, consumer), "free;allocate;");
        }
    });
}

#[test]
fn every_consumer_comes_after_the_writer() {
    Frames::test(|frames| {
        let mut memory = frames.lend(Some(stream(7)));
        memory.written_by(stream(7)).unwrap();
        assert_eq!(notes(), "allocate;mark 7;");
        for (consumer, expected) in [
            (ON_DEFAULT, "1 waits for 7;"),
            (Consumer::Stream(stream(8)), "8 waits for 7;"),
            (Consumer::AnyStream, "host waits for 7;"),
            (Consumer::Unordered, ""),
        ] {
            assert_eq!((memory.share(consumer).unwrap(), &*notes()), (memory.address(), expected));
        }
        let copy = memory.copy_on(stream(8)).unwrap();
        copy.read(&mut [0; 64]).unwrap();
        assert_eq!(notes(), "8 waits for 7;allocate;copy on 8;mark 8;host waits for 8;");
    });
}

#[test]
fn nothing_spoils_a_capture() {
    Frames::test(|frames| {
        let consumers = [ON_DEFAULT, Consumer::Stream(stream(7)), Consumer::AnyStream];
        let mut held = Vec::from_iter((0..100).map(|_| frames.lend(None)));
        for (memory, &consumer) in held.iter_mut().zip(consumers.iter().cycle()) {
            memory.written_by(stream(8)).unwrap();
            memory.share(consumer).unwrap();
        }
        notes();
        set("capturing", 7);
        set("capture_blocks", 1);
        held.truncate(90);
        assert_eq!(notes(), "");
        held[0].share(consumers[1]).unwrap();
        assert_eq!(notes(), "host waits for 8;");
        // The lender overflows, lends again, and goes before the last of its memory.
        held.truncate(10);
        drop([frames.lend(None), frames.lend(Some(stream(7)))]);
        drop((frames, held));
        let calls = notes();
        assert!(calls.matches("free;").count() == 102 && !calls.contains("SPOILED"), "{calls}");
    });
}

#[test]
fn a_threads_current_gpu_stays_as_it_is() {
    Frames::test(|frames| {
        let memory = frames.lend(None);
        let other_library = move || {
            drop(frames);
            memory.copy_on(stream(7)).unwrap().read(&mut [0; 64]).unwrap();
            drop(memory);
            cudarc::driver::result::ctx::get_current().unwrap().is_none()
        };
        assert!(thread::spawn(other_library).join().unwrap());
        assert_eq!(notes().matches("free;").count(), 2);
    });
}
