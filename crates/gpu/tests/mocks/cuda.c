// A driver with one GPU that runs nothing. It notes the calls that allocate or order work, and those
// that would spoil a capture. With STUB it is a toolkit's stub, and with INIT it fails to start.
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef INIT
#define INIT 0
#endif
#ifndef CAPABILITY
#define CAPABILITY 90
#endif
#ifndef VERSION
#define VERSION 12000
#endif

enum { NOT_READY = 600, CAPTURE_IMPLICIT = 906, RELAXED = 2, DEFAULT_STREAM = 1, OWN_STREAM = 100 };

#ifdef STUB
int cuDriverGetVersion(int* version) { return 34; }
int cuInit(unsigned flags) { return 34; }
#else
// The test sets these. `capturing` is the stream that is being captured in the global mode.
long capturing, capture_blocks, is_busy, stream_generation;
char notes[1 << 16];
static __thread void* context;
static __thread int capture_mode;

static int note(const char* format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(notes + strlen(notes), sizeof notes - strlen(notes), format, values);
    va_end(values);
    return 0;
}

static void unsafe_call(void) {
    if (capturing && capture_mode != RELAXED) note("SPOILED;");
}

static void use(long stream) {
    if (capturing && (stream == capturing || (capture_blocks && stream <= DEFAULT_STREAM)))
        note("SPOILED;");
}

int cuDriverGetVersion(int* version) { return *version = VERSION, 0; }
int cuInit(unsigned flags) { return INIT; }
int cuGetErrorString(int error, const char** text) { return *text = "mock error", 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char* name, int length, int device) { return strcpy(name, "Mock GPU"), 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
    return *value = attribute == 75 ? CAPABILITY / 10 : attribute == 76 ? CAPABILITY % 10 : 1, 0;
}
int cuDevicePrimaryCtxRetain(void** primary, int device) { return *primary = notes, 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxGetCurrent(void** current) { return *current = context, 0; }
int cuCtxSetCurrent(void* current) { return context = current, 0; }
int cuModuleLoadData(void** module, const char* image) { return note("load %s;", image); }

int cuThreadExchangeStreamCaptureMode(int* mode) {
    const int before = capture_mode;
    return capture_mode = *mode, *mode = before, 0;
}
int cuStreamCreate(long* stream, unsigned flags) { return *stream = OWN_STREAM, 0; }
int cuStreamDestroy_v2(long stream) { return 0; }
int cuStreamIsCapturing(long stream, int* status) {
    *status = capturing && stream == capturing;
    return capturing && capture_blocks && stream <= DEFAULT_STREAM ? CAPTURE_IMPLICIT : 0;
}
int cuStreamGetId(long stream, uint64_t* id) {
    return use(stream), *id = stream + 1000 * stream_generation, 0;
}
int cuStreamQuery(long stream) {
    return unsafe_call(), use(stream), is_busy ? NOT_READY : 0;
}

// An event holds the stream on which it was last recorded.
int cuEventCreate(long** event, unsigned flags) { return *event = calloc(1, sizeof(long)), 0; }
int cuEventDestroy_v2(long* event) { return free(event), 0; }
int cuEventRecord(long* event, long stream) {
    return use(stream), *event = stream, note("mark %ld;", stream);
}
int cuStreamWaitEvent(long stream, long* event, unsigned flags) {
    return use(stream), note("%ld waits for %ld;", stream, *event);
}
int cuEventQuery(long* event) { return unsafe_call(), cuStreamQuery(*event); }
int cuEventSynchronize(long* event) { return unsafe_call(), note("host waits for %ld;", *event); }

int cuMemAlloc_v2(void** address, size_t bytes) {
    if (context != notes) return 201;
    return unsafe_call(), *address = calloc(1, bytes), note("allocate;");
}
int cuMemFree_v2(void* address) { return unsafe_call(), free(address), note("free;"); }
int cuMemcpyDtoH_v2(void* to, void* from, size_t bytes) { return memcpy(to, from, bytes), 0; }
int cuMemcpyDtoDAsync_v2(void* to, void* from, size_t bytes, long stream) {
    return memcpy(to, from, bytes), note("copy on %ld;", stream);
}
#endif
