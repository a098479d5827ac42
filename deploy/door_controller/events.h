// What has happened at the door, kept until the host says that it has heard.
#pragma once
#include <Arduino.h>

namespace events {

const uint8_t DATA_BYTES = 8, ROOM = 16;

struct Event {
  PGM_P what;
  uint32_t atMs;
  uint8_t data[DATA_BYTES];
} queue[ROOM];

uint32_t oldest = 1, next = 1;  // their numbers

// When there is no room the oldest goes, and the host sees a gap in the numbers.
void add(PGM_P what, const uint8_t *data = NULL) {
  if (next - oldest == ROOM) oldest++;
  Event &event = queue[next++ % ROOM];
  event = {what, millis(), {}};
  if (data) memcpy(event.data, data, DATA_BYTES);
}

const Event *first() { return oldest == next ? NULL : &queue[oldest % ROOM]; }

void heard(uint32_t number) {
  if (first() && number == oldest) queue[oldest++ % ROOM] = {};
}

}  // namespace events
