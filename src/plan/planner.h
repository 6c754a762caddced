#pragma once

// Steps describe themselves to a Planner, which gathers them into as few passes as keep the result.
// A step states its structure directly, and gives a `Rule` for each thing that a run may change.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/draft.h"
#include "plan/plan.h"
#include "plan/resampling.h"

namespace texloom::plan {

struct PlanOptions {
  /// Whether later runs may bring other sizes, and steps with other numbers.
  bool any_size = false;
  /// Whether arrays may lie on a device, where the host cannot check them.
  bool has_device = false;
  /// Whether the numbers of a lens are parameters whose names start with `lens_prefix`.
  bool names_lenses = false;
};

/// What the size of the values says about them.
enum class Scale : std::uint8_t { integers, normalised, free };

/// The results of a resize.
struct Resizes {
  /// Empty for a pad, which keeps the sizes.
  Rule<std::vector<Int3>> sizes;
  /// Whether they are the same whatever the sizes before.
  bool is_stated = false;
  /// The frames that a letterbox or a pad puts around them.
  Rule<std::vector<Int3>> frames;
  Anchor anchor = Anchor::center;
  Numbers fill = 0;
};

/// The form of some numbers: a row for all images, or one for each.
struct Series {
  int columns = 1;
  bool by_image = false;
  ir::Kind kind = ir::Kind::f32;
  /// The argument whose rows they are. Kernels may read it where it lies.
  std::string argument;
  int entry_rank = 0;
  int entry_width = 1;
  /// Whether they are one value, which has a column for each channel plane.
  bool by_channel_plane = false;
};

/// An image beside the present one.
struct SideImage {
  /// The values of a channel, or of `ir::Texel::own_plane`, at the position of the pixel.
  std::function<ir::Value(int channel)> value;
  std::int64_t channels = 1;
  Order order = Order::unknown;
};

/// The image at an earlier step: `pixel`, of the texels of `operand`.
struct Kept {
  Operand operand;
  Channels pixel;
  Format format;
  Scale scale = Scale::free;
  std::int64_t channels = 1;
  /// For `Binder::kept`.
  std::size_t index = 0;
  bool sizes_vary = false;
  bool has_picked_layers = false;
};

/// What the values are stored as, while a filter works on them as float32.
struct Storage {
  Format format;
  Scale scale;
};

/// `number(image)` for each of `images`.
template <class Number>
std::vector<double> for_images(std::size_t images, const Number& number) {
  std::vector<double> values(images);
  for (std::size_t image = 0; image < images; ++image) {
    values[image] = static_cast<double>(number(static_cast<std::int64_t>(image)));
  }
  return values;
}

class Planner {
 public:
  /// The plan is made with the numbers of `run`, so a step refuses what is wrong with them.
  Planner(const Run& run, const PlanOptions& options);

  /// Names the step that rules, errors and labels speak of from here on. One that `composes` may
  /// become a part of the coordinates of a lookup before it.
  void begin_step(std::size_t index, std::string_view name, bool composes);
  Plan finish() &&;

  // The image at the current step.

  const Format& format() const { return format_; }
  Scale scale() const { return scale_; }
  const Layout& layout() const { return layout_; }
  std::int64_t channels() const { return channel_count_; }
  /// Whether each channel is processed on its own, as the only channel.
  bool has_channel_planes() const { return std::ssize(pixel_) != channel_count_; }
  /// Refuses an image with another number of spatial axes.
  void require_rank(int rank) const;
  /// Refuses a count that is neither 1 nor that of the channels. While it `keeps_yuv`, they are
  /// the RGB of a fill, and become its Y, U and V.
  ChannelNumbers per_channel(std::string_view option, const Numbers& numbers) const;

  // Numbers.

  /// Whether sizes and the steps' own numbers are a run's to change.
  const PlanOptions& options() const { return options_; }
  bool is_open() const { return is_open_; }
  /// Makes a move now, and in every run.
  void bind(std::function<void(Binder&)> make);
  /// What a rule gives now, for a choice that suits any other result too.
  template <class Find>
  auto example(const Find& rule) {
    std::optional<decltype(rule(binder_))> found;
    binder_.make({[&](Binder& binder) { found = rule(binder); }, index_, step_, layout_});
    return *std::move(found);
  }
  /// The same for a part of the structure. A run for which it differs needs another plan.
  template <class Find>
  auto classify(const Find& rule) {
    auto found = example(rule);
    bind([=](Binder& binder) { binder.require(rule(binder) == found); });
    return found;
  }
  /// One value for each column. The rule gives whole rows, or nothing for an argument that the host
  /// has not read.
  Channels numbers(const Series& series, const Rule<std::vector<double>>& rule);
  /// For numbers that follow from the sizes of the images.
  Channels size_numbers(int columns, const Rule<std::vector<double>>& rule,
                        ir::Kind kind = ir::Kind::f32);
  /// The last index of each axis.
  Channels last_indices();
  /// A single number that a run may give by name, or without `otherwise` must.
  ir::Value named_number(const std::string& name, const std::optional<ir::Value>& otherwise);
  /// Says that a move checks the single number of that name.
  void check_on_host(const std::string& name) { plan_.checked_parameters.emplace(name, false); }
  /// Says that the structure follows from that `Parameter`, so the host must know its value.
  void read_on_host(const std::string& parameter);
  /// Null if the run has none.
  const Argument* argument(std::string_view name) const { return run_.find(name); }
  /// Notes that a pass reads the argument as a list. Null if the run has none. Points and layers
  /// serve one step.
  const TextureDescription* take_list(const std::string& argument);
  /// Whether the open pass reads the frames of a list.
  bool reads_list() const { return draft_.separate_sources; }
  bool sizes_vary() const { return sizes_vary_; }
  /// Says that the images may have different sizes from here on.
  void let_sizes_vary() { sizes_vary_ = true; }

  // Changes to single pixels.

  /// The pixel's values. Refuses a type that can only be moved.
  Channels values() const;
  /// Replaces them, keeping the type. `values` may have another number of channels.
  void set_values(Channels values, Order order);
  /// Replaces them with the caller's own numbers, as float32.
  void set_float_values(Channels values, Order order);
  /// Picks channels by index; an index below 0 gives the value 0.
  void pick_channels(const std::vector<int>& channels, Order order);
  void name_order(Order order) { format_.order = order; }
  void add_opaque_alpha(Order order);
  /// Rounds the values to a new type and encoding.
  void store_as(Type type, Encoding encoding);
  /// The same from the exact values, for any types and byte orders. It is a pass of its own.
  void cast(const Format& format);
  /// Ends such a pass, for a step that does more than order its axes.
  void finish_cast();
  /// Rounds the values, as a filter does, and makes them float32.
  Storage widen();
  /// Makes `values` those of that storage, not yet rounded.
  void narrow(const Storage& storage, Channels values);
  /// Before the first step: a YUV source stays Y, U and V, since the steps only move its pixels
  /// until `store_as_yuv`.
  void keep_yuv() { draft_.keeps_yuv = true, kept_yuv_ = draft_.source.format.yuv; }
  bool keeps_yuv() const { return kept_yuv_.has_value(); }
  /// Ends the pipeline. The pixel is RGB, unless it `keeps_yuv`.
  void store_as_yuv(const Yuv& yuv);
  void set_layout(const Layout& layout) { layout_ = layout; }
  /// The f32 position (x, y, z) of the pixel. Ask for it before its values.
  Channels position();

  // Changes to the geometry.

  void crop(const Rule<std::vector<Region>>& regions);
  /// Reverses each axis where its flag is not 0.
  void flip(const std::array<std::optional<ir::Value>, 3>& flags, const Rule<TraceStep>& traced);
  void resize(const Resampling& resampling, Resizes resizes);
  /// Whether that resize weights colours by alpha by itself, as Pillow does.
  bool is_pillow_rgba(const Resampling& resampling) const;
  /// Makes room in a pass for a lookup that has all but its coordinates.
  Lookup enter_look_up(Lookup lookup);
  /// `traced` is empty if positions cannot be followed. `label` names the coordinates.
  void look_up(Lookup lookup, const Rule<std::vector<Int3>>& sizes, const Rule<TraceStep>& traced,
               std::string label);
  /// A lookup that would change nothing but for the rounding on entering it.
  void skip_look_up(const Rule<TraceStep>& traced);
  /// `label` names the reducer. `weights` are those of a `SeparableMean`.
  void stencil(Stencil stencil, const Numbers& fill, std::string_view label,
               const Channels& weights = {});
  /// For a `BlockReducer`.
  void reduce_blocks(Stencil stencil, const Rule<std::vector<Int3>>& sizes);

  // Further images.

  Kept keep();
  /// Goes on from `kept`. The image before is lost, unless it has just been kept.
  void resume(const Kept& kept);
  /// Readies the open pass for reading other images. Call it before asking for values.
  void admit_images();
  /// Each refuses an image of another size than the present one. `name` is for the message.
  SideImage side_image(std::string_view name, const Kept& kept);
  SideImage side_image(std::string_view name, const Array& image_or_parameter);
  /// Leaves one channel of an image with channel planes that has just been kept.
  void drop_channel_planes();
  /// What `keep` steps have named.
  std::map<std::string, Kept, std::less<>>& named_images() { return named_images_; }

  // Changes to the batch.

  /// Gives each of `count` entries of an option an image: its own, the only one, or with
  /// `takes_layers` the one that the run's layers name.
  void spread(std::string_view option, const Rule<std::int64_t>& count, bool takes_layers);
  /// Makes the run's boxes the images. Outside the frame its edge is repeated. For a box that is
  /// not finite, the next step that moves pixels gives its fill, or else 0.
  void take_boxes();

 private:
  /// What a filter asks of the numbers under its taps.
  struct Needs {
    /// It blends or compares values, so codes that are not linear in them must be decoded first.
    bool values = false;
    /// It ranks or matches them, so no scaling may move from before it to after it.
    bool unscaled = false;
    /// It brings in this fill.
    const ChannelNumbers* fill = nullptr;
    /// Its weights may have any sum, so no offset may move past it.
    bool unshifted = false;
  };

  ChannelNumbers as_kept_yuv(const Numbers& rgb) const;
  bool moves_planes_apart(const Yuv& yuv);
  void add_chain(std::vector<ClosedDraft> drafts);
  void add_plane_chains(const Yuv& yuv);
  Channels codes() const;
  Channels loaded_pixel() const;
  void set_pixel(Channels channels, Order order);
  void note_op();
  void round();
  void close_pass();
  void add_pass(Channels codes, const TextureDescription& target);
  void enter_filter(const Needs& needs);
  void add_stencil(Stencil stencil, const ChannelNumbers& fill, std::string_view label);
  void add_stencils(const std::vector<Stencil>& parts, const ChannelNumbers& fill,
                    std::string_view label, const Channels& weights);
  Int3 add_prefilter(const Gather& gather, const ChannelNumbers& fill);
  bool is_source_itself() const;
  int add_image(Operand operand);
  void mark_exact_taps();
  void admit_any_taps();
  void admit_to_taps(const ChannelNumbers& fill);
  ChannelNumbers in_pixel_units(const ChannelNumbers& values) const;
  std::optional<ChannelNumbers> in_tap_units(const ChannelNumbers& values) const;
  double tap_number(double value) const;
  bool composes(const Resampling& resampling) const;
  bool takes_padding() const;
  Channels lookup_origin();
  void move_lookup(const Channels& origin, Positions positions);
  void compose(const Resampling& resampling, const Resizes& resizes);
  void add_separable(const Resampling& resampling, const Resizes& resizes);
  void add_lookup(Lookup lookup, std::string label);
  void add_resizing_lookup(const Resampling& resampling, const Resizes& resizes);
  void trace_resize(const Resampling& resampling);
  void add_premultiplied(const Resampling& resampling, const Resizes& resizes);
  void add_padding(const Resizes& resizes);
  void keep_or_fill(const ir::Value& keeps, const ChannelNumbers& fill);
  Channels box_edges();
  void read_boxes_on_host();
  void cut_boxes();
  void blank_absent_images(const ChannelNumbers& fill);

  /// Boxes, until the sizes no longer follow from them.
  struct Boxes {
    /// Whether they are a part of the taps already.
    bool are_cut = false;
    /// As the run gives them.
    Channels edges;
    /// Their width and height, while no step has needed them on the host.
    std::optional<std::array<ir::Value, 2>> size;
    bool sizes_varied = false;
  };

  const Run& run_;
  PlanOptions options_;
  bool is_open_;
  bool sizes_vary_;
  Binder binder_;
  Plan plan_;
  std::vector<ClosedDraft> closed_;
  Draft draft_;
  /// The closed draft whose target it reads.
  std::optional<std::size_t> source_;
  std::size_t index_ = 0;
  std::string_view step_ = "pipeline";
  /// Whether nothing but crops and flips has come since a lookup that composes.
  bool may_compose_ = false;
  int slots_ = 0;
  /// The arrays and the images, of which each pass takes those that it reads.
  std::vector<Operand> operands_;
  int images_ = 0;
  std::size_t kept_count_ = 0;
  std::map<std::string, Kept, std::less<>> named_images_;
  bool has_picked_layers_ = false;
  /// The slots of the open pass that have a row for each image.
  std::vector<int> image_slots_;
  std::optional<Boxes> boxes_;
  /// 0 for an image that has no box or no layer, until it has been blanked.
  std::optional<ir::Value> is_present_;

  Format format_;
  Scale scale_;
  Layout layout_;
  std::int64_t channel_count_;
  /// The pixel, as expressions of the draft's taps: codes of `format_`, or else values.
  Channels pixel_;
  bool pixel_holds_codes_ = true;
  /// Whether it holds a filter's sums of snorm codes, which may stand for less than -1.
  bool snorm_is_filtered_ = false;

  std::optional<Yuv> kept_yuv_;
  /// What the steps so far rule out: planes that go through them apart, or cosited ones that do.
  bool joins_planes_ = false;
  bool joins_cosited_planes_ = false;
};

}  // namespace texloom::plan
