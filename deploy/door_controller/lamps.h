// What the person at the door sees and hears.
#pragma once
#include "settings.h"

namespace lamps {

const uint8_t PINS[] = {LEFT_PIN, RIGHT_PIN, GREEN_PIN, RED_PIN, BUZZER_PIN};
enum : uint8_t { LEFT = 1, RIGHT = 2, GREEN = 4, RED = 8, BUZZER = 16 };  // in the order of PINS
const uint8_t STEP_MS = 100;

struct Signal {
  char name[11];
  uint8_t lit;
  bool blinks;
  uint16_t beeps;  // a bit for each step, the lowest first
};

const Signal SIGNALS[] PROGMEM = {
    {"look", LEFT | RIGHT, false, 0},  {"left", LEFT, false, 0b1},
    {"right", RIGHT, false, 0b101},    {"card", LEFT | RIGHT, true, 0},
    {"granted", GREEN, false, 0b1111}, {"refused", RED, false, 0b10101},
    {"locked_out", RED, true, 0b1111111111},
};

Signal shown;
uint32_t shownMs;

void begin() {
  for (uint8_t pin : PINS) pinMode(pin, OUTPUT);
}

// Any other name, such as "idle", is dark.
void show(const char *name) {
  if (!strcmp(name, shown.name)) return;
  shown = {};
  shownMs = millis();
  for (const Signal &signal : SIGNALS) {
    if (!strcmp_P(name, signal.name)) memcpy_P(&shown, &signal, sizeof shown);
  }
}

void tick() {
  static uint8_t wasLit;
  uint32_t step = shown.lit ? (millis() - shownMs) / STEP_MS : 0;
  uint8_t lit = shown.blinks && step & 2 ? 0 : shown.lit;
  if (step < 16 && shown.beeps >> step & 1) lit |= BUZZER;
  if (lit == wasLit) return;
  wasLit = lit;
  for (uint8_t i = 0; i < sizeof PINS; i++) digitalWrite(PINS[i], lit >> i & 1);
}

}  // namespace lamps
