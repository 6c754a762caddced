// The C interface, from C99 and through the shared library.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <texloom/c.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == TEXLOOM_OK)
#define REFUSED(call, words) \
  EXPECT((call) == TEXLOOM_INVALID_ARGUMENT && strstr(texloom_message(), words))

static void expect(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n%s\n", line, text, texloom_message());
  exit(1);
}

static TexloomTexture* on_host(TexloomDescription description, const void* data) {
  TexloomTexture* texture = NULL;
  OK(texloom_texture_borrow(NULL, &description, data, 0, NULL, &texture));
  return texture;
}

static TexloomProgram* compiled(const char* steps, const TexloomDevice* device,
                                const TexloomInputs* inputs, unsigned flags) {
  char json[400];
  TexloomPipeline* pipeline = NULL;
  TexloomProgram* program = NULL;
  snprintf(json, sizeof json, "{\"version\": 1, \"steps\": [%s]}", steps);
  OK(texloom_pipeline_from_json(json, &pipeline));
  OK(texloom_compile(pipeline, device, inputs, flags, &program));
  texloom_pipeline_release(pipeline);
  return program;
}

static void runs_on_a_device(const TexloomDevice* device) {
  const unsigned char padded_rows[] = {1, 2, 99, 3, 4, 99};
  const int64_t strides[] = {3, 1};
  const TexloomDescription grey = {"r8", "hw", 2, 2};
  TexloomTexture *rows = NULL, *frame = NULL, *result = NULL, *host = NULL;
  float values[16];
  double corner[] = {3.5, -0.5};
  OK(texloom_texture_borrow(NULL, &grey, padded_rows, 0, strides, &rows));
  OK(texloom_texture_allocate(device, &grey, &frame));
  OK(texloom_copy(rows, frame, NULL));

  const TexloomTexture* sources[] = {frame};
  const TexloomArgument gain = {"@gain", NULL, 10};
  const TexloomInputs inputs = {sources, 1, &gain, 1};
  TexloomProgram* program = compiled(
      "{\"step\": \"upsample\"}, {\"step\": \"map\", \"expression\": \"c * gain\", \"parameters\": "
      "{\"gain\": 1}}",
      device, &inputs, 0);
  const TexloomDescription output = texloom_program_output(program);
  EXPECT(output.width == 4 && output.batch == 1 && strcmp(output.layout, "hw") == 0);
  EXPECT(strstr(texloom_program_explain(program), texloom_device_name(device)) != NULL);
  OK(texloom_texture_allocate(device, &output, &result));
  OK(texloom_program_run(program, &inputs, result, NULL));
  OK(texloom_device_wait(device, NULL));
  OK(texloom_copy(result, host = on_host(output, values), NULL));
  EXPECT(values[0] == 10 && values[3] == 20 && values[12] == 30 && values[15] == 40);
  EXPECT(texloom_texture_data(host) == values);
  OK(texloom_program_to_source_points(program, 0, corner, 1));
  EXPECT(corner[0] == 1.5 && corner[1] == -0.5);
  OK(texloom_program_from_source_points(program, 0, corner, 1));
  EXPECT(corner[0] == 3.5);
  REFUSED(texloom_program_run(program, &inputs, frame, NULL), "compiled for");

  texloom_program_release(program);
  texloom_texture_release(rows);
  texloom_texture_release(frame);
  texloom_texture_release(result);
  texloom_texture_release(host);
}

static void cuts_boxes_from_yuv(const TexloomDevice* device) {
  const unsigned char nv12[] = {16, 16, 235, 235, 16, 16, 235, 235, 128, 128, 128, 128};
  const float edges[] = {2, 0, 4, 2, 0, 0, 2, 2};
  double box[] = {0, 0, 1, 1};
  unsigned char pixels[6] = {0};
  TexloomTexture* array = on_host((TexloomDescription){"uint8", "hw", 4, 3}, nv12);
  TexloomTexture* boxes = on_host((TexloomDescription){"float32", "wc", 2, 0, 0, 4}, edges);
  TexloomTexture *frame = NULL, *out = NULL;
  TexloomProgram* bound = NULL;
  const TexloomTexture* textures[] = {array};
  OK(texloom_texture_yuv("nv12", "bt709", NULL, NULL, textures, 1, &frame));
  textures[0] = frame;
  const TexloomArgument listed = {"boxes", boxes};
  const TexloomInputs inputs = {textures, 1, &listed, 1};
  TexloomProgram* program = compiled("{\"step\": \"resize\", \"width\": 1, \"height\": 1}", device,
                                     &inputs, TEXLOOM_ANY_SIZE);
  OK(texloom_program_bind(program, &inputs, &bound));
  OK(texloom_program_run_from_host(program, &inputs,
                                   out = on_host(texloom_program_output(bound), pixels), NULL));
  EXPECT(pixels[0] == 255 && pixels[2] == 255 && pixels[3] == 0);
  OK(texloom_program_to_source_boxes(bound, 0, box, 1));
  EXPECT(box[0] == 2 && box[2] == 4);
  OK(texloom_program_from_source_boxes(bound, 0, box, 1));
  EXPECT(box[0] == 0 && box[2] == 1);

  texloom_program_release(program);
  texloom_program_release(bound);
  texloom_texture_release(array);
  texloom_texture_release(boxes);
  texloom_texture_release(frame);
  texloom_texture_release(out);
}

static void says_what_is_wrong(void) {
  TexloomDevice* device = NULL;
  TexloomPipeline* pipeline = NULL;
  TexloomProgram* program = NULL;
  TexloomTexture *texture = NULL, *other = NULL;
  const TexloomDescription too_long = {"r8", "w", INT64_MAX};
  REFUSED(texloom_device_open("abacus", &device), "abacus");
  EXPECT(texloom_device_open("cuda:99", &device) == TEXLOOM_ERROR && device == NULL);
  REFUSED(texloom_device_open("cpu", NULL), "null pointer");
  REFUSED(texloom_device_from_opencl(NULL, &device), "cl_command_queue");
  REFUSED(texloom_device_from_metal(NULL, &device), "MTLCommandQueue");
  REFUSED(texloom_pipeline_from_json("{", &pipeline), "JSON");
  REFUSED(texloom_compile(NULL, NULL, NULL, 0, &program), "a pipeline");
  REFUSED(texloom_texture_allocate(NULL, &too_long, &texture), "length");
  REFUSED(texloom_texture_borrow_native(NULL, &device, 0, &texture), "needs its GPU");
  OK(texloom_texture_allocate(NULL, &(TexloomDescription){"rgba8", "wc", 5, 0, 0, 4}, &texture));
  REFUSED(texloom_texture_as(texture, "rgba16float", &other), "cannot be read as");
  OK(texloom_texture_as(texture, "bgra8unorm", &other));
  texloom_texture_release(texture);
  EXPECT(strcmp(texloom_texture_description(other).format, "bgra8unorm") == 0);
  memset(texloom_texture_data(other), 0, 20);
  texloom_texture_release(other);
  texloom_device_release(NULL);
}

int main(int argc, char** argv) {
  EXPECT(strchr(texloom_version(), '.') != NULL);
  for (int i = 1; i < argc; ++i) {
    TexloomDevice* device = NULL;
    OK(texloom_device_open(argv[i], &device));
    runs_on_a_device(device);
    cuts_boxes_from_yuv(device);
    texloom_device_release(device);
  }
  says_what_is_wrong();
  return 0;
}
