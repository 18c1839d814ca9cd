//! NVIDIA's run-time compiler, loaded from wherever it is installed.
//!
//! cudarc's own binding is not used: it yields only PTX, which an older driver refuses, and it
//! cannot be pointed at a folder.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, ptr};

use libloading::Library;
use rastrum_core::{BackendKind, Error, Result};
use rastrum_kernels::{Kernel, Source};

use crate::libcuda;

type Program = *mut c_void;
type Strings = *const *const c_char;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Program, *mut u8) -> c_int;

/// The major versions that work, newest first.
const VERSIONS: [u32; 2] = [13, 12];

/// Where the program that holds this library keeps NVRTC.
static HOST_FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// The functions of `nvrtc.h` that a compilation needs.
struct Api {
    version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int,
    target_count: unsafe extern "C" fn(*mut c_int) -> c_int,
    targets: unsafe extern "C" fn(*mut c_int) -> c_int,
    create: unsafe extern "C" fn(
        *mut Program,
        *const c_char,
        *const c_char,
        c_int,
        Strings,
        Strings,
    ) -> c_int,
    compile: unsafe extern "C" fn(Program, c_int, Strings) -> c_int,
    destroy: unsafe extern "C" fn(*mut Program) -> c_int,
    log: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
    ptx: (GetSize, GetBytes),
}

/// A loaded NVRTC. It needs no GPU.
pub struct Nvrtc {
    api: Api,
}

impl Nvrtc {
    /// Has [`find`](Self::find) try these folders first. Only the first call counts.
    pub fn also_search(folders: Vec<PathBuf>) {
        HOST_FOLDERS.get_or_init(|| folders);
    }

    /// Loads the NVRTC in the folder `RASTRUM_NVRTC`, or else the first that the system's search,
    /// a CUDA toolkit, a conda prefix or an active Python environment offers. One that is newer
    /// than the driver is passed over, as the driver would refuse its work.
    pub fn find() -> Result<Self> {
        let driver = libcuda::load().map_or(u32::MAX, |version| version as u32 / 1000);
        let newest = driver.clamp(VERSIONS[1], VERSIONS[0]);
        let usable = VERSIONS.into_iter().filter(|&major| major <= newest);
        let names: Vec<_> = usable.map(library_name).collect();
        let in_folder = |folder: &PathBuf| Self::load_from(folder, &names);
        let named = env::var_os("RASTRUM_NVRTC").map(PathBuf::from);
        let found = match &named {
            Some(folder) => in_folder(folder),
            None => (HOST_FOLDERS.get().into_iter().flatten().find_map(in_folder))
                .or_else(|| names.iter().find_map(|name| Self::load(Path::new(name))))
                .or_else(|| usual_folders().iter().find_map(in_folder)),
        };
        let package = if newest == 12 { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
        let reason = match named {
            Some(folder) => {
                format!(
                    "RASTRUM_NVRTC is {}, which holds no {}",
                    folder.display(),
                    names.join(" or ")
                )
            }
            None => format!(
                "NVRTC, which compiles your own kernels and tile sizes, was not found: install the \
                 CUDA {newest} toolkit or `pip install {package}`, and set RASTRUM_NVRTC to the \
                 folder that holds libnvrtc"
            ),
        };
        found.ok_or(Error::Unavailable { backend: BackendKind::Cuda, reason })
    }

    fn load_from(folder: &Path, names: &[String]) -> Option<Self> {
        let nvrtc = names.iter().find_map(|name| Self::load(&folder.join(name)))?;
        // NVRTC opens its built-ins by name, which finds them only if they are loaded already.
        for path in children(folder) {
            if path.file_name()?.to_string_lossy().contains("nvrtc-builtins") {
                open_forever(&path);
            }
        }
        Some(nvrtc)
    }

    fn load(path: &Path) -> Option<Self> {
        let library = open_forever(path)?;
        macro_rules! function {
            ($name:literal) => {
                // SAFETY: the fields of `Api` have the types that `nvrtc.h` declares.
                *unsafe { library.get($name) }.ok()?
            };
        }
        let api = Api {
            version: function!("nvrtcVersion"),
            target_count: function!("nvrtcGetNumSupportedArchs"),
            targets: function!("nvrtcGetSupportedArchs"),
            create: function!("nvrtcCreateProgram"),
            compile: function!("nvrtcCompileProgram"),
            destroy: function!("nvrtcDestroyProgram"),
            log: (function!("nvrtcGetProgramLogSize"), function!("nvrtcGetProgramLog")),
            cubin: (function!("nvrtcGetCUBINSize"), function!("nvrtcGetCUBIN")),
            ptx: (function!("nvrtcGetPTXSize"), function!("nvrtcGetPTX")),
        };
        Some(Self { api })
    }

    /// The major and minor version.
    pub fn version(&self) -> (u32, u32) {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both pointers are valid.
        unsafe { (self.api.version)(&mut major, &mut minor) };
        (major as u32, minor as u32)
    }

    /// Machine code for a GPU that this knows. A newer one gets PTX, which its driver compiles.
    pub fn target_for(&self, compute_capability: u32) -> Target {
        let mut count = 0;
        // SAFETY: the pointers are valid, and the list has the length that NVRTC asked for.
        let known = unsafe {
            (self.api.target_count)(&mut count);
            let mut known = vec![0; count as usize];
            (self.api.targets)(known.as_mut_ptr());
            known
        };
        match known.into_iter().map(|it| it as u32).filter(|&it| it <= compute_capability).max() {
            Some(older) if older < compute_capability => Target::Ptx(older),
            _ => Target::Cubin(compute_capability),
        }
    }

    /// Compiles `kernel` from `sources`.
    pub fn compile(&self, kernel: &Kernel, sources: &[Source], target: Target) -> Result<Vec<u8>> {
        let (mut image, _) = self.run(sources, kernel.path, &target.options(kernel), target)?;
        image.pop_if(|last| *last == 0 && matches!(target, Target::Ptx(_)));
        Ok(image)
    }

    /// Compiles a built-in kernel and returns the assembler's report of the resources it uses.
    pub fn resource_report(&self, kernel: &Kernel, compute_capability: u32) -> Result<String> {
        let target = Target::Cubin(compute_capability);
        let options = [target.options(kernel), vec!["--ptxas-options=-v".into()]].concat();
        Ok(self.run(&super::sources()?, kernel.path, &options, target)?.1)
    }

    /// Compiles the file `path` of `sources`, and returns the result and the log.
    fn run(
        &self,
        sources: &[Source],
        path: &str,
        options: &[String],
        target: Target,
    ) -> Result<(Vec<u8>, String)> {
        let result = if matches!(target, Target::Ptx(_)) { self.api.ptx } else { self.api.cubin };
        let names = CStrings::new(sources.iter().map(|source| source.path))?;
        let texts = CStrings::new(sources.iter().map(|source| source.text.as_str()))?;
        let options = CStrings::new(options.iter().map(String::as_str))?;
        let main = (sources.iter().position(|source| source.path == path))
            .ok_or_else(|| Error::Device(format!("there is no kernel file {path}")))?;
        let mut program = ptr::null_mut();
        // SAFETY: the strings outlive the program, and each buffer has the size NVRTC asked for.
        let (status, log, image) = unsafe {
            let (text, name) = (texts.pointers[main], names.pointers[main]);
            let (count, texts, names) = (names.count(), texts.as_ptr(), names.as_ptr());
            if (self.api.create)(&mut program, text, name, count, texts, names) != 0 {
                return Err(Error::Device(format!("NVRTC could not start on {path}")));
            }
            let status = (self.api.compile)(program, options.count(), options.as_ptr());
            let [log, image] = [self.api.log, result].map(|(get_size, get_bytes)| {
                let mut size = 0;
                get_size(program, &mut size);
                let mut bytes = vec![0; size];
                if size > 0 {
                    get_bytes(program, bytes.as_mut_ptr());
                }
                bytes
            });
            (self.api.destroy)(&mut program);
            (status, log, image)
        };
        let log = String::from_utf8_lossy(&log).trim_end_matches('\0').trim().to_owned();
        if status != 0 {
            return Err(Error::Compile(log));
        }
        Ok((image, log))
    }
}

/// What to compile to, for a compute capability such as 90 for 9.0.
#[derive(Clone, Copy)]
pub enum Target {
    /// Machine code, with line numbers for profilers.
    Cubin(u32),
    /// Text that a driver compiles for that GPU or any later one.
    Ptx(u32),
}

impl Target {
    /// What NVRTC is told for `kernel`. Rule 1 forbids implicit fusing.
    pub(super) fn options(self, kernel: &Kernel) -> Vec<String> {
        let target = match self {
            Self::Cubin(number) => format!("--gpu-architecture=sm_{number} --generate-line-info"),
            Self::Ptx(number) => format!("--gpu-architecture=compute_{number}"),
        };
        let fixed = format!("--std=c++17 --fmad=false {target} -DKERNEL_NAME={}", kernel.name);
        let defines = kernel.defines.iter().map(|define| format!("-D{define}"));
        fixed.split(' ').map(String::from).chain(defines).collect()
    }
}

fn library_name(major: u32) -> String {
    if cfg!(windows) { format!("nvrtc64_{major}0_0.dll") } else { format!("libnvrtc.so.{major}") }
}

/// Opens a library and never closes it, so that its functions stay valid.
fn open_forever(path: &Path) -> Option<&'static Library> {
    // SAFETY: NVRTC's initialisers have no preconditions.
    Some(Box::leak(Box::new(unsafe { Library::new(path) }.ok()?)))
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn usual_folders() -> Vec<PathBuf> {
    let variables = ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"];
    let prefixes = (variables.into_iter().filter_map(env::var_os).map(PathBuf::from))
        .chain(["/usr/local/cuda", "/opt/cuda", "/usr/local"].map(PathBuf::from));
    let mut folders = Vec::new();
    for prefix in prefixes {
        folders.extend(["lib64", "lib", "bin", "bin/x64"].map(|name| prefix.join(name)));
        for python in children(&prefix.join("lib")).filter(|path| path.is_dir()) {
            for packages in ["site-packages/nvidia", "dist-packages/nvidia"] {
                folders.extend(children(&python.join(packages)).map(|package| package.join("lib")));
            }
        }
    }
    folders
}

/// An array of C strings.
struct CStrings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl CStrings {
    fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self> {
        let owned: Vec<_> = (texts.map(CString::new).collect::<Result<_, _>>())
            .map_err(|_| Error::Invalid("a kernel source holds a zero byte".into()))?;
        Ok(Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned })
    }

    fn count(&self) -> c_int {
        self.pointers.len() as c_int
    }

    fn as_ptr(&self) -> Strings {
        self.pointers.as_ptr()
    }
}
