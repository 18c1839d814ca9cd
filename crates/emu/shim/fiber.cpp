// The part of the shim that is compiled once.
#include "fiber.h"

namespace emulator {

__thread const Thread* current;

long long wait(Operation operation, unsigned mask, long long value, unsigned source_lane,
               Site site) {
    const Thread* self = current;
    const Request request{operation, mask, value, source_lane, site.line, site.file, nullptr};
    const long long answer = rastrum_emulator_wait(self->yielder, &request);
    current = self;
    return answer;
}

void fail(const char* message, Site site) {
    const Request request{Operation::Fail, 0, 0, 0, site.line, site.file, message};
    rastrum_emulator_wait(current->yielder, &request);
    __builtin_trap(); // A failed thread is never resumed.
}

extern "C" void rastrum_emulator_poison(const volatile void* data, unsigned long bytes);

void poison(const volatile void* data, unsigned long bytes) {
    rastrum_emulator_poison(data, bytes);
}

} // namespace emulator

// The compiler's own checks call these. The data of each starts with a file and a line.
#define SANITIZER_HANDLER(name, message)                                                           \
    extern "C" void __ubsan_handle_##name##_abort(const emulator::Site* site) {                    \
        emulator::fail(message, *site);                                                            \
    }

SANITIZER_HANDLER(out_of_bounds, "index is within the array")
SANITIZER_HANDLER(shift_out_of_bounds, "shift is by less than the width")
SANITIZER_HANDLER(type_mismatch_v1, "address is aligned")
