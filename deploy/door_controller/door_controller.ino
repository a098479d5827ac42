// facespan's reference door controller, for an Arduino Uno.
// docs/serial.md specifies its protocol, docs/wiring.md shows its wiring, and settings.h has its
// pins and times.

#include <avr/sleep.h>
#include <avr/wdt.h>

#include "protocol.h"

void setup() {
  MCUSR = 0;
  wdt_enable(WDTO_1S);  // a hang becomes a reset, which releases every output
  door::begin();
  lamps::begin();
  storage::begin();
  wiegand::begin();
  protocol::begin();
  uart::begin();
}

void loop() {
  static uint32_t lastTickMs;
  wdt_reset();
  if (millis() - lastTickMs >= TICK_MS) {
    lastTickMs = millis();
    door::tick();
    protocol::tick();
    wiegand::tick(protocol::inSession);
    lamps::tick();
  }
  // One line a pass, so that a flood of them cannot keep the strike on or the exit button waiting.
  if (char *body = line::receive()) protocol::handle(body);
  else sleep_mode();  // until a byte or the millisecond timer
}
