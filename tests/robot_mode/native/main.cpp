// Feeds standard input to the pan-tilt sketch, or with an argument to a loop that echoes each line.
#include "pan_tilt.ino"

void echo() {
  char *rest = line::receive();
  if (!rest) return;
  line::nextField(rest);
  line::begin("ECHO", line::nextNumber(rest));
  while (rest) line::addText(line::nextText(rest));
  line::send();
}

int main(int argc, char **) {
  setup();
  for (int byte; (byte = getchar()) != EOF; nowMs++) {
    UDR0 = byte;
    USART_RX_vect();
    argc > 1 ? echo() : loop();
    if (abs(servos::panUs - CENTRE_US) > PAN_REACH * abs(PAN_US_PER_DEGREE) / 10) abort();
    if (abs(servos::tiltUs - CENTRE_US) > TILT_REACH * abs(TILT_US_PER_DEGREE) / 10) abort();
  }
}
