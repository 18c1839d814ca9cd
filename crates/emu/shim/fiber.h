// What the compiled kernels and the scheduler share. The Rust twins are in src/fiber.rs.
#pragma once

namespace emulator {

// Why a thread stops.
enum class Operation : unsigned {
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
};

// Where in a kernel something is called. As a default argument it names the caller.
struct Site {
    const char* file;
    unsigned line;
    Site(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE())
        : file(file), line(line) {}
};

struct Request {
    Operation operation;
    unsigned mask;
    long long value;
    unsigned source_lane;
    unsigned line;
    const char* file;
    const char* message;
};

struct Index {
    unsigned x, y, z;
};

struct Thread {
    Index thread_index, block_index, block_size, grid_size;
    // Differs for every block that runs on one host thread, and is never 0.
    unsigned long long block_serial;
    const void* yielder;
};

extern "C" long long rastrum_emulator_wait(const void* yielder, const Request* request);

extern __thread const Thread* current;

// Lets other threads run until the request is answered.
long long wait(Operation, unsigned mask, long long value, unsigned source_lane, Site);

[[noreturn]] void fail(const char* message, Site);

void poison(const volatile void* data, unsigned long bytes);

template <typename Params>
constexpr unsigned long params_size(void (*)(Params)) {
    return sizeof(Params);
}

template <typename Params>
void enter(void (*kernel)(Params), const Thread* thread, const void* bytes) {
    current = thread;
    Params params;
    __builtin_memcpy(&params, bytes, sizeof params);
    kernel(params);
}

} // namespace emulator

// Follows each shared declaration: the first thread of a block to get there poisons the variable.
#define EMULATOR_POISON(variable)                                                                  \
    if (static thread_local unsigned long long serial;                                             \
        serial != emulator::current->block_serial) {                                               \
        serial = emulator::current->block_serial;                                                  \
        emulator::poison(&variable, sizeof variable);                                              \
    }

// Makes a kernel callable from Rust.
#define EMULATOR_EXPORT(name, kernel)                                                              \
    extern "C" void rastrum_enter_##name(const emulator::Thread* thread, const void* params) {     \
        emulator::enter(kernel, thread, params);                                                   \
    }                                                                                              \
    extern "C" const unsigned long rastrum_params_size_##name = emulator::params_size(kernel);
