// The framing: $KIND,sequence,field,...*CRC<CR><LF>
#pragma once
#include <util/crc16.h>

#include "uart.h"

namespace line {

char incoming[LONGEST_LINE_IN], outgoing[LONGEST_LINE_OUT];
uint16_t outgoingLength;

uint16_t crc(const char *text, uint16_t length) {
  uint16_t value = 0xFFFF;
  while (length--) value = _crc_xmodem_update(value, *text++);
  return value;
}

char hexDigit(uint8_t value) { return value < 10 ? '0' + value : 'A' + value - 10; }

// Whether `text` is exactly that many bytes, in capital hex digits.
bool parseHex(const char *text, uint8_t *bytes, uint8_t count) {
  if (strlen(text) != 2u * count || text[strspn_P(text, PSTR("0123456789ABCDEF"))]) return false;
  for (uint8_t i = 0; i < 2 * count; i++) {
    uint8_t digit = text[i] <= '9' ? text[i] - '0' : text[i] - 'A' + 10;
    bytes[i / 2] = i % 2 ? bytes[i / 2] | digit : digit << 4;
  }
  return true;
}

const char *nextField(char *&rest) { return rest ? strsep_P(&rest, PSTR(",")) : ""; }

uint32_t nextNumber(char *&rest) { return strtoul(nextField(rest), NULL, 10); }

int32_t nextSigned(char *&rest) { return strtol(nextField(rest), NULL, 10); }

// A field such as a name, unescaped in place.
const char *nextText(char *&rest) {
  if (!rest) return "";
  char *field = rest, *out = rest;
  for (const char *in = nextField(rest); *in; out++) {
    char digits[3] = {};
    if (*in == '%' && parseHex(strncpy(digits, in + 1, 2), (uint8_t *)out, 1)) in += 3;
    else *out = *in++;
    if (!*out) return "";  // cut short at a NUL, it could pass for another name
  }
  *out = 0;
  return field;
}

// What stands between the '$' and the '*' of the next good line, or NULL for now.
char *receive() {
  static int16_t length = -1;  // while waiting for a '$'
  while (!uart::received.empty()) {
    char c = uart::received.take();
    if (c == '$') {
      length = 0;
    } else if (c == '\r' || c == '\n') {
      int16_t star = length - 5;
      length = -1;
      if (star < 0 || incoming[star] != '*') continue;
      uint8_t sum[2];
      incoming[star] = incoming[star + 5] = 0;
      if (!parseHex(incoming + star + 1, sum, 2)) continue;
      if (word(sum[0], sum[1]) == crc(incoming, star)) return incoming;
    } else if (c && length >= 0 && length < (int16_t)sizeof incoming - 1) {
      incoming[length++] = c;
    } else {
      length = -1;
    }
  }
  return NULL;
}

// Words are in flash, from PSTR().
void addWord(PGM_P text) {
  if (outgoingLength) outgoing[outgoingLength++] = ',';
  outgoingLength += strlen(strcpy_P(outgoing + outgoingLength, text));
}

void addNumber(uint32_t value) {
  outgoing[outgoingLength++] = ',';
  outgoingLength += strlen(ultoa(value, outgoing + outgoingLength, 10));
}

void addHex(const uint8_t *bytes, uint8_t count) {
  outgoing[outgoingLength++] = ',';
  for (; count--; bytes++) {
    outgoing[outgoingLength++] = hexDigit(*bytes >> 4);
    outgoing[outgoingLength++] = hexDigit(*bytes & 15);
  }
}

// A field such as a name. One that does not fit is left out whole, and the result is false.
bool addText(const char *text) {
  uint16_t end = outgoingLength;
  if (end + 1u >= sizeof outgoing) return false;
  outgoing[end++] = ',';
  for (uint8_t c; (c = *text); text++) {
    bool escaped = c < ' ' || c == 0x7F || strchr_P(PSTR("$%*,"), c);
    if (end + (escaped ? 3u : 1u) >= sizeof outgoing) return false;
    outgoing[end++] = escaped ? '%' : c;
    if (escaped) {
      outgoing[end++] = hexDigit(c >> 4);
      outgoing[end++] = hexDigit(c & 15);
    }
  }
  outgoingLength = end;
  return true;
}

void begin(PGM_P kind, uint16_t sequence) {
  outgoingLength = 0;
  addWord(kind);
  addNumber(sequence);
}

void send() {
  uint16_t sum = crc(outgoing, outgoingLength);
  uart::write('$');
  for (uint16_t i = 0; i < outgoingLength; i++) uart::write(outgoing[i]);
  uart::write('*');
  for (int8_t shift = 12; shift >= 0; shift -= 4) uart::write(hexDigit(sum >> shift & 15));
  uart::write('\r');
  uart::write('\n');
}

}  // namespace line
