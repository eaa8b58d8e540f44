/* A LADSPA host may give any rate, block size, samples and control values, and may process in
 * place. It gets a refusal, or finite audio and a latency of at most 40 ms. */
#include <ladspa.h>
#include <math.h>

#include "fuzz.h"
#include "input.h"

enum { MOST_PORTS = 32 };

static void run_block(const LADSPA_Descriptor *plugin, LADSPA_Handle handle, unsigned channels,
                      Input *input) {
  const size_t samples = byte(input) * (size_t)(1 + byte(input) % 8), period = 1 + byte(input);
  const bool in_place = byte(input) % 2;
  LADSPA_Data *buffers[4]; /* of the exact size, so that an overrun is seen */
  for (unsigned port = 0; port < 2 * channels; port++) {
    const float level = any_float(input);
    buffers[port] = malloc((samples ? samples : 1) * sizeof(LADSPA_Data));
    for (size_t i = 0; i < samples; i++)
      buffers[port][i] = i / period % 2 ? level : -level;
    plugin->connect_port(handle, port, buffers[in_place ? port % channels : port]);
  }
  plugin->run(handle, samples);
  for (unsigned c = 0; c < channels; c++)
    for (size_t i = 0; i < samples; i++)
      require(isfinite(buffers[in_place ? c : channels + c][i]));
  for (unsigned port = 0; port < 2 * channels; port++)
    free(buffers[port]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Input input = {data, data + size};
  const unsigned channels = 1 + byte(&input) % 2, rate = 787 * byte(&input);
  const LADSPA_Descriptor *plugin = ladspa_descriptor(channels - 1);
  LADSPA_Handle handle = plugin->instantiate(plugin, rate);
  require((handle != nullptr) == (rate >= 8000 && rate <= 192000));
  if (!handle)
    return 0;

  LADSPA_Data ports[MOST_PORTS] = {}, *const controls = ports + 2 * channels;
  const size_t control_count = plugin->PortCount - 2 * channels - 1;
  require(control_count > 0 && plugin->PortCount <= MOST_PORTS);
  const LADSPA_Data *latency = controls + control_count;
  for (unsigned port = 2 * channels; port < plugin->PortCount; port++)
    plugin->connect_port(handle, port, &ports[port]);
  plugin->activate(handle);
  while (input.at < input.end) {
    const unsigned call = byte(&input);
    if (call % 4 == 0) {
      controls[call / 8 % control_count] = call & 4 ? any_float(&input) : (float)(byte(&input) % 3);
    } else if (call == 1) {
      plugin->activate(handle);
    } else {
      run_block(plugin, handle, channels, &input);
      require(*latency > 0 && *latency <= 0.04 * rate + 1);
    }
  }
  plugin->cleanup(handle);
  return 0;
}
