// The strike, the exit button, the door contact and the tamper loop. None of them needs the host.
#pragma once
#include "events.h"
#include "settings.h"
#include "storage.h"

class Switch {
 public:
  bool closed;

  void begin(uint8_t inputPin) {
    pinMode(pin = inputPin, INPUT_PULLUP);
    delay(1);  // for the pull-up to charge a long cable
    closed = closedNow();
    agreedMs = millis();
  }

  bool closedNow() const { return digitalRead(pin) == LOW; }

  // Whether `closed` has just changed. One that is closed from the start has not.
  bool changed() {
    if (closedNow() == closed) agreedMs = millis();
    if (millis() - agreedMs < DEBOUNCE_MS) return false;
    closed = !closed;
    agreedMs = millis();
    return true;
  }

  bool pressed() { return changed() && closed; }

 private:
  uint8_t pin;
  uint32_t agreedMs;
};

// Stays over once it has run out, even when millis() wraps, as long as it is looked at.
class Timer {
 public:
  void start(uint32_t durationMs) {
    startedMs = millis();
    lengthMs = durationMs;
  }
  void stop() { lengthMs = 0; }
  bool running() {
    if (millis() - startedMs >= lengthMs) stop();
    return lengthMs;
  }

 private:
  uint32_t startedMs, lengthMs;
};

namespace door {

Switch exitButton, contact, tamperLoop;
Timer unlocked, lately, mayStayOpen;  // `lately` runs on for a rest after the strike locks
uint32_t runBeganMs;
bool panelHasStrike, heldOpenDue;

void opened() {
  events::add(PSTR("opened"));
  mayStayOpen.start(HELD_OPEN_MS);
  heldOpenDue = true;
}

void begin() {
  pinMode(STRIKE_PIN, OUTPUT);
  Switch jumper;
  jumper.begin(PANEL_JUMPER_PIN);
  panelHasStrike = jumper.closed;
  exitButton.begin(EXIT_PIN);
  tamperLoop.begin(TAMPER_PIN);
  contact.begin(CONTACT_PIN);
  if (!contact.closed) opened();
}

bool tampered() { return storage::tampered || !tamperLoop.closedNow(); }

bool needsRest() { return lately.running() && millis() - runBeganMs > LONGEST_RUN_MS - UNLOCK_MS; }

void unlock() {
  if (!lately.running()) runBeganMs = millis();
  unlocked.start(UNLOCK_MS);
  lately.start(UNLOCK_MS + REST_MS);
  digitalWrite(STRIKE_PIN, HIGH);
}

void tick() {
  if (!unlocked.running()) digitalWrite(STRIKE_PIN, LOW);
  tamperLoop.changed();
  if (!tamperLoop.closed && !storage::tampered) storage::latchTamper();

  // Leaving is always allowed: unpaired, tampered with or due a rest.
  if (exitButton.pressed()) {
    events::add(PSTR("exit"));
    if (!panelHasStrike) unlock();
  }

  bool mayOpen = lately.running() || panelHasStrike;  // only a panel knows when it unlocked
  if (contact.changed()) {
    if (contact.closed) events::add(PSTR("closed"));
    else opened();
    if (!contact.closed && !mayOpen) events::add(PSTR("forced"));
  }
  if (heldOpenDue && !mayStayOpen.running()) {
    heldOpenDue = false;
    if (!contact.closed) events::add(PSTR("held"));
  }
}

}  // namespace door
