#include "api/checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/natives.h"
#include "core/footprint.h"
#include "core/refuse.h"
#include "plan/backend.h"

namespace texloom::detail {
namespace {

/// A bare type stands for any format of that type, and a format for a bare type's.
bool fits(const Format& given, const Format& expected) {
  if (given == expected) return true;
  if (given.is_decoded() || expected.is_decoded() || given.big_endian != expected.big_endian)
    return false;
  const bool is_bare = given.encoding == Encoding::plain && given.order == Order::unknown;
  return given.type == expected.type &&
         (is_bare || (expected.order == Order::unknown && given.encoding == expected.encoding));
}

int plane_count(const TextureView& view) { return static_cast<int>(view.planes().size()); }

void check_view(std::string_view role, const TextureView& view, const TextureDescription& expected,
                const Device& device, Reach reach) {
  accepted(role, description_for(view, expected), expected, false);
  check_place(role, view, device, reach);
}

bool overlaps(const TextureView& view, const Footprint& other, const Device& other_device) {
  if (view.device() != other_device) return false;
  for (int plane = 0; plane < plane_count(view); ++plane) {
    if (Footprint(view, plane).overlaps(other)) return true;
  }
  return false;
}

bool is_same_memory(const TextureView& a, const TextureView& b) {
  const bool same_start = a.device().backend().capabilities().has_handles
                              ? a.planes()[0].offset == b.planes()[0].offset
                              : a.data() == b.data();
  return same_start && have_same_strides(a, b);
}

void check_target(const Schedule& schedule, const Call& call, int plane) {
  const Footprint written(call.target, plane);
  const Device& device = call.target.device();
  if (call.target.prepared() != nullptr) refuse("out", "a prepared texture is read-only");
  // The planes within one array lie between each other.
  bool shares_bytes = false;
  for (int other = 0; other < plane && plane < std::ssize(call.target.description().arrays());
       ++other) {
    shares_bytes |= written.overlaps({call.target, other});
  }
  if (!written.is_distinct() || shares_bytes) {
    refuse("out", "each sample needs memory of its own, got strides under which some share it");
  }
  for (const TextureView& source : call.sources) {
    if (overlaps(source, written, device) &&
        !(schedule.works_in_place() && is_same_memory(source, call.target))) {
      refuse("out",
             "the output overlaps the source; only per-pixel steps work in place, with the same "
             "address, sample size and strides");
    }
  }
  for (const TextureView* list : call.arguments) {
    if (list != nullptr && overlaps(*list, written, device)) {
      refuse("out", "the output overlaps a list that the run reads");
    }
  }
}

void check_workspace(const Executable& executable, const Call& call, const Workspace& workspace,
                     std::int64_t least) {
  const Device& device = executable.device();
  if (workspace.device() != device || workspace.bytes() < least) {
    refuse("workspace", "expected {} bytes on {}, got {} on {}", least, device.name(),
           workspace.bytes(), workspace.device().name());
  }
  const std::int64_t bytes = std::min(executable.schedule().workspace_bytes(), workspace.bytes());
  if (bytes == 0) return;
  device.backend().check_range(workspace.data(), 0, bytes);
  const Footprint used(workspace.data(), bytes, device);
  const auto require_apart = [&](const TextureView* view) {
    if (view != nullptr && overlaps(*view, used, device)) {
      refuse("workspace", "it overlaps {}", view->description().to_string());
    }
  };
  for (const TextureView& source : call.sources) require_apart(&source);
  for (const TextureView* view : call.arguments) require_apart(view);
  require_apart(&call.target);
}

}  // namespace

void check_call(const Executable& executable, const Call& call, Reach reach,
                std::int64_t workspace_bytes) {
  const Device& device = executable.device();
  const Inputs& inputs = executable.inputs();
  for (std::size_t i = 0; i < call.sources.size(); ++i) {
    check_view("source", call.sources[i], inputs.sources[i], device, reach);
  }
  check_view("out", call.target, executable.output(), device, reach);
  for (std::size_t i = 0; i < inputs.arguments.size(); ++i) {
    const plan::Argument& argument = inputs.arguments[i];
    if (call.arguments[i] == nullptr) continue;
    check_view(argument.subject(), *call.arguments[i], argument.description, device,
               argument.name[0] == '@' ? Reach::device_or_host : reach);
  }
  check_parameter_names(executable.plan(), call.parameters);
  for (const auto& [name, is_required] : executable.plan().parameters) {
    if (is_required && !call.parameters.contains(name)) {
      refuse("parameters", "expected a value for the parameter '{}', got none", name);
    }
  }
  // Ordering a stream after itself only refuses one of another device.
  device.order(call.stream, call.stream);
  if (executable.output().extent.samples() == 0) return;
  for (int plane = 0; plane < plane_count(call.target); ++plane)
    check_target(executable.schedule(), call, plane);
  if (call.workspace) check_workspace(executable, call, *call.workspace, workspace_bytes);
}

TextureDescription accepted(std::string_view role, const TextureDescription& given,
                            const TextureDescription& compiled, bool any_size) {
  const TextureDescription expected = any_size ? plan::resized(compiled, given.extent) : compiled;
  if (given.extent != expected.extent || given.layout != expected.layout ||
      !fits(given.format, expected.format)) {
    refuse_other(role, given, compiled);
  }
  return expected;
}

void refuse_other(std::string_view role, const TextureDescription& given,
                  const TextureDescription& compiled) {
  const bool prints_alike = given.to_string() == compiled.to_string();
  refuse(role, "the program was compiled for {}, got {}{}", compiled.to_string(), given.to_string(),
         !prints_alike                                   ? ""
         : given.format.yuv                              ? " with another matrix, range or chroma"
         : given.format.sensor || compiled.format.sensor ? " with another packing or demosaic"
                                                         : " with another number of channels");
}

void check_place(std::string_view role, const TextureView& view, const Device& device,
                 Reach reach) {
  if (view.device() != device && !(is_host(view) && reach == Reach::device_or_host)) {
    refuse(role, "the program runs on {}, got memory on {}{}", device.name(), view.device().name(),
           is_host(view)                           ? "; use run_from_host, or copy it there"
           : view.device().name() == device.name() ? " in another context"
                                                   : "");
  }
  check_memory(role, view);
}

void check_parameter_names(const plan::Plan& plan, const Parameters& parameters) {
  for (const auto& [name, value] : parameters) {
    if (plan.parameters.contains(name)) continue;
    if (plan.arguments.contains("@" + name)) {
      refuse("parameters", "the program was compiled for an array of '{}', got one number", name);
    }
    if (plan.parameters.empty()) refuse("parameters", "the pipeline has none, got '{}'", name);
    std::vector<std::string_view> names;
    for (const auto& [known, is_required] : plan.parameters) names.push_back(known);
    refuse("parameters", "the pipeline has {}, got '{}'", fmt::join(names, ", "), name);
  }
}

void check_memory(std::string_view role, const TextureView& view) {
  if (is_host(view) || view.description().extent.samples() == 0) return;
  for (int plane = 0; plane < plane_count(view); ++plane) {
    const Footprint footprint(view, plane);
    if (!footprint.is_sample_aligned()) {
      const Type type = plane_type(view.description().format);
      refuse(role, "on {}, the address and strides of {} must be multiples of {} bytes",
             view.device().name(), name_of(type), size_of(type));
    }
    const Plane& memory = view.planes()[plane];
    if (!memory.native) {
      view.device().backend().check_range(memory.data, footprint.begin(), footprint.end());
    } else if (footprint.begin() < 0 || footprint.end() > memory.native->shape.bytes()) {
      refuse(role, "the texture has {} bytes, but the view lies from byte {} to byte {}",
             memory.native->shape.bytes(), footprint.begin(), footprint.end());
    }
  }
}

bool have_same_strides(const TextureView& a, const TextureView& b) {
  const TextureDescription& first = a.description();
  const TextureDescription& second = b.description();
  const bool is_sliced = first.layout.is_slices4();
  if (first.extent != second.extent || size_of(first.format.type) != size_of(second.format.type) ||
      first.format.is_decoded() || second.format.is_decoded() ||
      is_sliced != second.layout.is_slices4()) {
    return false;
  }
  if (is_sliced && first.extent.channels > 4 && a.strides().slice != b.strides().slice) {
    return false;
  }
  return std::ranges::all_of(first.layout.axes(), [&](char axis) {
    const bool has_steps = first.extent[axis] > 1 || (is_sliced && axis == 'c');
    return !has_steps || a.strides()[axis] == b.strides()[axis];
  });
}

}  // namespace texloom::detail
