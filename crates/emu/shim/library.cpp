// The runtime of a kernel that is compiled while the emulator runs, as a library of its own. It
// reaches the emulator through a table, whose twin is in src/library.rs.
#include "fiber.cpp"

struct Callbacks {
    long long (*wait)(const void*, const emulator::Request*);
    void (*poison)(const volatile void*, unsigned long);
    void (*sample)(unsigned long long, const float*, float*);
    unsigned (*race_winner)(unsigned);
};

extern "C" {

Callbacks rastrum_callbacks;

long long rastrum_emulator_wait(const void* yielder, const emulator::Request* request) {
    return rastrum_callbacks.wait(yielder, request);
}

void rastrum_emulator_poison(const volatile void* data, unsigned long bytes) {
    rastrum_callbacks.poison(data, bytes);
}

void rastrum_emulator_sample(unsigned long long texture, const float* footprint, float* color) {
    rastrum_callbacks.sample(texture, footprint, color);
}

unsigned rastrum_emulator_race_winner(unsigned lanes) {
    return rastrum_callbacks.race_winner(lanes);
}
}
