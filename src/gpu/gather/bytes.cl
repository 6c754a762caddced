// Lookups that read one block of an 8-bit source for each result.

#include "gather/byte_taps.cl"

// It needs `find_taps`.
#include "common/each_block.cl"
