// Undistorts a CUDA array on the caller's stream. A spot moves to where a pinhole would see it.

#include <cuda_runtime.h>
#include <texloom/texloom.h>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace tx = texloom;

int main() {
  const tx::Device device = tx::Device::open("cuda");
  const tx::Camera lens(
      {.fx = 300, .fy = 300, .cx = 159.5, .cy = 119.5, .coefficients = {-0.28, 0.07, 2e-4, 2e-5}});
  const cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
  cudaArray_t raw = nullptr, flat = nullptr;
  for (cudaArray_t* array : {&raw, &flat})
    cudaMallocArray(array, &bytes, 320, 240, cudaArraySurfaceLoadStore);
  std::vector<unsigned char> pixels(320 * 240);
  pixels[40 * 320 + 50] = 255;
  cudaMemcpy2DToArray(raw, 0, 0, pixels.data(), 320, 320, 240, cudaMemcpyHostToDevice);

  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  const auto frame = tx::TextureView::cuda_array(raw, device);
  const tx::Program undistort = tx::Pipeline{}.undistort(lens).compile(frame.description(), device);
  undistort.run(frame, tx::TextureView::cuda_array(flat, device), {.stream = stream});

  cudaMemcpy2DFromArray(pixels.data(), 320, flat, 0, 0, 320, 240, cudaMemcpyDeviceToHost);
  const auto spot = static_cast<int>(std::ranges::max_element(pixels) - pixels.begin());
  const auto [x, y] = lens.undistort_points(std::vector<tx::Pixel>{{50, 40}}).values[0];
  std::printf("spot: %d %d\npinhole: %.0f %.0f\n", spot % 320, spot / 320, x, y);
}
