// An NVRTC of version MAJOR.6 that knows GPUs up to Hopper. Its output is its kind and its target.
#include <stdio.h>
#include <string.h>

static const int TARGETS[] = {75, 80, 86, 89, 90};
static char target[64];

int nvrtcVersion(int* major, int* minor) { return *major = MAJOR, *minor = 6, 0; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = sizeof TARGETS / sizeof(int), 0; }
int nvrtcGetSupportedArchs(int* targets) { return memcpy(targets, TARGETS, sizeof TARGETS), 0; }
int nvrtcCreateProgram() { return 0; }
int nvrtcDestroyProgram() { return 0; }

int nvrtcCompileProgram(void* program, int count, const char** options) {
    int number = 0;
    for (int index = 0; index < count; index++) {
        sscanf(options[index], "--gpu-architecture=%63s", target);
        sscanf(options[index], "--gpu-architecture=%*[a-z]_%d", &number);
    }
    return number > 90;
}

int nvrtcGetProgramLogSize(void* program, size_t* size) { return *size = 0, 0; }
int nvrtcGetProgramLog() { return 0; }
int nvrtcGetPTXSize(void* program, size_t* size) { return *size = strlen(target) + 5, 0; }
int nvrtcGetPTX(void* program, char* text) { return sprintf(text, "PTX %s", target), 0; }
int nvrtcGetCUBINSize(void* program, size_t* size) { return *size = strlen(target) + 7, 0; }
int nvrtcGetCUBIN(void* program, char* text) { return sprintf(text, "cubin %s", target), 0; }
