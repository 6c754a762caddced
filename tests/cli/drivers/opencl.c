// Preloaded, it gives the installed OpenCL driver the quirks that QUIRKS names.
//
//   gpu, untested, updated  It is a GPU, of another maker, or of another version.
//   rusticl                 It has the name of Mesa's driver.
//   embedded                It has the embedded profile, without 64-bit integers.
//   few-threads=N           Kernels take N threads at most, whatever the device says.
//   little-memory=N         It has N bytes of local memory.
//   hidden-memory=N         Each kernel takes N bytes of local memory for itself.
//   few-arguments=N         A kernel takes N bytes of arguments.
//   wrong, stray            A bit flips in the middle of a result, or after its end.
//   crash, stop             Compiling a median aborts, or is ended by SIGTERM.
//   idle                    Kernels do nothing, and are compiled only once.
//   broken                  Nothing compiles.

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static const char* has(const char* quirk) { return strstr(getenv("QUIRKS"), quirk); }

static size_t number(const char* quirk) {
  return has(quirk) ? strtoul(has(quirk) + strlen(quirk) + 1, NULL, 10) : 0;
}

#define GIVE(source, count)                  \
  do {                                       \
    if (value) memcpy(value, source, count); \
    if (bytes) *bytes = count;               \
    return CL_SUCCESS;                       \
  } while (0)
#define GIVE_TEXT(text) GIVE(text, sizeof text)
#define GIVE_NUMBER(type, given) GIVE(&(type){given}, sizeof(type))

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info key, size_t room, void* value,
                         size_t* bytes) {
  if (key == CL_PLATFORM_NAME && has("untested")) GIVE_TEXT("Untested");
  if (key == CL_PLATFORM_NAME && has("rusticl")) GIVE_TEXT("rusticl");
  return REAL(clGetPlatformInfo)(platform, key, room, value, bytes);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info key, size_t room, void* value,
                       size_t* bytes) {
  if (key == CL_DEVICE_TYPE && has("gpu")) GIVE_NUMBER(cl_device_type, CL_DEVICE_TYPE_GPU);
  if (key == CL_DRIVER_VERSION && has("updated")) GIVE_TEXT("99.0");
  if (key == CL_DEVICE_PROFILE && has("embedded")) GIVE_TEXT("EMBEDDED_PROFILE");
  if (key == CL_DEVICE_LOCAL_MEM_SIZE && has("little-memory")) {
    GIVE_NUMBER(cl_ulong, number("little-memory"));
  }
  if (key == CL_DEVICE_MAX_PARAMETER_SIZE && has("few-arguments")) {
    GIVE_NUMBER(size_t, number("few-arguments"));
  }
  return REAL(clGetDeviceInfo)(device, key, room, value, bytes);
}

// Of the source that was compiled last, which is the one that the library asks about and launches.
static size_t declared_memory;

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info key, size_t room, void* value,
                                size_t* bytes) {
  if (key == CL_KERNEL_WORK_GROUP_SIZE && has("few-threads")) {
    GIVE_NUMBER(size_t, number("few-threads"));
  }
  if (key == CL_KERNEL_LOCAL_MEM_SIZE) {
    GIVE_NUMBER(cl_ulong, declared_memory + number("hidden-memory"));
  }
  return REAL(clGetKernelWorkGroupInfo)(kernel, device, key, room, value, bytes);
}

static cl_program idle_program(cl_context context, cl_int* status) {
  static cl_program program;
  if (!program) {
    const char* source =
        "kernel void texloom_point() {} kernel void texloom_separable() {} "
        "kernel void texloom_blocks() {} kernel void texloom_gather() {} kernel void "
        "texloom_median() {} kernel void texloom_stencil() {}";
    program = REAL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    REAL(clBuildProgram)(program, 0, NULL, "", NULL, NULL);
  }
  *status = clRetainProgram(program);
  return program;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** sources,
                                     const size_t* lengths, cl_int* status) {
  const char* entry = strstr(sources[0], "void texloom_");
  const char* shared = strstr(entry, "uint4 shared[");
  declared_memory = shared ? 16 * strtoul(strchr(shared, '[') + 1, NULL, 10) : 0;
  if (strstr(entry, "texloom_median") && has("crash")) abort();
  if (strstr(entry, "texloom_median") && has("stop")) raise(SIGTERM);
  if (has("idle")) return idle_program(context, status);
  const char* source = has("broken") ? "no such type;" : sources[0];
  return REAL(clCreateProgramWithSource)(context, count, &source, lengths, status);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  if (has("idle")) return CL_SUCCESS;
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

// No binaries are given out, so the kernel cache keeps none from one set of quirks for another.
cl_int clGetProgramInfo(cl_program program, cl_program_info key, size_t room, void* value,
                        size_t* bytes) {
  if (key == CL_PROGRAM_BINARY_SIZES) return CL_INVALID_VALUE;
  return REAL(clGetProgramInfo)(program, key, room, value, bytes);
}

static size_t argument_bytes;

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  argument_bytes = (index == 0 ? 0 : argument_bytes) + size;
  if (has("few-arguments") && argument_bytes > number("few-arguments")) return CL_INVALID_ARG_SIZE;
  return has("idle") ? CL_SUCCESS : REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t* first, const size_t* all, const size_t* workgroup,
                              cl_uint waits, const cl_event* events, cl_event* event) {
  if (has("few-threads") && workgroup[0] > number("few-threads")) return CL_INVALID_WORK_GROUP_SIZE;
  if (has("little-memory") && declared_memory + number("hidden-memory") > number("little-memory")) {
    return CL_OUT_OF_RESOURCES;
  }
  if (has("idle")) return CL_SUCCESS;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, first, all, workgroup, waits, events,
                                      event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void* to, cl_uint waits, const cl_event* events,
                           cl_event* event) {
  const cl_int status =
      REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, to, waits, events, event);
  if (has("wrong")) ((unsigned char*)to)[size / 2 | 3] ^= 0x10;
  if (has("stray")) ((unsigned char*)to)[size - 1] ^= 0x10;
  return status;
}
