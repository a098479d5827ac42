// As much of an Uno as lets a sketch's parsing run natively, under sanitizers.
#pragma once
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define F_CPU 16000000
#define ISR(name) void name()
#define _BV(bit) (1 << (bit))
#define PGM_P const char *
#define PSTR(text) text
#define constrain(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))
#define strchr_P strchr
#define strcpy_P strcpy
#define strsep_P strsep
#define strspn_P strspn

enum { U2X0, UCSZ00, UCSZ01, RXEN0, TXEN0, UDRIE0, RXCIE0, CS11 = 1, OCIE1A = 1, OUTPUT = 1 };
uint8_t UCSR0A, UCSR0B, UCSR0C, UDR0, TCCR1A, TCCR1B, TIMSK1;
uint16_t UBRR0, OCR1A, TCNT1;
uint32_t nowMs;

void USART_UDRE_vect();

uint32_t millis() { return nowMs; }
uint16_t word(uint8_t high, uint8_t low) { return high << 8 | low; }
char *ultoa(uint32_t value, char *text, int) { return sprintf(text, "%u", value), text; }
void pinMode(int, int) {}
void digitalWrite(int, int) {}
void noInterrupts() {}

// The UART sends at once, to standard output.
void interrupts() {
  if (!(UCSR0B & _BV(UDRIE0))) return;
  USART_UDRE_vect();
  putchar(UDR0);
}
