// The serial port. Arduino's own keeps 64 bytes, which would overflow while a MAC is computed.
#pragma once
#include "settings.h"

namespace uart {

struct Ring {
  volatile uint8_t bytes[256], head, tail;  // the indices wrap by themselves
  bool empty() const { return head == tail; }
  bool full() const { return (uint8_t)(head + 1) == tail; }
  void put(uint8_t value) {
    bytes[head] = value;
    head++;
  }
  uint8_t take() {
    uint8_t value = bytes[tail];
    tail++;
    return value;
  }
} received, toSend;

void begin() {
  UCSR0A = _BV(U2X0);
  UBRR0 = (F_CPU / 4 / BAUD - 1) / 2;
  UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
  UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

void write(uint8_t value) {
  while (toSend.full()) {
  }
  noInterrupts();
  toSend.put(value);
  UCSR0B |= _BV(UDRIE0);
  interrupts();
}

}  // namespace uart

ISR(USART_RX_vect) {
  uint8_t value = UDR0;
  if (!uart::received.full()) uart::received.put(value);
}

ISR(USART_UDRE_vect) {
  if (!uart::toSend.empty()) UDR0 = uart::toSend.take();
  if (uart::toSend.empty()) UCSR0B &= ~_BV(UDRIE0);
}
