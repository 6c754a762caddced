#pragma once

// What metal-cpp needs of Apple's SDK in order to compile. The other files here only include this.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

struct objc_object {};
using SEL = struct objc_selector*;
using CFTimeInterval = double;
using IOSurfaceRef = struct IOSurface*;
using dispatch_data_t = struct dispatch_data*;
using dispatch_queue_t = struct dispatch_queue*;
using kern_return_t = int;
using task_id_token_t = unsigned;

extern "C" {
void objc_msgSend();
void objc_msgSend_fpret();
void objc_msgSend_stret();
SEL sel_registerName(const char* name);
void* objc_lookUpClass(const char* name);
void* objc_getProtocol(const char* name);
}
