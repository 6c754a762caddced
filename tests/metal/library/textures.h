#pragma once

// The textures of the stand-in, with Metal's conversions between memory and a shader.

namespace standin {

inline float unit_of(const Texture& texture) { return texture.sample_bytes == 1 ? 255 : 65535; }

inline void decode(const Texture& texture, uint bits, uint& value) {
  require(texture.numbers == Numbers::uint, "uint texels need a Uint format");
  value = bits;
}

inline void decode(const Texture& texture, uint bits, int& value) {
  require(texture.numbers == Numbers::sint, "int texels need a Sint format");
  const int unused = 32 - 8 * texture.sample_bytes;
  value = int(bits << unused) >> unused;
}

inline void decode(const Texture& texture, uint bits, float& value) {
  require(texture.numbers <= Numbers::floats, "float texels need a Unorm or Float format");
  value = texture.numbers == Numbers::unorm ? float(bits) / unit_of(texture)
          : texture.sample_bytes == 2       ? float(as_type<half>(ushort(bits)))
                                            : as_type<float>(bits);
}

inline void decode(const Texture& texture, uint bits, half& value) {
  require(texture.numbers == Numbers::floats && texture.sample_bytes == 2,
          "half texels would lose bits of this format");
  value = as_type<half>(ushort(bits));
}

template <class T>
uint encode(const Texture& texture, T value) {
  uint bits = 0;
  __builtin_memcpy(&bits, &value, texture.sample_bytes);
  T kept;
  decode(texture, bits, kept);
  require(kept == value || value != value, "the format cannot hold a value that is written");
  return bits;
}

inline uint encode(const Texture& texture, float value) {
  require(texture.numbers <= Numbers::floats, "float texels need a Unorm or Float format");
  if (texture.numbers == Numbers::unorm) {
    return uint(metal::rint(metal::clamp(value, 0.0f, 1.0f) * unit_of(texture)));
  }
  if (texture.sample_bytes == 4) return as_type<uint>(value);
  const half rounded = half(value);
  return as_type<ushort>(rounded) - (metal::fabs(float(rounded)) > metal::fabs(value));
}

template <class T, metal::access Access, int Kind>
class Texels {
 public:
  Texels(const Texture& texture) : texture_(&texture) {
    require(texture.kind == Kind, "a texture of another type is bound");
  }
  uint get_width() const { return texture_->size[0]; }
  uint get_height() const { return texture_->size[1]; }

 protected:
  uint slices() const { return texture_->size[2]; }

  metal::vec<T, 4> load(uint3 at) const {
    static_assert(Access == metal::access::read, "the texture cannot be read");
    metal::vec<T, 4> texel(0, 0, 0, 1);
    for (int c = 0; c < texture_->components; ++c) {
      uint bits = 0;
      __builtin_memcpy(&bits, address(at, c), texture_->sample_bytes);
      decode(*texture_, bits, texel[c]);
    }
    return texel;
  }

  void store(metal::vec<T, 4> texel, uint3 at) const {
    static_assert(Access == metal::access::write, "the texture cannot be written");
    for (int c = 0; c < texture_->components; ++c) {
      const uint bits = encode(*texture_, texel[c]);
      __builtin_memcpy(address(at, c), &bits, texture_->sample_bytes);
    }
  }

 private:
  uchar* address(const uint3& at, int component) const {
    const Texture& t = *texture_;
    require(at.x < t.size[0] && at.y < t.size[1] && at.z < t.size[2],
            "an access lies outside its texture");
    const ulong texel = (ulong(at.z) * t.size[1] + at.y) * t.size[0] + at.x;
    const int place = t.is_bgra && component % 2 == 0 ? 2 - component : component;
    return t.data + (texel * t.components + place) * t.sample_bytes;
  }

  const Texture* texture_;
};

}  // namespace standin

namespace metal {

template <class T, access Access>
struct texture2d : standin::Texels<T, Access, 0> {
  using standin::Texels<T, Access, 0>::Texels;
  vec<T, 4> read(uint2 at) const { return this->load({at.x, at.y, 0}); }
  void write(vec<T, 4> texel, uint2 at) const { this->store(texel, {at.x, at.y, 0}); }
};

template <class T, access Access>
struct texture2d_array : standin::Texels<T, Access, 1> {
  using standin::Texels<T, Access, 1>::Texels;
  uint get_array_size() const { return this->slices(); }
  vec<T, 4> read(uint2 at, uint slice) const { return this->load({at.x, at.y, slice}); }
  void write(vec<T, 4> texel, uint2 at, uint slice) const {
    this->store(texel, {at.x, at.y, slice});
  }
};

template <class T, access Access>
struct texture3d : standin::Texels<T, Access, 2> {
  using standin::Texels<T, Access, 2>::Texels;
  uint get_depth() const { return this->slices(); }
  vec<T, 4> read(uint3 at) const { return this->load(at); }
  void write(vec<T, 4> texel, uint3 at) const { this->store(texel, at); }
};

}  // namespace metal
