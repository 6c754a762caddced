#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "runner.h"

namespace runner {
namespace {

void check(cl_int status, const std::string& call) {
  require(status == CL_SUCCESS, call + " failed with " + std::to_string(status));
}

cl_program build_program(const Job& job, cl_context context, cl_device_id device) {
  const char* text = job.source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
  std::string options;
  for (const std::string& option : job.compiler_options) options += option + " ";
  if (clBuildProgram(program, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS) {
    return program;
  }
  std::string log(1 << 20, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
  throw std::runtime_error(log);
}

/// A buffer or an image. PoCL has no images of two components, and none of single halves that work,
/// so those get four.
class Memory {
 public:
  Memory(cl_context context, Resource& resource) : resource_(resource) {
    cl_int status = CL_SUCCESS;
    if (resource.texture_type.empty()) {
      handle = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, resource.bytes.size(),
                              resource.bytes.data(), &status);
      check(status, "clCreateBuffer");
      return;
    }
#define NAMED(name) \
  { #name, name }
    const std::map<std::string, cl_uint> names = {NAMED(CL_R),
                                                  NAMED(CL_RG),
                                                  NAMED(CL_RGBA),
                                                  NAMED(CL_BGRA),
                                                  NAMED(CL_UNORM_INT8),
                                                  NAMED(CL_UNORM_INT16),
                                                  NAMED(CL_SIGNED_INT8),
                                                  NAMED(CL_SIGNED_INT16),
                                                  NAMED(CL_SIGNED_INT32),
                                                  NAMED(CL_UNSIGNED_INT8),
                                                  NAMED(CL_UNSIGNED_INT16),
                                                  NAMED(CL_UNSIGNED_INT32),
                                                  NAMED(CL_HALF_FLOAT),
                                                  NAMED(CL_FLOAT),
                                                  {"texture2d", CL_MEM_OBJECT_IMAGE2D},
                                                  {"texture2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY},
                                                  {"texture3d", CL_MEM_OBJECT_IMAGE3D}};
    cl_image_format format{names.at(resource.order), names.at(resource.numbers)};
    stride_ = resource.texel_bytes();
    if (resource.order == "CL_RG" || resource.pixel_format == "r16Float") {
      format.image_channel_order = CL_RGBA;
      stride_ *= 4 / resource.components();
    }
    const auto [width, height, layers] = resource.size;
    const cl_image_desc shape{names.at(resource.texture_type), width, height, layers, layers};
    texels_.resize(stride_ * width * height * layers);
    const std::size_t bytes = resource.texel_bytes();
    for (std::size_t i = 0; i * stride_ < texels_.size(); ++i) {
      texels_.replace(i * stride_, bytes, resource.bytes, i * bytes, bytes);
    }
    handle = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, texels_.data(), &status);
    check(status, "clCreateImage");
  }

  void read_back(cl_command_queue queue) {
    std::string& contents = resource_.bytes;
    if (texels_.empty()) {
      check(clEnqueueReadBuffer(queue, handle, CL_TRUE, 0, contents.size(), contents.data(), 0,
                                nullptr, nullptr),
            "clEnqueueReadBuffer");
      return;
    }
    const std::array<std::size_t, 3> origin{};
    const std::array<std::size_t, 3> region{resource_.size[0], resource_.size[1],
                                            resource_.size[2]};
    check(clEnqueueReadImage(queue, handle, CL_TRUE, origin.data(), region.data(), 0, 0,
                             texels_.data(), 0, nullptr, nullptr),
          "clEnqueueReadImage");
    const std::size_t bytes = resource_.texel_bytes();
    for (std::size_t i = 0; i * stride_ < texels_.size(); ++i) {
      contents.replace(i * bytes, bytes, texels_, i * stride_, bytes);
    }
  }

  cl_mem handle = nullptr;

 private:
  Resource& resource_;
  std::string texels_;
  std::size_t stride_ = 0;
};

}  // namespace

void run_opencl(Job& job) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "clGetDeviceIDs");
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  cl_program program = build_program(job, context, device);

  std::map<std::string, Memory> memory;
  for (auto& [name, resource] : job.resources) memory.try_emplace(name, context, resource);
  for (const Launch& launch : job.launches) {
    cl_kernel kernel = clCreateKernel(program, launch.entry.c_str(), &status);
    check(status, "clCreateKernel");
    cl_uint index = 0;
    for (const std::string& name : launch.bindings) {
      check(clSetKernelArg(kernel, index++, sizeof(cl_mem), &memory.at(name).handle),
            "clSetKernelArg");
    }
    if (!launch.arguments.empty()) {
      check(clSetKernelArg(kernel, index, 4 * launch.arguments.size(), launch.arguments.data()),
            "clSetKernelArg");
    }
    std::array<std::size_t, 3> local{};
    std::array<std::size_t, 3> global{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      local[axis] = launch.threads[axis];
      global[axis] = local[axis] * launch.groups[axis];
    }
    check(clEnqueueNDRangeKernel(queue, kernel, 3, nullptr, global.data(), local.data(), 0, nullptr,
                                 nullptr),
          "clEnqueueNDRangeKernel");
  }
  for (auto& [name, each] : memory) each.read_back(queue);
}

}  // namespace runner
