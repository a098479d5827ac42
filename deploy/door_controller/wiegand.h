// Wiegand from a card reader or keypad, and to a panel.
// A card is 8 bytes: its length in bits, then its bits in the low end of the other seven.
#pragma once
#include "door.h"

namespace wiegand {

const uint8_t MOST_BITS = 56, FEWEST_CARD_BITS = 26, MOST_DIGITS = 16;
const uint8_t STAR = 10, HASH = 11;
const uint8_t PULSE_US = 50, BIT_MS = 2, FRAME_GAP_MS = 25;

volatile uint64_t frame;
volatile uint8_t frameBits;
volatile uint32_t lastBitMs;

uint64_t digits;  // one in each nibble, after leading Fs
uint8_t digitCount;
Timer typing;

void onBit(uint8_t value) {
  frame = frame << 1 | value;
  if (frameBits <= MOST_BITS) frameBits++;
  lastBitMs = millis();
}

void begin() {
  pinMode(PANEL_D0_PIN, OUTPUT);
  pinMode(PANEL_D1_PIN, OUTPUT);
  pinMode(READER_D0_PIN, INPUT_PULLUP);
  pinMode(READER_D1_PIN, INPUT_PULLUP);
  attachInterrupt(digitalPinToInterrupt(READER_D0_PIN), [] { onBit(0); }, FALLING);
  attachInterrupt(digitalPinToInterrupt(READER_D1_PIN), [] { onBit(1); }, FALLING);
}

void report(PGM_P what, uint64_t value) {
  uint8_t data[events::DATA_BYTES];
  for (uint8_t i = sizeof data; i--; value >>= 8) data[i] = value;
  events::add(what, data);
}

void onKey(uint8_t key) {
  if (key < STAR) {
    digits = digits << 4 | key;
    if (digitCount <= MOST_DIGITS) digitCount++;
    typing.start(KEYPAD_TIMEOUT_MS);
    return;
  }
  // Too many digits are no PIN at all, rather than the last sixteen.
  if (key == HASH && digitCount && digitCount <= MOST_DIGITS) report(PSTR("pin"), digits);
  typing.stop();
}

// With no host listening, cards and keys are thrown away: they must not count later.
void tick(bool hostListens) {
  if (!hostListens || !typing.running()) {
    digits = ~0ULL;
    digitCount = 0;
  }
  noInterrupts();
  uint64_t value = frame;
  uint8_t bits = millis() - lastBitMs >= FRAME_GAP_MS ? frameBits : 0;
  if (bits) {
    frame = 0;
    frameBits = 0;
  }
  interrupts();
  if (!bits || !hostListens) return;

  uint8_t key = value & 15;
  if (bits == 4 || (bits == 8 && value >> 4 == (key ^ 15))) {
    onKey(key);
  } else if (bits >= FEWEST_CARD_BITS && bits <= MOST_BITS) {
    report(PSTR("card"), (uint64_t)bits << MOST_BITS | value);
  }
}

uint16_t sendingMs(const uint8_t *card) { return card[0] * (BIT_MS + 1); }  // at most

// A high pin makes its optocoupler pull the panel's line low, so a reset sends nothing.
void send(const uint8_t *card) {
  for (uint8_t bit = card[0]; bit--;) {
    uint8_t pin = card[7 - bit / 8] >> bit % 8 & 1 ? PANEL_D1_PIN : PANEL_D0_PIN;
    noInterrupts();
    digitalWrite(pin, HIGH);
    delayMicroseconds(PULSE_US);
    digitalWrite(pin, LOW);
    interrupts();
    delay(BIT_MS);
  }
}

}  // namespace wiegand
