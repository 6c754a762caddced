#pragma once

#include "reference/image.h"

namespace texloom::reference {

/// The grey or RGB image of a sensor's frame.
Image decoded_sensor(const TextureView& view);

}  // namespace texloom::reference
