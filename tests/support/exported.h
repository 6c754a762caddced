#pragma once

// Runs a Program through its export and the stand-alone runner, in place of its device.

#include <span>

#include "support/random.h"
#include "texloom/program.h"

namespace texloom::test {

/// Whether `TEXLOOM_TEST_EXPORT` asks for that.
bool runs_exports();
/// Whether it names the texture form, as in `metal-texture`.
bool runs_texture_exports();
/// The language and the form that it names.
ExportOptions export_under_test();

/// Fills `target` from views on the host. If the export does not serve the Program, it marks
/// the test as skipped and runs the Program itself.
void run_export(const Program& program, std::span<const TextureView> frames,
                const TextureView& target, const RunOptions& options);

void run_export(const Export& kernels, std::span<const TextureView> frames,
                const TextureView& target, const RunOptions& options);

/// Runs the texture form with a random size for each texture, and too large a grid. Raises if an
/// access lies outside one.
void run_on_textures_of_any_size(const Program& program, Random& random);

}  // namespace texloom::test
