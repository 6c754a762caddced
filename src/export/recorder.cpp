#include "export/recorder.h"

#include <fmt/format.h>

#include <algorithm>

#include "export/link.h"
#include "gpu/codegen/c_text.h"

namespace texloom::exports {
namespace {

class RecordedBuffer final : public detail::Allocation {
 public:
  explicit RecordedBuffer(void* slot) : slot_(slot) {}
  void* data() const override { return slot_; }

 private:
  void* slot_;
};

std::vector<std::uint32_t> words_of_bytes(std::span<const std::byte> bytes) {
  std::vector<std::uint32_t> words((bytes.size() + 3) / 4);
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin());
  return words;
}

}  // namespace

class Recorder::RecordedFunction final : public gpu::Function {
 public:
  RecordedFunction(Recorder& recorder, std::string source)
      : recorder_(recorder), source_(std::move(source)) {}
  void launch(const gpu::Launch& launch) const override { recorder_.note(*this, launch); }
  const std::string& source() const { return source_; }

 private:
  Recorder& recorder_;
  std::string source_;
};

// Work is split for a GPU of middling size.
Recorder::Recorder(gpu::Language language)
    : Driver({.kind = Device::Kind::opencl, .api = "export", .has_handles = true}),
      limits_{.language = language, .multiprocessors = 32} {
  if (language != gpu::Language::opencl) limits_.argument_bytes = 4096;
}

void* Recorder::add(Resource resource) { return &slots_.emplace_back(Slot{std::move(resource)}); }

std::string Recorder::next_name(std::string_view stem) const {
  return fmt::format("{}_{}", stem, std::ranges::count_if(slots_, [&](const Slot& slot) {
                       return slot.resource.role != Resource::Role::input &&
                              slot.resource.name.starts_with(stem);
                     }));
}

std::shared_ptr<detail::Allocation> Recorder::allocate(std::int64_t bytes, detail::Use /*use*/) {
  return std::make_shared<RecordedBuffer>(
      add({next_name("scratch"), Resource::Role::scratch, bytes}));
}

std::shared_ptr<detail::Allocation> Recorder::make_table(std::span<const std::byte> bytes) {
  Resource table{next_name("table"), Resource::Role::constant};
  table.words = words_of_bytes(bytes);
  table.bytes = 4 * std::ssize(table.words);
  return std::make_shared<RecordedBuffer>(add(std::move(table)));
}

std::shared_ptr<const gpu::Function> Recorder::build(const std::string& source,
                                                     const std::string& entry) {
  return std::make_shared<RecordedFunction>(*this,
                                            gpu::replace_names(source, {{entry, unnamed_entry}}));
}

void Recorder::note_arguments(const gpu::Function& function, const gpu::Arguments& arguments) {
  named_words_[&function] = arguments.named_words();
}

void Recorder::note(const RecordedFunction& function, const gpu::Launch& launch) {
  const std::string& source = function.source();
  std::vector<std::string>& kernels = manifest_.kernels;
  Dispatch dispatch{
      .kernel = static_cast<std::size_t>(std::ranges::find(kernels, source) - kernels.begin()),
      .arguments = words_of_bytes(launch.values),
      .parameters = named_words_.at(&function),
      .workgroups = launch.workgroups,
      .threads = launch.threads};
  if (dispatch.kernel == kernels.size()) kernels.push_back(source);
  for (const void* buffer : launch.buffers) {
    // Any buffer serves for one that the kernel does not read.
    const Slot& slot = buffer == nullptr ? slots_[0] : *static_cast<const Slot*>(buffer);
    dispatch.bindings.push_back(slot.resource.name);
  }
  manifest_.dispatches.push_back(std::move(dispatch));
}

Manifest Recorder::manifest() const {
  Manifest manifest = manifest_;
  manifest.language = limits_.language;
  for (const Slot& slot : slots_) manifest.resources.push_back(slot.resource);
  return manifest;
}

}  // namespace texloom::exports
