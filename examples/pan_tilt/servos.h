// Pulses for two servos from Timer 1, one after the other, as Arduino's Servo library makes them.
#pragma once
#include "settings.h"

namespace servos {

const uint8_t PERIOD_MS = 20, TICKS_PER_US = 2;

volatile uint16_t panUs = CENTRE_US, tiltUs = CENTRE_US;

void set(uint16_t newPanUs, uint16_t newTiltUs) {
  noInterrupts();
  panUs = newPanUs;
  tiltUs = newTiltUs;
  interrupts();
}

void begin() {
  pinMode(PAN_PIN, OUTPUT);
  pinMode(TILT_PIN, OUTPUT);
  TCCR1A = 0;
  TCCR1B = _BV(CS11);
  OCR1A = TCNT1 + 1000;
  TIMSK1 = _BV(OCIE1A);
}

}  // namespace servos

ISR(TIMER1_COMPA_vect) {
  using namespace servos;
  static enum { PAN, TILT, GAP } next;
  static uint16_t gapUs;
  digitalWrite(PAN_PIN, next == PAN);
  digitalWrite(TILT_PIN, next == TILT);
  uint16_t us = next == PAN ? panUs : next == TILT ? tiltUs : gapUs;
  gapUs = (next == PAN ? PERIOD_MS * 1000u : gapUs) - us;
  OCR1A += us * TICKS_PER_US;
  next = next == PAN ? TILT : next == TILT ? GAP : PAN;
}
