// What an installer may want to change.
#pragma once
#include <Arduino.h>

// Outputs are active high, and float during a reset: each driver needs a pull-down.
// D13 is left out because the bootloader flashes it.
const uint8_t PANEL_D0_PIN = 4, PANEL_D1_PIN = 5;
const uint8_t BUZZER_PIN = 6;
const uint8_t STRIKE_PIN = 7;
const uint8_t LEFT_PIN = 8, RIGHT_PIN = 9, GREEN_PIN = 10, RED_PIN = 11;

// Inputs are pulled up, and their switches close to ground.
const uint8_t READER_D0_PIN = 2, READER_D1_PIN = 3;  // the only two with interrupts of their own
const uint8_t EXIT_PIN = A0;
const uint8_t CONTACT_PIN = A1;  // closed while the door is
const uint8_t TAMPER_PIN = A2;   // closed while the lid is
const uint8_t PAIR_PIN = A3;
const uint8_t PANEL_JUMPER_PIN = A4;  // closed at start: a panel has the strike, and we send cards

const uint32_t BAUD = 115200;
// In bytes. The door protocol's lines are shorter than these; longer ones are not for us.
const int16_t LONGEST_LINE_IN = 112, LONGEST_LINE_OUT = 160;

const uint32_t UNLOCK_MS = 3000;
const uint32_t LONGEST_RUN_MS = 30000;  // of grants that follow each other without a rest
const uint32_t REST_MS = 1000;          // also how late the contact may open after an unlock
const uint32_t HELD_OPEN_MS = 30000;
const uint32_t PAIRING_WINDOW_MS = 10000;
const uint32_t HOST_TIMEOUT_MS = 3000;
const uint32_t LONGEST_GRANT_LIFE_MS = 10000;
const uint32_t KEYPAD_TIMEOUT_MS = 5000;
const uint32_t DEBOUNCE_MS = 30;
const uint32_t TICK_MS = 5;
