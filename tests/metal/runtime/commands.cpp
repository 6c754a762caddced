// The stand-in's device and queues. Work runs as late as it may, so a missing wait shows.

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>

#include "resources.h"

namespace standin {
namespace {

struct Triple {
  UInt x, y, z;
};

struct CommandBuffer;

struct Queue : Object {
  Queue();
  /// Runs those that are committed, up to `last`.
  void run_up_to(const CommandBuffer* last);

  std::deque<std::shared_ptr<CommandBuffer>> committed;
  int unfinished = 0;
};

struct Event : Object {
  Event() : Object("an event") {}
  void dispose() override { signaller.reset(); }

  UInt value = 0;
  std::shared_ptr<CommandBuffer> signaller;
};

struct CommandBuffer : Object {
  enum Status : UInt { open = 0, committed = 2, completed = 4, failed = 5 };

  CommandBuffer(Queue* owner, bool retains);
  void add(std::function<void()> command) { commands.push_back(std::move(command)); }
  void expect_open() const {
    expect(status == open, "a committed command buffer takes no more");
    expect(!is_encoding, "a command buffer has an encoder that has not ended");
  }
  void wait() {
    expect(status != open, "a wait for a command buffer that is not committed never ends");
    if (status == committed) queue->run_up_to(this);
  }
  void dispose() override {
    if (status == open) --queue->unfinished;
    commands.clear();
    queue.reset();
  }

  std::shared_ptr<Queue> queue;
  UInt status = open;
  bool is_encoding = false;
  std::vector<std::function<void()>> commands;
};

struct Encoder : Object {
  Encoder(const char* name, CommandBuffer* owner) : Object(name), commands(held(owner)) {
    owner->expect_open();
    owner->is_encoding = true;
    on("endEncoding", [this] {
      buffer().is_encoding = false;
      commands.reset();
    });
  }
  CommandBuffer& buffer() const {
    expect(commands != nullptr, "an encoder is used after its end");
    return *commands;
  }
  void dispose() override {
    expect(commands == nullptr, "an encoder is released without endEncoding");
  }

  std::shared_ptr<CommandBuffer> commands;
};

struct ComputeEncoder : Encoder {
  struct Bound {
    std::shared_ptr<void> owner;
    unsigned char* data = nullptr;
  };

  explicit ComputeEncoder(CommandBuffer* owner) : Encoder("a compute encoder", owner) {
    on("setComputePipelineState:", [this](PipelineState* given) { state = held(given); });
    on("setTexture:atIndex:",
       [this](TextureObject* texture, UInt index) { textures.at(index) = held(texture); });
    on("setBuffer:offset:atIndex:", [this](Buffer* buffer, UInt offset, UInt index) {
      expect(offset % 4 == 0 && offset < buffer->bytes, "a buffer cannot be bound at that offset");
      buffers.at(index) = {held(buffer), buffer->memory.get() + offset};
    });
    on("setBytes:length:atIndex:", [this](const void* bytes, UInt length, UInt index) {
      expect(length > 0 && length <= 4096, "setBytes takes up to 4096 bytes");
      const std::shared_ptr<unsigned char> copy = guarded_memory(length);
      std::memcpy(copy.get(), bytes, length);
      buffers.at(index) = {copy, copy.get()};
    });
    on("dispatchThreadgroups:threadsPerThreadgroup:",
       [this](Triple groups, Triple threads) { dispatch(groups, threads); });
  }

  void dispatch(Triple groups, Triple threads) {
    expect(state != nullptr && threads.x * threads.y * threads.z <= state->max_threads,
           "a threadgroup has more threads than its pipeline state allows");
    expect(groups.x * groups.y * groups.z * threads.x * threads.y * threads.z > 0,
           "a grid is empty");
    std::vector<void*> memory(buffers.size());
    std::vector<Texture> texels(textures.size());
    for (const Slot& slot : state->kernel.slots) {
      if (!slot.is_texture) {
        expect((memory.at(slot.index) = buffers[slot.index].data) != nullptr,
               "a buffer is not bound");
        continue;
      }
      const std::shared_ptr<TextureObject>& texture = textures.at(slot.index);
      expect(texture != nullptr, "a texture is not bound");
      expect(!slot.is_written || std::ranges::count(textures, texture) == 1,
             "a texture is both read and written");
      texels[slot.index] = texture->for_kernel(slot.is_written);
    }
    const auto size = [](Triple t) {
      return Size{static_cast<unsigned>(t.x), static_cast<unsigned>(t.y),
                  static_cast<unsigned>(t.z)};
    };
    buffer().add([=, owner = &buffer(), state = state, buffers = buffers, textures = textures] {
      state->kernel.dispatch(size(groups), size(threads), memory.data(), texels.data());
      if (has_quirk("wrong")) buffers[1].data[600] ^= 0x40;
      if (has_quirk("lost")) owner->status = CommandBuffer::failed;
    });
  }

  void dispose() override {
    Encoder::dispose();
    state.reset();
    buffers = {};
    textures = {};
  }

  std::shared_ptr<PipelineState> state;
  std::array<Bound, 31> buffers;
  std::array<std::shared_ptr<TextureObject>, 31> textures;
};

struct BlitEncoder : Encoder {
  struct Rows {
    UInt offset, row_bytes, image_bytes;
  };

  explicit BlitEncoder(CommandBuffer* owner) : Encoder("a blit encoder", owner) {
    on("copyFromBuffer:sourceOffset:sourceBytesPerRow:sourceBytesPerImage:sourceSize:toTexture:"
       "destinationSlice:destinationLevel:destinationOrigin:",
       [this](Buffer* from, UInt offset, UInt row, UInt image, Triple size, TextureObject* to,
              UInt slice, UInt level, Triple origin) {
         expect(level == 0, "a texture has one level");
         copy(from, {offset, row, image}, to, slice, origin, size, true);
       });
    on("copyFromTexture:sourceSlice:sourceLevel:sourceOrigin:sourceSize:toBuffer:destinationOffset:"
       "destinationBytesPerRow:destinationBytesPerImage:",
       [this](TextureObject* from, UInt slice, UInt level, Triple origin, Triple size, Buffer* to,
              UInt offset, UInt row, UInt image) {
         expect(level == 0, "a texture has one level");
         copy(to, {offset, row, image}, from, slice, origin, size, false);
       });
  }

  void copy(Buffer* memory, Rows rows, TextureObject* texture, UInt slice, Triple origin,
            Triple size, bool fills_texture) {
    const TextureShape shape = texture->shape;
    const UInt texel = shape.texel_bytes();
    expect(slice < shape.slices && origin.x + size.x <= shape.width &&
               origin.y + size.y <= shape.height && origin.z + size.z <= shape.depth,
           "a copy lies outside its texture");
    expect(rows.offset % texel == 0 && rows.row_bytes % texel == 0 &&
               rows.row_bytes >= size.x * texel && rows.row_bytes <= 32767 * texel &&
               (size.z == 1 ? rows.image_bytes == 0 : rows.image_bytes >= rows.row_bytes * size.y),
           "a copy cannot have that offset or those strides");
    expect(rows.offset + (size.z - 1) * rows.image_bytes + size.y * rows.row_bytes <= memory->bytes,
           "a copy lies outside its buffer");
    buffer().add([=, memory = held(memory), texture = held(texture)] {
      for (UInt row = 0; row < size.y * size.z; ++row) {
        const UInt y = row % size.y;
        const UInt z = row / size.y;
        unsigned char* bytes =
            memory->memory.get() + rows.offset + z * rows.image_bytes + y * rows.row_bytes;
        unsigned char* texels =
            texture->memory.get() +
            (((slice + origin.z + z) * shape.height + origin.y + y) * shape.width + origin.x) *
                texel;
        std::memcpy(fills_texture ? texels : bytes, fills_texture ? bytes : texels, size.x * texel);
      }
    });
  }
};

CommandBuffer::CommandBuffer(Queue* owner, bool retains)
    : Object("a command buffer"), queue(held(owner)) {
  has("status", status);
  on("device", the_device);
  on("commandQueue", [this] { return queue.get(); });
  on("retainedReferences", [retains] { return retains; });
  on("error",
     [this] { return status == failed ? autoreleased_error("the GPU is lost") : nullptr; });
  on("computeCommandEncoder", [this] { return (new ComputeEncoder(this))->autorelease(); });
  on("blitCommandEncoder", [this] { return (new BlitEncoder(this))->autorelease(); });
  on("waitUntilCompleted", [this] { wait(); });
  on("commit", [this] {
    expect_open();
    status = committed;
    queue->committed.push_back(held(this));
  });
  on("encodeSignalEvent:value:", [this](Event* event, UInt value) {
    expect_open();
    event->signaller = held(this);
    add([event = held(event), value] { event->value = value; });
  });
  on("encodeWaitForEvent:value:", [this](Event* event, UInt value) {
    expect_open();
    add([event = held(event), value] {
      if (event->value < value && event->signaller) event->signaller->wait();
      expect(event->value >= value, "a wait for an event never ends");
    });
  });
}

Queue::Queue() : Object("a queue") {
  const auto make = [this](bool retains) {
    // Metal blocks until one of its 64 is free.
    if (unfinished == 64) {
      expect(!committed.empty(), "a queue has no command buffer left");
      run_up_to(committed.front().get());
    }
    ++unfinished;
    return (new CommandBuffer(this, retains))->autorelease();
  };
  on("device", the_device);
  on("commandBuffer", [make] { return make(true); });
  on("commandBufferWithUnretainedReferences", [make] { return make(false); });
}

void Queue::run_up_to(const CommandBuffer* last) {
  for (bool is_done = false; !is_done;) {
    const std::shared_ptr<CommandBuffer> next = committed.front();
    committed.pop_front();
    for (const auto& command : std::exchange(next->commands, {})) command();
    next->status = std::max<UInt>(next->status, CommandBuffer::completed);
    --unfinished;
    is_done = next.get() == last;
  }
}

struct Device : Object {
  static constexpr UInt max_buffer_bytes = UInt{1} << 32;

  Device() : Object("the device") {
    on("name", [] { return autoreleased_string("Metal stand-in"); });
    on("maxBufferLength", [] { return max_buffer_bytes; });
    on("maxThreadgroupMemoryLength", [] { return UInt{32768}; });
    on("newCommandQueue", [] { return new Queue; });
    on("newEvent", [] { return new Event; });
    on("newTextureWithDescriptor:",
       [](TextureDescriptor* wanted) { return new TextureObject(wanted->shape); });
    on("newBufferWithLength:options:", [](UInt length, UInt options) {
      expect(length <= max_buffer_bytes, "a buffer cannot be so long");
      return new Buffer(length, options);
    });
    on("newBufferWithBytes:length:options:", [](const void* bytes, UInt length, UInt options) {
      auto* const buffer = new Buffer(length, options);
      std::memcpy(buffer->memory.get(), bytes, length);
      return buffer;
    });
    on("newLibraryWithSource:options:error:",
       [](String* source, CompileOptions* options, Object** /*error*/) {
         return new Library(source->text, *options);
       });
    on("newComputePipelineStateWithFunction:error:",
       [](Function* function, Object** /*error*/) { return new PipelineState(*function); });
  }
};

}  // namespace

Object* the_device() {
  static auto* const device = new Device;
  return device;
}

Object* make_metal_object(const std::string& name) {
  if (name == "MTLCompileOptions") return new CompileOptions;
  return name == "MTLTextureDescriptor" ? new TextureDescriptor : nullptr;
}

}  // namespace standin
