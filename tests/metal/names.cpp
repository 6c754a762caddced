// Compiles only if the library's Metal is metal-cpp's. test_metal.py writes messages.inc.

#include "gpu/drivers/metal/names.h"

#include <Metal/Metal.hpp>
#include <type_traits>

using namespace texloom::gpu::metal;
using namespace NS;

#define SAME_CONSTANT(theirs, ours, value) static_assert(theirs == ours);
TEXLOOM_METAL_CONSTANTS(SAME_CONSTANT)
#define SAME_FORMAT(theirs, value, name) static_assert(MTL::PixelFormat##theirs == value);
TEXLOOM_METAL_PIXEL_FORMATS(SAME_FORMAT)

/// Whether both travel in the same registers.
template <class Ours, class Theirs>
constexpr bool agree =
    sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> &&
    !std::is_floating_point_v<Theirs>;
template <>
constexpr bool agree<void, void> = true;
template <class Result, class... Ours, class Other, class... Theirs>
constexpr bool agree<Result(Ours...), Other(Theirs...)> =
    agree<Result, Other> && (agree<Ours, Theirs> && ...);

static_assert(offsetof(MTL::Size, depth) == offsetof(Triple, z) &&
              offsetof(MTL::Origin, z) == offsetof(Triple, z));
static_assert(offsetof(MTL::TextureSwizzleChannels, red) == 0 &&
              offsetof(MTL::TextureSwizzleChannels, alpha) == 3);

#if __has_include("messages.inc")
#include "messages.inc"
#endif
