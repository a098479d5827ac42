// A head that follows the primary face, for an Arduino Uno: pan servo on D9, tilt servo on D10.
// Run `facespan run --mode robot --source CAMERA --serial PORT`. docs/robot.md explains it.

#include <avr/sleep.h>

#include "line.h"
#include "servos.h"

const uint8_t REMEMBERED_PULSES = 64;
const uint8_t LAG_PULSES = LAG_MS / servos::PERIOD_MS + 1;  // an angle waits for its pulse
const uint16_t RETRY_MS = 500;

// A bearing is measured from where the head was when the frame was taken. Adding it to where the
// head is now would count the way since then twice, and the head would swing to and fro.
struct Axis {
  int16_t past[REMEMBERED_PULSES];  // the angles asked of the servo, newest first
  int16_t goal;
  float angle;

  void aim(int32_t offset, uint8_t pulsesAgo, int16_t reach) {
    offset = constrain(offset, -1800, 1800);
    int16_t face = constrain(past[pulsesAgo] + offset, -reach, reach);
    if (abs(face - goal) > CLOSE_ENOUGH) goal += (int32_t)(face - goal) * TRUST_PERCENT / 100;
  }

  uint16_t nextPulseUs(int8_t usPerDegree) {
    angle += (goal - angle) * EASING_PERCENT / 100;
    memmove(past + 1, past, sizeof past - sizeof *past);
    past[0] = lround(angle);
    return CENTRE_US + (int32_t)past[0] * usPerDegree / 10;
  }
} pan, tilt;

uint16_t command;  // the sequence number of the latest
bool answered;

void follow(char *fields) {
  if (line::nextNumber(fields) != CAMERA) return;
  line::nextField(fields);                // the track
  if (!line::nextNumber(fields)) return;  // not the primary face
  uint32_t ageMs = line::nextNumber(fields);
  uint32_t pulsesAgo = ageMs / servos::PERIOD_MS + LAG_PULSES;
  if (pulsesAgo >= REMEMBERED_PULSES) return;
  pan.aim(line::nextSigned(fields), pulsesAgo, PAN_REACH);
  tilt.aim(line::nextSigned(fields), pulsesAgo, TILT_REACH);
}

void handle(char *fields) {
  const char *kind = line::nextField(fields);
  line::nextField(fields);  // the host's sequence number
  if (!strcmp(kind, "POS")) {
    follow(fields);
  } else if (!strcmp(kind, "REPLY")) {
    answered |= line::nextNumber(fields) == command;
  } else if (!strcmp(kind, "SYNC")) {  // the host may have restarted, with its own rate
    command++;
    answered = false;
  }
}

// Repeated with the same number until it is answered, which is how any command is sent.
void askForRate() {
  line::begin(PSTR("RATE"), command);
  line::addNumber(REPORT_HZ);
  line::send();
}

void setup() {
  servos::begin();
  uart::begin();
}

void loop() {
  static uint32_t pulsedMs, askedMs;
  if (millis() - pulsedMs >= servos::PERIOD_MS) {
    pulsedMs += servos::PERIOD_MS;
    servos::set(pan.nextPulseUs(PAN_US_PER_DEGREE), tilt.nextPulseUs(TILT_US_PER_DEGREE));
  }
  if (!answered && millis() - askedMs >= RETRY_MS) {
    askedMs = millis();
    askForRate();
  }
  if (char *body = line::receive()) handle(body);
  else sleep_mode();  // until a byte or the millisecond timer
}
