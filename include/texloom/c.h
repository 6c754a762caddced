#ifndef TEXLOOM_C_H
#define TEXLOOM_C_H

/* Texloom for C99, Swift, Rust and C++ before 20. The other headers say more of each idea.
 *
 * A function that returns a status sets its results only on success. Objects may be used from many
 * threads at once, and released in any order. A null device is the CPU. A stream is a cudaStream_t,
 * a cl_command_queue, an MTLCommandQueue or an MTLCommandBuffer, or null for the device's own. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TexloomStatus {
  TEXLOOM_OK = 0,
  /** The caller's mistake. */
  TEXLOOM_INVALID_ARGUMENT = 1,
  /** A device or the host's memory failed. */
  TEXLOOM_ERROR = 2
} TexloomStatus;

typedef struct TexloomDevice TexloomDevice;
typedef struct TexloomTexture TexloomTexture;
typedef struct TexloomPipeline TexloomPipeline;
typedef struct TexloomProgram TexloomProgram;

const char* texloom_version(void);
/** Why this thread's last failure came about. It stays valid until the next. */
const char* texloom_message(void);

/* Each takes null too. */
void texloom_device_release(TexloomDevice* device);
void texloom_texture_release(TexloomTexture* texture);
void texloom_pipeline_release(TexloomPipeline* pipeline);
void texloom_program_release(TexloomProgram* program);

/** "auto", "cpu", "cuda", "cuda:1", "metal" or "opencl". */
TexloomStatus texloom_device_open(const char* name, TexloomDevice** device);
/** These work with the caller's cl_command_queue or MTLCommandQueue, which they retain. */
TexloomStatus texloom_device_from_opencl(void* queue, TexloomDevice** device);
TexloomStatus texloom_device_from_metal(void* queue, TexloomDevice** device);
/** Such as "cuda:0". It lives as long as the device. */
const char* texloom_device_name(const TexloomDevice* device);
TexloomStatus texloom_device_wait(const TexloomDevice* device, void* stream);

/** Where Texloom gives one, its texts live as long as the object that it describes. */
typedef struct TexloomDescription {
  /** Such as "rgba8unorm" or "float32". */
  const char* format;
  /** Such as "hwc", "nchw" or "slices4". */
  const char* layout;
  /** The length of an axis that the layout lacks may be left 0. */
  int64_t width, height, depth, channels, batch;
} TexloomDescription;

/** Borrows a pointer, a cl_mem or an MTLBuffer, from `offset` bytes on. `strides` are in bytes and
 * in the layout's order, or null for no gaps. */
TexloomStatus texloom_texture_borrow(const TexloomDevice* device,
                                     const TexloomDescription* description, const void* data,
                                     int64_t offset, const int64_t* strides,
                                     TexloomTexture** texture);
/** Borrows an OpenCL image, a CUDA array or an MTLTexture. With 0 `channels`, it has its own. */
TexloomStatus texloom_texture_borrow_native(const TexloomDevice* device, void* object,
                                            int64_t channels, TexloomTexture** texture);
/** Dense memory of its own. */
TexloomStatus texloom_texture_allocate(const TexloomDevice* device,
                                       const TexloomDescription* description,
                                       TexloomTexture** texture);
/** The same memory as another format of that sample size. */
TexloomStatus texloom_texture_as(const TexloomTexture* texture, const char* format,
                                 TexloomTexture** result);
/** A frame of a `format` such as "nv12", from its planes or its one array. `range` and `chroma` may
 * be null, for "limited" and "nearest". */
TexloomStatus texloom_texture_yuv(const char* format, const char* matrix, const char* range,
                                  const char* chroma, const TexloomTexture* const* planes,
                                  size_t count, TexloomTexture** texture);
/** A sensor's frame of a `format` such as "rggb16", from its rows. `packing` and `demosaic` may be
 * null, and `width` 0 unless the rows are padded. */
TexloomStatus texloom_texture_sensor(const char* format, const char* packing, const char* demosaic,
                                     const TexloomTexture* rows, int64_t width,
                                     TexloomTexture** texture);
TexloomDescription texloom_texture_description(const TexloomTexture* texture);
/** The pointer or the handle that it lies in. */
void* texloom_texture_data(const TexloomTexture* texture);
/** Within a device, or between it and the host, whose memory is free again when it returns. */
TexloomStatus texloom_copy(const TexloomTexture* from, const TexloomTexture* to, void* stream);

TexloomStatus texloom_pipeline_from_json(const char* json, TexloomPipeline** pipeline);

/** What a run brings beside its frames. */
typedef struct TexloomArgument {
  /** "points", "layers", "boxes", or "@" and the name of a parameter. */
  const char* name;
  /** Null for a parameter that is the one `number`. */
  const TexloomTexture* array;
  double number;
} TexloomArgument;

typedef struct TexloomInputs {
  /** One texture, or the frames of a list. */
  const TexloomTexture* const* sources;
  size_t source_count;
  const TexloomArgument* arguments;
  size_t argument_count;
} TexloomInputs;

enum {
  /** The Program serves every size and count. */
  TEXLOOM_ANY_SIZE = 1,
  /** The sources are a list, and give a batch, even if there is only one. */
  TEXLOOM_LIST = 2
};

/** Prepares the steps for inputs like these, of which it reads only the descriptions. */
TexloomStatus texloom_compile(const TexloomPipeline* pipeline, const TexloomDevice* device,
                              const TexloomInputs* inputs, unsigned flags,
                              TexloomProgram** program);
/** The Program for the sizes and values of these inputs, made without planning. */
TexloomStatus texloom_program_bind(const TexloomProgram* program, const TexloomInputs* inputs,
                                   TexloomProgram** bound);
TexloomDescription texloom_program_output(const TexloomProgram* program);
/** It lives as long as the Program. */
const char* texloom_program_explain(const TexloomProgram* program);

/** Queues the work, on textures that lie on the Program's device. */
TexloomStatus texloom_program_run(const TexloomProgram* program, const TexloomInputs* inputs,
                                  const TexloomTexture* target, void* stream);
/** Textures on the host are copied to and from the device, and the call blocks. */
TexloomStatus texloom_program_run_from_host(const TexloomProgram* program,
                                            const TexloomInputs* inputs,
                                            const TexloomTexture* target, void* stream);

/** These carry `count` pairs (x, y) of one image back through the steps, or forwards, in place. */
TexloomStatus texloom_program_to_source_points(const TexloomProgram* program, int64_t image,
                                               double* points, size_t count);
TexloomStatus texloom_program_from_source_points(const TexloomProgram* program, int64_t image,
                                                 double* points, size_t count);
/** Likewise for boxes (x0, y0, x1, y1). */
TexloomStatus texloom_program_to_source_boxes(const TexloomProgram* program, int64_t image,
                                              double* boxes, size_t count);
TexloomStatus texloom_program_from_source_boxes(const TexloomProgram* program, int64_t image,
                                                double* boxes, size_t count);

#ifdef __cplusplus
}
#endif

#endif
