// Takes hot and dead pixels out of a CUDA array with a 3x3 median, into another array.

#include <cuda_runtime.h>
#include <texloom/texloom.h>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace tx = texloom;

int main() {
  const tx::Device device = tx::Device::open("cuda");
  const cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
  cudaArray_t noisy = nullptr, clean = nullptr;
  cudaMallocArray(&noisy, &bytes, 35, 35);
  cudaMallocArray(&clean, &bytes, 35, 35, cudaArraySurfaceLoadStore);
  std::vector<unsigned char> pixels(35 * 35, 200);
  pixels[17 * 35 + 17] = pixels.back() = 255;
  pixels[5] = pixels.front() = 0;
  cudaMemcpy2DToArray(noisy, 0, 0, pixels.data(), 35, 35, 35, cudaMemcpyHostToDevice);
  std::printf("before: %d to %d\n", std::ranges::min(pixels), std::ranges::max(pixels));

  const auto source = tx::TextureView::cuda_array(noisy, device);
  const tx::Program median =
      tx::Pipeline{}.median({.size = 3}).compile(source.description(), device);
  median.run(source, tx::TextureView::cuda_array(clean, device));

  cudaMemcpy2DFromArray(pixels.data(), 35, clean, 0, 0, 35, 35, cudaMemcpyDeviceToHost);
  std::printf("after: %d to %d\n", std::ranges::min(pixels), std::ranges::max(pixels));
}
