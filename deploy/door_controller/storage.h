// What outlives a reset: the key, the tamper latch, and the epoch that keeps nonces from repeating.
// A power cut in the middle of any write fails safe.
#pragma once
#include <avr/eeprom.h>

#include "blake2s.h"

namespace storage {

const uint8_t CHECK_BYTES = 4, INTACT = 0xA5, RECORDS = 60;

struct Copy {
  uint32_t epoch, complement;  // a half-written copy does not add up
};

struct Layout {
  uint8_t key[KEY_BYTES], keyCheck[CHECK_BYTES], tamper, unused[27];
  // Epochs go round this ring, which spreads the wear and never overwrites the newest. Each is
  // kept twice, so that one failed cell cannot bring back the one before.
  Copy ring[RECORDS][2];
};
static_assert(sizeof(Layout) == E2END + 1, "the layout fills the EEPROM");
Layout *const EEPROM_START = 0;

uint8_t key[KEY_BYTES], newestRecord;
uint32_t epoch;
bool paired, tampered;

void checkOfKey(uint8_t *check) {
  Blake2s hash;
  hash.begin(key, CHECK_BYTES);
  hash.add("check", 5);
  memcpy(check, hash.finish(), CHECK_BYTES);
}

// 0 if the copy is blank or damaged.
uint32_t readEpoch(uint8_t record, uint8_t which) {
  Copy copy;
  eeprom_read_block(&copy, &EEPROM_START->ring[record][which], sizeof copy);
  return copy.epoch == ~copy.complement ? copy.epoch : 0;
}

void begin() {
  for (uint8_t record = 0; record < RECORDS; record++) {
    uint32_t first = readEpoch(record, 0), second = readEpoch(record, 1);
    if (max(first, second) > epoch) {
      epoch = max(first, second);
      newestRecord = record;
    }
  }
  uint8_t stored[CHECK_BYTES], expected[CHECK_BYTES];
  eeprom_read_block(key, EEPROM_START->key, KEY_BYTES);
  eeprom_read_block(stored, EEPROM_START->keyCheck, CHECK_BYTES);
  checkOfKey(expected);
  // With the epochs lost, old nonces would come round again under this key.
  paired = epoch && !memcmp(stored, expected, CHECK_BYTES);
  tampered = eeprom_read_byte(&EEPROM_START->tamper) != INTACT;
}

// An epoch counts only once it reads back. A worn record is passed over.
bool advanceEpoch() {
  Copy next = {epoch + 1, ~(epoch + 1)};
  for (uint8_t ahead = 1; ahead < RECORDS && next.epoch; ahead++) {
    uint8_t record = (newestRecord + ahead) % RECORDS;
    for (Copy &copy : EEPROM_START->ring[record]) eeprom_update_block(&next, &copy, sizeof next);
    if (readEpoch(record, 0) == next.epoch && readEpoch(record, 1) == next.epoch) {
      epoch = next.epoch;
      newestRecord = record;
      return true;
    }
  }
  return false;
}

void latchTamper() {
  tampered = true;
  eeprom_update_byte(&EEPROM_START->tamper, 0);
}

// The latch is cleared last, so never for the old key, which whoever opened the box may have.
void pair(const uint8_t *newKey) {
  uint8_t check[CHECK_BYTES];
  memcpy(key, newKey, KEY_BYTES);
  checkOfKey(check);
  eeprom_update_block(key, EEPROM_START->key, KEY_BYTES);
  eeprom_update_block(check, EEPROM_START->keyCheck, CHECK_BYTES);
  eeprom_update_byte(&EEPROM_START->tamper, INTACT);
  begin();  // trusts only what reads back
}

}  // namespace storage
