// Reads a 2D and a 3D OpenCL image at integer positions, with no sampler.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <texloom/texloom.h>

#include <array>
#include <cstdio>
#include <numeric>
#include <vector>

namespace tx = texloom;

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id gpu = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &gpu, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &gpu, nullptr, nullptr, nullptr);
  const tx::Device device = tx::Device::from_opencl(clCreateCommandQueue(context, gpu, 0, nullptr));
  std::vector<cl_int> values(1000);
  std::iota(values.begin(), values.end(), 1'000'000'000);

  // Three points, each (x, y) or (x, y, z).
  const auto show = [&](const cl_image_desc& shape, std::vector<cl_int> indices) {
    const cl_image_format format{CL_R, CL_SIGNED_INT32};
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape,
                                 values.data(), nullptr);
    const auto table = tx::TextureView::opencl_image(image, device);
    const tx::TextureView points(
        indices.data(), {tx::Type::int32, "wc", {.width = 3, .channels = std::ssize(indices) / 3}});
    const tx::Program fetch =
        tx::Pipeline{}
            .fetch({.fill = -1})
            .compile(table.description(), device, {.points = points.description()});
    std::array<cl_int, 3> found{};
    fetch.run_from_host(table, {&found, fetch.output_description()}, {.points = points});
    std::printf("%d %d %d\n", found[0], found[1], found[2]);
  };
  show({CL_MEM_OBJECT_IMAGE2D, 100, 10}, {7, 3, 99, 9, 100, 0});
  show({CL_MEM_OBJECT_IMAGE3D, 10, 10, 10}, {1, 2, 3, 9, 9, 9, 0, 0, -1});
}
