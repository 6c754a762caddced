#pragma once

#include <deque>
#include <vector>

#include "call.h"

namespace texloom::python {

/// A Program that runs on Python's arrays.
class Runner {
 public:
  /// `meaning` is that of bare arrays in later calls.
  Runner(const Pipeline& pipeline, Signature signature, const Meaning& meaning, bool any_size);

  Call make_call(const Arguments& arguments) const {
    return {arguments, meaning_, has_layer_, &signature_};
  }
  /// Returns `out`, or a new array of the input's kind. A Program of any size may be given other
  /// `steps` of its structure.
  nb::object run(Call& call, nb::handle stream, const Pipeline* steps = nullptr);
  /// As `Program::bind`. The result keeps the arrays that it borrows.
  Runner bind(Call& call) const;

  const Program& program() const { return result_.program; }
  const Signature& signature() const { return signature_; }
  bool has_any_size() const { return any_size_; }
  /// The shape of the result.
  const std::vector<std::int64_t>& shape() const { return result_.shape; }

 private:
  /// A Program, and its result as an array.
  struct Result {
    Result(Program bound, const std::optional<std::vector<std::int64_t>>& folded);

    TextureView target_in(Call& call) const;

    Program program;
    std::vector<std::int64_t> shape;
    /// The axes that the Program sees as one row.
    Fold fold;
  };

  struct Allocator {
    const Framework* framework;
    Device device;
    std::vector<std::int64_t> shape;
    nb::object allocate;
  };

  Result bound_to(const Call& call, const Pipeline* steps) const;
  /// A function that makes an output of that shape, like `array`.
  nb::object allocator_for(const Borrowed& array, const std::vector<std::int64_t>& shape);

  Signature signature_;
  bool any_size_;
  Result result_;
  Meaning meaning_;
  bool has_layer_;
  /// What it has been bound to, and whether a list of points among that has to be copied.
  std::vector<Borrowed> bound_;
  bool stages_ = false;
  std::deque<Allocator> allocators_;
};

}  // namespace texloom::python
