// Keyed BLAKE2s (RFC 7693), as Python's hashlib.blake2s(data, key=key, digest_size=size).
#pragma once
#include <Arduino.h>

const uint8_t KEY_BYTES = 32;

const uint32_t BLAKE_IV[8] PROGMEM = {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A,
                                      0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19};

// Each round's order of message words, two to a byte.
const uint8_t BLAKE_SIGMA[80] PROGMEM = {
    0x01, 0x23, 0x45, 0x67, 0x89, 0xAB, 0xCD, 0xEF, 0xEA, 0x48, 0x9F, 0xD6, 0x1C, 0x02, 0xB7, 0x53,
    0xB8, 0xC0, 0x52, 0xFD, 0xAE, 0x36, 0x71, 0x94, 0x79, 0x31, 0xDC, 0xBE, 0x26, 0x5A, 0x40, 0xF8,
    0x90, 0x57, 0x24, 0xAF, 0xE1, 0xBC, 0x68, 0x3D, 0x2C, 0x6A, 0x0B, 0x83, 0x4D, 0x75, 0xFE, 0x19,
    0xC5, 0x1F, 0xED, 0x4A, 0x07, 0x63, 0x92, 0x8B, 0xDB, 0x7E, 0xC1, 0x39, 0x50, 0xF4, 0x86, 0x2A,
    0x6F, 0xE9, 0xB3, 0x08, 0xC2, 0xD7, 0x14, 0xA5, 0xA2, 0x84, 0x76, 0x15, 0xFB, 0x9E, 0x3C, 0xD0};

class Blake2s {
 public:
  // The key's block is compressed here, so a copy of this object saves that work for each message.
  // A message must therefore not be empty.
  void begin(const uint8_t *key, uint8_t digestBytes) {
    memcpy_P(state, BLAKE_IV, sizeof state);
    state[0] ^= 0x01010000UL | (uint16_t)KEY_BYTES << 8 | digestBytes;
    total = filled = 0;
    add(key, KEY_BYTES);
    total = sizeof block;
    compress(false);
  }

  void add(const void *data, uint8_t length) {
    for (const uint8_t *next = (const uint8_t *)data; length--; total++) {
      if (filled == sizeof block) compress(false);
      ((uint8_t *)block)[filled++] = *next++;
    }
  }

  const uint8_t *finish() {
    compress(true);
    return (const uint8_t *)state;  // the AVR is little-endian, like the digest
  }

 private:
  uint32_t state[8], block[16];
  uint16_t total;
  uint8_t filled;

  // The AVR shifts one bit at a time, but moves whole bytes for nothing.
  static uint32_t right8(uint32_t x) { return x >> 8 | x << 24; }
  static uint32_t right16(uint32_t x) { return x >> 16 | x << 16; }
  static uint32_t left1(uint32_t x) { return x << 1 | x >> 31; }

  void compress(bool last) {
    memset((uint8_t *)block + filled, 0, sizeof block - filled);
    filled = 0;
    uint32_t v[16];
    memcpy(v, state, sizeof state);
    memcpy_P(v + 8, BLAKE_IV, sizeof state);
    v[12] ^= total;
    if (last) v[14] = ~v[14];
    for (uint8_t step = 0; step < sizeof BLAKE_SIGMA; step++) {
      // Four columns, then four diagonals.
      uint8_t slant = step >> 2 & 1, words = pgm_read_byte(BLAKE_SIGMA + step);
      uint32_t &a = v[step & 3], &b = v[4 + ((step + slant) & 3)];
      uint32_t &c = v[8 + ((step + 2 * slant) & 3)], &d = v[12 + ((step + 3 * slant) & 3)];
      mix(a, b, c, d, block[words >> 4], block[words & 15]);
    }
    for (uint8_t i = 0; i < 8; i++) state[i] ^= v[i] ^ v[i + 8];
  }

  static void mix(uint32_t &a, uint32_t &b, uint32_t &c, uint32_t &d, uint32_t x, uint32_t y) {
    a += b + x;
    d = right16(d ^ a);
    c += d;
    b = left1(left1(left1(left1(right16(b ^ c)))));
    a += b + y;
    d = right8(d ^ a);
    c += d;
    b = left1(right8(b ^ c));
  }
};
