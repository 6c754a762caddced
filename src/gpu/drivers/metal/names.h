#pragma once

// The part of Metal that Texloom uses. It is declared here so that the library builds anywhere,
// under the names that Apple's metal-cpp gives, against which a test checks it.

#include <cstdint>

namespace texloom::gpu::metal {

using Id = void*;
using UInt = std::uint64_t;

/// `MTLSize` and `MTLOrigin`.
struct Triple {
  UInt x = 0, y = 0, z = 0;
};

// clang-format off
#define TEXLOOM_METAL_MESSAGES(M) \
  M(NS::Referencing, retain, "retain", Id()) \
  M(NS::Referencing, release, "release", void()) \
  M(NS::Object, alloc, "alloc", Id()) \
  M(NS::Object, init, "init", Id()) \
  M(NS::Object, responds_to, "respondsToSelector:", bool(void*)) \
  M(NS::Array, count, "count", UInt()) \
  M(NS::Array, object_at, "objectAtIndex:", Id(UInt)) \
  M(NS::Error, description, "localizedDescription", Id()) \
  M(NS::ProcessInfo, process_info, "processInfo", Id()) \
  M(NS::ProcessInfo, system_version, "operatingSystemVersionString", Id()) \
  M(NS::String, make_string, "stringWithCString:encoding:", Id(const char*, UInt)) \
  M(NS::String, utf8, "UTF8String", const char*()) \
  M(MTL::Device, name, "name", Id()) \
  M(MTL::Device, max_buffer_length, "maxBufferLength", UInt()) \
  M(MTL::Device, max_shared_bytes, "maxThreadgroupMemoryLength", UInt()) \
  M(MTL::Device, new_queue, "newCommandQueue", Id()) \
  M(MTL::Device, new_event, "newEvent", Id()) \
  M(MTL::Device, new_buffer, "newBufferWithLength:options:", Id(UInt, UInt)) \
  M(MTL::Device, new_buffer_with, "newBufferWithBytes:length:options:", Id(const void*, UInt, UInt)) \
  M(MTL::Device, new_texture, "newTextureWithDescriptor:", Id(Id)) \
  M(MTL::Device, new_library, "newLibraryWithSource:options:error:", Id(Id, Id, Id*)) \
  M(MTL::Device, new_pipeline, "newComputePipelineStateWithFunction:error:", Id(Id, Id*)) \
  M(MTL::CompileOptions, set_fast_math, "setFastMathEnabled:", void(bool)) \
  M(MTL::CompileOptions, set_math_mode, "setMathMode:", void(UInt)) \
  M(MTL::CompileOptions, set_math_functions, "setMathFloatingPointFunctions:", void(UInt)) \
  M(MTL::Library, new_function, "newFunctionWithName:", Id(Id)) \
  M(MTL::ComputePipelineState, max_threads, "maxTotalThreadsPerThreadgroup", UInt()) \
  M(MTL::CommandQueue, command_buffer, "commandBuffer", Id()) \
  M(MTL::CommandQueue, device, "device", Id()) \
  M(MTL::CommandBuffer, queue, "commandQueue", Id()) \
  M(MTL::CommandBuffer, retains, "retainedReferences", bool()) \
  M(MTL::CommandBuffer, status, "status", UInt()) \
  M(MTL::CommandBuffer, error, "error", Id()) \
  M(MTL::CommandBuffer, compute_encoder, "computeCommandEncoder", Id()) \
  M(MTL::CommandBuffer, blit_encoder, "blitCommandEncoder", Id()) \
  M(MTL::CommandBuffer, signal_event, "encodeSignalEvent:value:", void(Id, UInt)) \
  M(MTL::CommandBuffer, wait_for_event, "encodeWaitForEvent:value:", void(Id, UInt)) \
  M(MTL::CommandBuffer, commit, "commit", void()) \
  M(MTL::CommandBuffer, wait, "waitUntilCompleted", void()) \
  M(MTL::CommandEncoder, end_encoding, "endEncoding", void()) \
  M(MTL::ComputeCommandEncoder, set_pipeline, "setComputePipelineState:", void(Id)) \
  M(MTL::ComputeCommandEncoder, set_buffer, "setBuffer:offset:atIndex:", void(Id, UInt, UInt)) \
  M(MTL::ComputeCommandEncoder, set_bytes, "setBytes:length:atIndex:", void(const void*, UInt, UInt)) \
  M(MTL::ComputeCommandEncoder, set_texture, "setTexture:atIndex:", void(Id, UInt)) \
  M(MTL::ComputeCommandEncoder, dispatch, "dispatchThreadgroups:threadsPerThreadgroup:", void(Triple, Triple)) \
  M(MTL::BlitCommandEncoder, copy_to_texture, "copyFromBuffer:sourceOffset:sourceBytesPerRow:sourceBytesPerImage:sourceSize:toTexture:destinationSlice:destinationLevel:destinationOrigin:", void(Id, UInt, UInt, UInt, Triple, Id, UInt, UInt, Triple)) \
  M(MTL::BlitCommandEncoder, copy_to_buffer, "copyFromTexture:sourceSlice:sourceLevel:sourceOrigin:sourceSize:toBuffer:destinationOffset:destinationBytesPerRow:destinationBytesPerImage:", void(Id, UInt, UInt, Triple, Triple, Id, UInt, UInt, UInt)) \
  M(MTL::Resource, storage_mode, "storageMode", UInt()) \
  M(MTL::Buffer, contents, "contents", void*()) \
  M(MTL::Buffer, length, "length", UInt()) \
  M(MTL::Texture, texture_type, "textureType", UInt()) \
  M(MTL::Texture, pixel_format, "pixelFormat", UInt()) \
  M(MTL::Texture, width, "width", UInt()) \
  M(MTL::Texture, height, "height", UInt()) \
  M(MTL::Texture, depth, "depth", UInt()) \
  M(MTL::Texture, array_length, "arrayLength", UInt()) \
  M(MTL::Texture, usage, "usage", UInt()) \
  M(MTL::Texture, swizzle, "swizzle", std::uint32_t()) \
  M(MTL::Texture, is_framebuffer_only, "isFramebufferOnly", bool()) \
  M(MTL::TextureDescriptor, set_texture_type, "setTextureType:", void(UInt)) \
  M(MTL::TextureDescriptor, set_pixel_format, "setPixelFormat:", void(UInt)) \
  M(MTL::TextureDescriptor, set_width, "setWidth:", void(UInt)) \
  M(MTL::TextureDescriptor, set_height, "setHeight:", void(UInt)) \
  M(MTL::TextureDescriptor, set_depth, "setDepth:", void(UInt)) \
  M(MTL::TextureDescriptor, set_array_length, "setArrayLength:", void(UInt)) \
  M(MTL::TextureDescriptor, set_usage, "setUsage:", void(UInt)) \
  M(MTL::TextureDescriptor, set_storage_mode, "setStorageMode:", void(UInt))

#define TEXLOOM_METAL_CONSTANTS(C) \
  C(NS::UTF8StringEncoding, utf8_encoding, 4) \
  C(MTL::CommandBufferStatusCommitted, status_committed, 2) \
  C(MTL::CommandBufferStatusCompleted, status_completed, 4) \
  C(MTL::CommandBufferStatusError, status_error, 5) \
  C(MTL::MathModeSafe, math_mode_safe, 0) \
  C(MTL::MathFloatingPointFunctionsPrecise, math_functions_precise, 1) \
  C(MTL::ResourceStorageModeShared, resource_shared, 0) \
  C(MTL::StorageModeShared, storage_shared, 0) \
  C(MTL::StorageModePrivate, storage_private, 2) \
  C(MTL::StorageModeMemoryless, storage_memoryless, 3) \
  C(MTL::TextureType2D, texture_2d, 2) \
  C(MTL::TextureType2DArray, texture_2d_array, 3) \
  C(MTL::TextureType3D, texture_3d, 7) \
  C(MTL::TextureUsageUnknown, usage_any, 0) \
  C(MTL::TextureUsageShaderRead, usage_read, 1) \
  C(MTL::TextureUsageShaderWrite, usage_write, 2) \
  C(MTL::TextureSwizzleRed, swizzle_red, 2) \
  C(MTL::TextureSwizzleGreen, swizzle_green, 3) \
  C(MTL::TextureSwizzleBlue, swizzle_blue, 4) \
  C(MTL::TextureSwizzleAlpha, swizzle_alpha, 5)

// Each with its value, and the name of its format in Texloom.
#define TEXLOOM_METAL_PIXEL_FORMATS(F) \
  F(R8Unorm, 10, "r8unorm") F(R8Unorm_sRGB, 11, "r8unorm-srgb") F(R8Snorm, 12, "r8snorm") \
  F(R8Uint, 13, "r8uint") F(R8Sint, 14, "r8sint") \
  F(R16Unorm, 20, "r16unorm") F(R16Snorm, 22, "r16snorm") F(R16Uint, 23, "r16uint") \
  F(R16Sint, 24, "r16sint") F(R16Float, 25, "r16float") \
  F(RG8Unorm, 30, "rg8unorm") F(RG8Unorm_sRGB, 31, "rg8unorm-srgb") F(RG8Snorm, 32, "rg8snorm") \
  F(RG8Uint, 33, "rg8uint") F(RG8Sint, 34, "rg8sint") \
  F(R32Uint, 53, "r32uint") F(R32Sint, 54, "r32sint") F(R32Float, 55, "r32float") \
  F(RG16Unorm, 60, "rg16unorm") F(RG16Snorm, 62, "rg16snorm") F(RG16Uint, 63, "rg16uint") \
  F(RG16Sint, 64, "rg16sint") F(RG16Float, 65, "rg16float") \
  F(RGBA8Unorm, 70, "rgba8unorm") F(RGBA8Unorm_sRGB, 71, "rgba8unorm-srgb") \
  F(RGBA8Snorm, 72, "rgba8snorm") F(RGBA8Uint, 73, "rgba8uint") F(RGBA8Sint, 74, "rgba8sint") \
  F(BGRA8Unorm, 80, "bgra8unorm") F(BGRA8Unorm_sRGB, 81, "bgra8unorm-srgb") \
  F(RG32Uint, 103, "rg32uint") F(RG32Sint, 104, "rg32sint") F(RG32Float, 105, "rg32float") \
  F(RGBA16Unorm, 110, "rgba16unorm") F(RGBA16Snorm, 112, "rgba16snorm") \
  F(RGBA16Uint, 113, "rgba16uint") F(RGBA16Sint, 114, "rgba16sint") F(RGBA16Float, 115, "rgba16float") \
  F(RGBA32Uint, 123, "rgba32uint") F(RGBA32Sint, 124, "rgba32sint") F(RGBA32Float, 125, "rgba32float")
// clang-format on

#define TEXLOOM_DEFINE(theirs, name, value) inline constexpr UInt name = value;
TEXLOOM_METAL_CONSTANTS(TEXLOOM_DEFINE)
#undef TEXLOOM_DEFINE

}  // namespace texloom::gpu::metal
